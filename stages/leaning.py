"""What an idea leaned on, read from the ledger: by attribution, or else by similarity."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..models.calls import Calls
from ..models.embedding import fill_embeddings
from ..models.scoring import Scored
from ..studies.model_spec import ModelSpec
from .component_rows import component_rows
from .generation import idea_views
from .idea_groups import IdeaGroup

# By idea and view.
IdeaVectors = dict[tuple[str, str], NDArray[np.float64]]


def idea_vectors(calls: Calls, embedder: ModelSpec, ideas: pl.DataFrame, views: Sequence[str]) -> IdeaVectors:
    """Of the usable ideas. A dry run leaves out those that the ledger lacks."""
    texts = idea_views(ideas).filter(pl.col("view").is_in(views))
    keys = fill_embeddings(calls, embedder, texts["text"].to_list())
    entries = calls.ledger.get(keys)
    return {
        (idea_id, view): np.frombuffer(entries[key].data, "<f4").astype(np.float64)
        for idea_id, view, key in zip(texts["idea_id"], texts["view"], keys, strict=True)
        if key in entries
    }


def component_shares(calls: Calls, group: IdeaGroup, results: Sequence[Scored]) -> NDArray[np.float64]:
    """A row for each component that has shares, and a column for each paper."""
    shares = [row["share"] for row in component_rows(calls, group, results) if row.get("share") is not None]
    return np.reshape(np.array(shares, np.float64), (-1, len(group.papers)))
