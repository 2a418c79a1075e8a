"""A study's corpus as its snapshot has it. What the snapshot lacks is taken from the library, once."""

import time

from ..sources.library.answers import Progress
from ..sources.library.shared import RECENT, open_library
from ..sources.library.snapshot import Snapshot
from ..studies.schema import Study
from ..warehouse.home import Home
from ..warehouse.lost_stores import require_snapshot
from .corpus import CorpusTables, assemble
from .enrichment import Enriched


def frozen_corpus(home: Home, study: Study, progress: Progress, freeze: bool = True) -> CorpusTables:
    """Without `freeze`, as for a plan, the snapshot stays as it is."""
    corpus = study.corpus
    assert corpus
    require_snapshot(home, study.name)

    def assembling(notes: list[str]) -> Enriched:
        with open_library(home, study.services, f"take/{study.name}", time.time() - RECENT, progress) as library:
            snapshot = Snapshot(home.snapshot(study.name), library)
            whole = assemble(corpus, snapshot, notes)
        if freeze:
            snapshot.save()
        return whole

    return CorpusTables(corpus, assembling)
