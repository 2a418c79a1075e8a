"""The two rules of existence: `paper`, as published, and our `strict`."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz, utils

from .names import share_an_author, shared_surnames, without_et_al
from .references import Candidate, Reference, Rule, Verdict
from .same_work import YEARS_APART as YEARS_OF_VERSIONS
from .same_work import titles_are_related
from .titles import Likeness, folded, is_telling, likeness

HITS = 3
TITLE_SCORE = 90
AUTHOR_SCORE = 50
SHARED_SURNAMES = 2 / 3
YEARS_APART = 1
_NO_TITLE = Verdict("not_found", "no title")
_NO_ID = Verdict("not_found", "no title, and no DOI or arXiv id that the index has")
_IS_FOCAL = "it names the audited paper itself, which is never a match"
_TITLES = {
    Likeness.SAME: "same title",
    Likeness.ONE_LETTER: "same title but for one letter",
    Likeness.SUBTITLE_DROPPED: "same title without its subtitle",
    Likeness.SUBTITLE_ADDED: "same title with a subtitle that the index lacks",
}


def decide(
    reference: Reference,
    candidates: Sequence[Candidate],
    rule: Rule,
    named: Candidate | None = None,
    focal: Candidate | None = None,
) -> Verdict:
    """`candidates` are the hits for the title, best first.

    `named` is the work that its DOI or arXiv id names, and `focal` the one that its focal paper's names.
    """
    if rule == "paper":
        has_title = reference.title and folded(reference.title)
        return _published(reference.title or "", reference, candidates[:HITS]) if has_title else _NO_TITLE
    found = _strict(reference, candidates, named)
    if not (found.work and _is_focal(found.work, reference, focal)):
        return found
    others = [work for work in candidates if not _is_focal(work, reference, focal)]
    other = _strict(reference, others, None if named and _is_focal(named, reference, focal) else named)
    return other if other.work else replace(found, verdict="not_found", reason=_IS_FOCAL, work=None)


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


def _strict(reference: Reference, candidates: Sequence[Candidate], named: Candidate | None) -> Verdict:
    if not ((title := reference.title) and folded(title)):
        return _checked(reference, named, "the index has this id; no title to compare") if named else _NO_ID
    works = [named, *candidates] if named else candidates
    if not works:
        return Verdict("not_found", "no work in the index has this title")
    verdicts = [_compared(title, reference, work, work is named) for work in works]
    best = max(verdicts, key=_merit)
    if named is None or verdicts[0].work:
        return best
    other = f'its DOI or arXiv id is that of "{named.title}"'
    if best.work is None:
        return replace(verdicts[0], verdict="miscited", reason=f"other title: {other}", work=named)
    # Preprints change their titles, so the id of a version by the same people is no mistake.
    if _authors_agree(shared_surnames(reference.authors, named.authors)) and titles_are_related(title, named.title):
        return best
    return replace(best, verdict="miscited", reason=f"{best.reason}; {other}")


def _is_focal(work: Candidate, reference: Reference, named: Candidate | None) -> bool:
    """Whether a record is of the audited paper, which an index may hold twice, or under another title."""
    if reference.focal is None:
        return False
    if named and work.work_id == named.work_id:
        return True
    for focal in filter(None, (reference.focal, named)):
        if like := likeness(focal.title or "", work.title):
            shared = share_an_author(focal.authors, work.authors)
            older = bool(focal.year and work.year and focal.year - work.year > YEARS_OF_VERSIONS)
            cited = reference.title or ""
            # "Tides" is not its own sequel, "Tides: ten years on".
            sequel = like < Likeness.ONE_LETTER and likeness(cited, work.title) > likeness(cited, focal.title or "")
            is_other = sequel or (older if shared is None else not shared)
            # The model was shown the title, so only an author can tell that it meant another work of that title.
            if not (is_other and share_an_author(reference.authors, work.authors)):
                return True
    return False


def _compared(title: str, reference: Reference, work: Candidate, is_named: bool) -> Verdict:
    like = likeness(title, work.title)
    score = 100.0 if like == Likeness.SAME else round(fuzz.ratio(folded(title), folded(work.title)), 1)
    found = replace(_checked(reference, work, _TITLES.get(like, "")), title_score=score)
    if not like:
        reason = f'no work in the index has this title; the nearest is "{work.title}"'
    # The index's "Deep learning" is the main title of many works, however long their subtitles are.
    elif is_named or (is_telling(title) and like != Likeness.SUBTITLE_ADDED) or _share_people(reference, work):
        return found
    else:
        reason = f'the index has "{work.title}", but that title alone identifies no work, and no author is shared'
    return replace(found, verdict="not_found", reason=reason, work=None)


def _share_people(reference: Reference, work: Candidate) -> bool:
    """Many are called Wang, so one surname needs its given name. Two need none."""
    authors = reference.authors, work.authors
    return bool(share_an_author(*authors)) or sum(shared_surnames(*authors)) > 1


def _checked(reference: Reference, work: Candidate, identified: str) -> Verdict:
    """The verdict if this is the work that is meant."""
    shared = shared_surnames(reference.authors, work.authors)
    agree, score = _authors_agree(shared), round(100 * sum(shared) / len(shared), 1) if shared else None
    said = [identified]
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
    verdict = "miscited" if other_year or (shared and not agree) else "verified"
    return Verdict(verdict, "; ".join(said), work, author_score=score)


def _authors_agree(shared: Sequence[bool]) -> bool:
    return bool(shared) and shared[0] and sum(shared) / len(shared) >= SHARED_SURNAMES


def _merit(verdict: Verdict) -> tuple[bool, bool, bool, float, float]:
    """The right people in another year come before a record that names nobody. The earlier hit wins a tie."""
    authors, titles = verdict.author_score or 0, verdict.title_score or 0
    if verdict.work is None:
        return False, False, False, titles, authors
    return True, authors / 100 >= SHARED_SURNAMES, verdict.verdict == "verified", titles, authors
