"""What a target cites each of its references for, and which references that leaves as sources."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from ....models.asking import FINAL_FAILURES, PLANNED
from ....models.calls import Calls
from ....models.idea_sets.judges import CardJudge, choice
from ....models.interface import Field
from ....models.replies.planted import defused
from ....sources.papers.citation_files import read_citing_sentences
from ....studies.errors import IdeatraceError
from ....studies.schema import Prompts
from ....studies.sections.idea_sets import ROLES, Instances
from ....warehouse.tables.idea_sets import SOURCE_ROLES
from .drafts import CORPUS, Draft, Paper, first_words

ROLE_FORM = (Field("rationale", "Rationale", "sentences"), Field("role", "Role", "score", 1, len(ROLES)))
MOST_SENTENCES = 5
SENTENCE_WORDS = 200


def label_roles(
    settings: Instances, prompts: Prompts, calls: Calls, drafts: Sequence[Draft], citations: pl.DataFrame
) -> pl.DataFrame:
    """One call for each candidate. Its prompt holds no setting, so another choice of `roles` costs nothing."""
    if not (settings.labeller and settings.labels_roles):
        return pl.DataFrame(schema=SOURCE_ROLES.schema)
    pairs = [(draft.target, source) for draft in drafts if draft.origin == CORPUS for source in draft.candidates]
    citing = _sentences(settings.contexts, citations, pairs) if settings.contexts else {}
    said = [citing.get((target.paper_id, source.paper_id), []) for target, source in pairs]
    if settings.contexts:
        calls.notes.append(f"{sum(map(bool, said)):,} of {len(pairs):,} candidate sources have a citing sentence.")
    shown = (
        {"target": _shown(target), "source": _shown(source), "sentences": sentences}
        for (target, source), sentences in zip(pairs, said, strict=True)
    )
    outcomes = CardJudge(calls, settings.labeller, prompts).ask("roles", ROLE_FORM, shown)
    rows = []
    for (target, source), sentences, outcome in zip(pairs, said, outcomes, strict=True):
        number = choice(outcome, "role")
        if outcome.answer is None:
            ending = (None, outcome.status, None, outcome.detail)
        elif number is None:
            ending = (None, "malformed", None, "the answer lies between two roles")
        else:
            ending = (ROLES[number - 1], "ok", outcome.answer.values["rationale"], None)
        basis = "sentence" if sentences else "abstracts"
        rows.append((target.paper_id, source.paper_id, settings.labeller.title, basis, *ending))
    return pl.DataFrame(rows, SOURCE_ROLES.schema, orient="row")


def kept_by_role(settings: Instances, drafts: Sequence[Draft], source_roles: pl.DataFrame) -> list[Draft]:
    """An instance waits for all of its labels: sources that changed later would waste the cards written for it."""
    if not settings.labels_roles:
        return list(drafts)
    wanted = source_roles.filter(pl.col("role").is_in(settings.roles) | (pl.col("status") == PLANNED))
    kept = set(wanted.select("instance_id", "paper_id").iter_rows())
    unanswered = source_roles.remove(pl.col("status").is_in(["ok", PLANNED, *FINAL_FAILURES]))
    waiting = dict(unanswered.select("instance_id", "status").iter_rows())
    return [
        replace(
            draft,
            candidates=tuple(one for one in draft.candidates if (draft.instance_id, one.paper_id) in kept),
            status=waiting.get(draft.instance_id, draft.status),
        )
        if draft.origin == CORPUS
        else draft
        for draft in drafts
    ]


def _shown(paper: Paper) -> Paper:
    return replace(paper, title=defused(paper.title, ROLE_FORM), abstract=defused(paper.abstract, ROLE_FORM))


def _sentences(
    path: Path, citations: pl.DataFrame, pairs: Sequence[tuple[Paper, Paper]]
) -> dict[tuple[str, str], list[str]]:
    ends = ["citing_id", "cited_id"]
    rows = read_citing_sentences(path).join(citations, on=ends, how="semi", maintain_order="left")
    if rows.is_empty():
        citing, cited = citations.row(0)
        raise IdeatraceError(
            f'{path}: no row has a sentence for a citation of the corpus, such as that of "{cited}" by "{citing}"; '
            "use the ids of the table `papers`"
        )
    rows = rows.filter(pl.col("citing_id").is_in(list({target.paper_id for target, _ in pairs})))
    return {
        (citing, cited): [defused(first_words(one, SENTENCE_WORDS), ROLE_FORM) for one in sentences]
        for citing, cited, sentences in rows.group_by(ends).agg(pl.col("sentence").head(MOST_SENTENCES)).iter_rows()
    }
