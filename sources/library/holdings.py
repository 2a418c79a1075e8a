"""Every paper that the library holds, whichever study asked for it."""

from collections.abc import Iterator
from contextlib import closing

from ...warehouse.home import Home
from ..services.results import Preprint, Work
from .preprints import PREPRINT
from .store import Store
from .works import HITS, WORK


def held_papers(home: Home) -> Iterator[Preprint | Work]:
    """arXiv's records first. A paper may come several times."""
    if not home.library.exists():
        return
    with closing(Store.open(home)) as store:
        preprints = store.rows("select preprint from preprints order by arxiv_id")
        yield from filter(None, (PREPRINT.validate_json(text) for (text,) in preprints))
        works = store.rows("select work from works order by service, asked")
        yield from filter(None, (WORK.validate_json(text) for (text,) in works))
        for (text,) in store.rows("select works from searches order by service, asked"):
            yield from HITS.validate_json(text)
