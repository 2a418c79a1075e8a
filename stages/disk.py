"""The disk that the calls still to come will take, with their tables."""

from collections.abc import Collection, Mapping

from ..models.calls import Calls, Estimate
from ..models.context import configuration
from ..studies.model_spec import ModelSpec

# A result's row with its index entries, and SQLite's half-filled pages.
_ROW_BYTES, _PAGE_SLACK = 600, 1.1
_TOKEN_BYTES = 6
# A scored token's divergence, and its share of the token's id and span.
_SCORE_BYTES = 8
# Both files hold every table, and give a block to each that has rows.
_BASE_BYTES = 100_000_000
_DIMENSIONS = {"text-embedding-3-small": 1536, "text-embedding-ada-002": 1536, "text-embedding-3-large": 3072}
_MOST_DIMENSIONS = 4096


def disk_needed(calls: Calls, estimates: Collection[Estimate], vectors: Mapping[str, int]) -> int:
    """More bytes at the peak, while publishing. `vectors` counts the rows of each embedder's tables, by its title.

    A table that gains a row is written again whole, to the working file and to a copy of the warehouse.
    """
    if not estimates:
        return 0
    embedders = {one.spec.title: one.spec for one in estimates if one.spec.title in vectors}
    sizes = {title: 4 * _dimensions(calls, spec) for title, spec in embedders.items()}
    texts = sum(_TOKEN_BYTES * one.output_tokens + _SCORE_BYTES * one.scored_tokens for one in estimates)
    ledger = _PAGE_SLACK * (texts + sum(_ROW_BYTES + sizes.get(one.spec.title, 0) for one in estimates))
    # A reply is stored whole and as fields.
    tables = 2 * texts + sum(vectors[title] * (size + _ROW_BYTES) for title, size in sizes.items())
    warehouse = calls.home.warehouse.stat().st_size if calls.home.warehouse.exists() else 0
    return int(ledger + 2 * tables + warehouse + _BASE_BYTES)


def _dimensions(calls: Calls, spec: ModelSpec) -> int:
    if known := spec.dimensions or _DIMENSIONS.get(spec.name) or calls.ledger.data_size(calls.study, spec.title) // 4:
        return known
    if spec.is_served:
        return _MOST_DIMENSIONS
    return configuration(spec, calls.identities.commit(spec)).get("hidden_size") or _MOST_DIMENSIONS
