"""A study's shortlist as it grows by a few sets at a time. A run of the study then finds every call in the ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...models.asking import FINAL_FAILURES
from ...models.calls import Calls
from ...studies.errors import IdeatraceError
from ...studies.schema import MOST_IDEAS, Study, required
from ...studies.sections.literature import Mark
from ...warehouse.recipe import Recipe
from ...warehouse.tables.ideas import IDEA_EMBEDDINGS
from ..ideas import first_sentence, idea_vectors, in_brief
from ..literature import EmbeddedCorpus, set_number
from ..running.building import MemoryTables


@dataclass(frozen=True)
class Listing:
    """The tables of a study's first so many sets. Its shortlist is not cut to any length."""

    study: Study
    recipes: Sequence[Recipe]
    calls: Calls
    library: EmbeddedCorpus
    literature_sets: pl.DataFrame
    ideas: pl.DataFrame
    shortlist: pl.DataFrame

    def attributed(self, length: int) -> pl.DataFrame:
        """`shortlist_papers`, for a list of this length."""
        tables = MemoryTables(self.recipes, self.study, self.calls)
        tables.made |= vars(self.library) | {"literature_sets": self.literature_sets, "ideas": self.ideas}
        tables.made["shortlist"] = self.shortlist.filter(pl.col("number") <= length)
        for table in ("attributed_ideas", "traced_ideas"):
            _whole(tables, self.calls, table)
        return tables.rows("shortlist_papers")

    def mark(self, number: int, liked: bool, length: int) -> Mark:
        """On that idea of a list of this length, for the sets to come. It names its set's nearest paper."""
        idea = self.ideas.join(self.shortlist.filter(number=number), on="idea_id", how="semi").head(1)
        calls = replace(self.calls, table=IDEA_EMBEDDINGS.name)
        [vector] = idea_vectors(calls, required(self.study.embedder), idea, ["full"]).values()
        shown = self.literature_sets.filter(set_id=idea["set_id"].item()).join(
            self.library.paper_embeddings, "paper_id"
        )
        nearest = max(shown.sort("position").to_dicts(), key=lambda paper: vector @ paper["embedding"])
        return Mark(
            from_set=self.study.retrieval.sets + 1,
            liked=liked,
            idea=in_brief(idea.row(0, named=True)),
            problem=first_sentence(idea["motivation"].item()) if liked else None,
            papers=(nearest["paper_id"],),
            listed=length,
        )


def list_ideas(
    study: Study,
    recipes: Sequence[Recipe],
    calls: Calls,
    library: EmbeddedCorpus,
    sets: int,
    drawn: Callable[[], None] = lambda: None,
) -> Listing:
    """`drawn` is called before the sets are written from."""
    changes = {
        "retrieval": study.retrieval.model_copy(update={"sets": sets}),
        "shortlist": required(study.shortlist).model_copy(update={"ideas": MOST_IDEAS}),
        "imports": (),
    }
    study = study.model_copy(update=changes)
    tables = MemoryTables(recipes, study, calls)
    tables.made |= vars(library)
    literature_sets = _whole(tables, calls, "literature_sets")
    drawn()
    ideas = _whole(tables, calls, "ideas")
    # The one view that the shortlist reads. The others can wait for the run.
    idea_vectors(replace(calls, table=IDEA_EMBEDDINGS.name), required(study.embedder), ideas, ["full"])
    return Listing(study, recipes, calls, library, literature_sets, ideas, tables.rows("shortlist"))


def finished_sets(study: Study, recipes: Sequence[Recipe], calls: Calls, library: EmbeddedCorpus) -> int:
    """How many of the study's first sets have all their replies. An interrupt or an outage leaves the last without."""
    dry = replace(calls, estimates={}, problems=[])
    tables = MemoryTables(recipes, study.model_copy(update={"imports": ()}), dry, warnings=[])
    tables.made |= vars(library)
    ended = pl.col("call_key").is_not_null() & pl.col("status").is_in(("ok", *FINAL_FAILURES))
    return min(map(set_number, tables.rows("ideas").remove(ended)["set_id"]), default=study.retrieval.sets + 1) - 1


def _whole(tables: MemoryTables, calls: Calls, table: str) -> pl.DataFrame:
    rows = tables.rows(table)
    if calls.problems:
        raise IdeatraceError(" ".join(dict.fromkeys(calls.problems)))
    return rows
