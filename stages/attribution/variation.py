"""Whether groups whose ideas draw on different papers are also more diverse."""

import polars as pl

from ...methods.statistics.correlation import pearson
from ...methods.statistics.topic_means import parts
from ...warehouse.tables.attribution import VARIATION_CORRELATIONS


def correlate_variation(source_variation: pl.DataFrame) -> pl.DataFrame:
    """Source variation against diversity, for each generator and pooled, as it is and within cells."""
    own = source_variation.sort("generator", "set_id", "scorer").with_columns(
        cell=pl.struct("generator", "topic", "strategy", "scorer").rank("dense")
    )
    pooled = own.with_columns(generator=pl.lit(None, pl.String), scorer=pl.lit(None, pl.String))
    rows = []
    for key, groups in parts(pl.concat([own, pooled]), "generator", "scorer", "proxy", "embedder"):
        measured = groups.drop_nulls(["variation", "diversity"])
        variation, diversity, topics, cells = measured["variation", "diversity", "topic", "cell"]
        for centred in (False, True):
            estimate = pearson(variation, diversity, topics, cells if centred else None)
            rows.append(
                key
                | {"centred": centred, "groups": len(measured), "left_out": len(groups) - len(measured)}
                | {"cells": cells.n_unique(), "topics": topics.n_unique(), "r": estimate.value}
                | {"low": estimate.low, "high": estimate.high, "reason": estimate.reason}
            )
    return pl.DataFrame(rows, schema=VARIATION_CORRELATIONS.schema)
