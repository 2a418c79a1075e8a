"""The corpus that ships in the package."""

from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl
import yaml

from ... import studies
from .records import RECORD, STARTER, Links


@cache
def _contents() -> dict[str, Any]:
    return yaml.load(files(studies).joinpath("starter_corpus.yaml").read_bytes(), yaml.CSafeLoader)


def starter_notice() -> str:
    return _contents()["notice"].strip()


def starter_papers() -> pl.DataFrame:
    papers = pl.from_dicts(_contents()["papers"], infer_schema_length=None).select(
        "title",
        "authors",
        place=pl.lit("the starter corpus"),
        arxiv_id="id",
        abstract=pl.col("summary").str.strip_chars(),
        published=(pl.col("published") + "-01").str.to_date("%Y-%m-%d"),
        source=pl.lit(STARTER),
    )
    return pl.concat([pl.DataFrame(schema=RECORD), papers], how="diagonal")


def starter_citations() -> Links:
    pairs = [(paper["id"], cited) for paper in _contents()["papers"] for cited in paper["cites"]]
    return Links("the starter corpus", pl.DataFrame(pairs, schema=["citing_id", "cited_id"], orient="row"))
