"""The two rules of existence: `paper`, as published, and our `strict`."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz, utils

from ..same_work import titles_are_related
from .names import shared_surnames, without_et_al
from .references import Candidate, Reference, Rule, Verdict
from .titles import Likeness, folded, is_telling, likeness

HITS = 3
TITLE_SCORE = 90
AUTHOR_SCORE = 50
SHARED_SURNAMES = 2 / 3
YEARS_APART = 1
_TITLES = {
    Likeness.SAME: "same title",
    Likeness.ONE_LETTER: "same title but for one letter",
    Likeness.SUBTITLE_DROPPED: "same title without its subtitle",
    Likeness.SUBTITLE_ADDED: "same title with a subtitle that the index lacks",
}


def decide(
    reference: Reference, candidates: Sequence[Candidate], rule: Rule, named: Candidate | None = None
) -> Verdict:
    """`candidates` are the hits for the title, best first. `named` is the work that its DOI or arXiv id names."""
    if not (reference.title and folded(reference.title)):
        return Verdict("not_found", "no title")
    if rule == "paper":
        return _published(reference.title, reference, candidates[:HITS])
    return _strict(reference.title, reference, candidates, named)


def author_score(reference: Reference, work: Candidate) -> float:
    """Rule `paper`'s. As in the released scores, it is whole, and a list with "et al." meets the first author alone."""
    names, cut_short = without_et_al(reference.authors)
    ours, theirs = ", ".join(names), ", ".join(work.authors)
    if names and (cut_short or reference.et_al):
        ours, theirs = f"{ours} et al.", ", ".join(work.authors[:1])
    return float(round(fuzz.token_set_ratio(ours, theirs, processor=utils.default_process)))


def _published(title: str, reference: Reference, hits: Sequence[Candidate]) -> Verdict:
    if not hits:
        return Verdict("not_found", "the search gave no hit")
    scored = [
        (float(round(fuzz.partial_ratio(title.lower(), work.title.lower()))), author_score(reference, work), work)
        for work in hits
    ]
    titles, authors, work = max(scored, key=lambda scores: scores[0] + scores[1])
    said = f"title score {titles:g}, author score {authors:g}"
    if titles >= TITLE_SCORE and authors >= AUTHOR_SCORE:
        return Verdict("verified", said, work, titles, authors)
    said = f"the best hit has {said}; it needs {TITLE_SCORE} and {AUTHOR_SCORE}"
    return Verdict("not_found", said if reference.authors else f"no authors, so {said}", None, titles, authors)


def _strict(title: str, reference: Reference, candidates: Sequence[Candidate], named: Candidate | None) -> Verdict:
    works = [named, *candidates] if named else candidates
    if not works:
        return Verdict("not_found", "no work in the index has this title")
    verdicts = [_compared(title, reference, work, work is named) for work in works]
    best = max(verdicts, key=_merit)
    if named is None or verdicts[0].work:
        return best
    other = f'its DOI or arXiv id is that of "{named.title}"'
    # Preprints change their titles, so the id of a version by the same people is no mistake.
    renamed = _authors_agree(shared_surnames(reference.authors, named.authors))
    renamed = renamed and titles_are_related(title, named.title)
    if best.work:
        return best if renamed else replace(best, verdict="miscited", reason=f"{best.reason}; {other}")
    if renamed:
        return replace(verdicts[0], verdict="miscited", reason=f"other title: {other}", work=named)
    return replace(best, reason=f"{best.reason}; {other}")


def _compared(title: str, reference: Reference, work: Candidate, is_named: bool) -> Verdict:
    like, shared = likeness(title, work.title), shared_surnames(reference.authors, work.authors)
    title_score = 100.0 if like == Likeness.SAME else round(fuzz.ratio(folded(title), folded(work.title)), 1)
    scores = title_score, round(100 * sum(shared) / len(shared), 1) if shared else None
    agree = _authors_agree(shared)
    # Many works are called "Deep learning: ...", so a title that is not the whole title needs a second sign.
    telling = is_telling(title) and like != Likeness.SUBTITLE_ADDED
    if not (like == Likeness.SAME or (like and (agree or is_named or telling or any(shared[:1])))):
        return Verdict(
            "not_found", f'no work in the index has this title; the nearest is "{work.title}"', None, *scores
        )
    said = [_TITLES[like]]
    if shared:
        counted = f"{sum(shared)} of {len(shared)} cited surnames match"
        said.append(counted if agree else f"other authors: {counted}{', not the first' * (any(shared) > shared[0])}")
    else:
        said.append("no authors to compare")
    other_year = bool(reference.year and work.year and abs(reference.year - work.year) > YEARS_APART)
    if other_year:
        said.append(f"other year: {reference.year}, and {work.year} in the index")
    elif not (reference.year and work.year):
        said.append("no year to compare")
    return Verdict("miscited" if other_year or (shared and not agree) else "verified", "; ".join(said), work, *scores)


def _authors_agree(shared: Sequence[bool]) -> bool:
    return bool(shared) and shared[0] and sum(shared) / len(shared) >= SHARED_SURNAMES


def _merit(verdict: Verdict) -> tuple[bool, bool, bool, float, float]:
    """The right people in another year come before a record that names nobody. The earlier hit wins a tie."""
    authors, titles = verdict.author_score or 0, verdict.title_score or 0
    if verdict.work is None:
        return False, False, False, titles, authors
    return True, authors / 100 >= SHARED_SURNAMES, verdict.verdict == "verified", titles, authors
