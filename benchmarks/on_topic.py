"""What share of the papers that each method shows are about the topic, and how much of the topic do they cover?

    python benchmarks/on_topic.py PAPERS FOLDER

The labels in on_topic.csv are model-labelled. Papers that lack one are written to FOLDER/unlabelled.csv, shuffled and
without their methods. A paper is on topic if, by its title and abstract, the topic or a special case of it is what the
paper studies, builds or evaluates, so that a survey of the topic would discuss it. All of a topic's qualifiers must
hold. It is off topic if it only uses the topic as a tool, as background or as one of several test tasks, if it is
about a neighbouring task, or if there is doubt.
"""

import argparse
import sys
from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

from ideatrace.assets.graph import recipes
from ideatrace.methods.statistics.inference import paired_t
from ideatrace.models.study_calls import study_calls
from ideatrace.stages.corpus.assembly import corpus_tables
from ideatrace.stages.running.building import MemoryTables
from ideatrace.studies.schema import Study
from ideatrace.warehouse.home import Home
from ideatrace.warehouse.ledger import Ledger

TOPICS = (
    "Low-resource machine translation",
    "Dialogue systems",
    "Text summarization",
    "Word embeddings",
    "Adversarial attacks on text classifiers",
    "Commonsense reasoning",
    "Speech recognition",
    "Semantic parsing",
    "Compressing language models",
    "Bias in language models",
)
SIMILAR = {"least_similarity": 0.35, "papers": 4}
RERANKED = {"reranker": "hf/cross-encoder/ms-marco-MiniLM-L6-v2", "papers": 3}
DEFAULT = "subtopics, reranked"
METHODS: dict[str, dict[str, Any]] = {
    "semantic": SIMILAR,
    "spread": SIMILAR,
    # Each further set costs a round of ideas. Three hold as many papers as four of the default's.
    "guided": SIMILAR | {"sets": 3},
    "subtopics": SIMILAR | {"papers": 3},
    "semantic, reranked": RERANKED,
    DEFAULT: RERANKED,
    "subtopics, reranked, up to 8 papers": RERANKED | {"papers": 8},
}
# `guided` must write ideas to choose its sets, which takes minutes for each topic.
GUIDED_TOPICS = TOPICS[:5]
LEAST_SHARE = 0.9


def study_of(file: Path, topic: str, method: str, **retrieval: int) -> Study:
    study = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    study["retrieval"] |= {"strategies": [method.partition(",")[0]]} | METHODS[method] | retrieval
    return Study.model_validate(
        study | {"corpus": {"sources": [{"file": file}], "citations": "none"}, "topics": [topic]}
    )


def shown_papers(file: Path, home: Home) -> pl.DataFrame:
    """Each method's rows of `literature_sets`, with the papers' texts and vectors."""
    study, found = study_of(file, TOPICS[0], DEFAULT), []
    assert study.corpus
    corpus = corpus_tables(study.corpus)
    shared = {"papers": corpus.papers([]), "citations": corpus.citations([])}
    with closing(Ledger(home.ledger)) as ledger:
        calls = study_calls(home, study, ledger)

        def rows(study: Study, table: str) -> pl.DataFrame:
            tables = MemoryTables(recipes(), study, calls)
            tables.made |= shared
            return tables.rows(table)

        shared["paper_embeddings"] = rows(study, "paper_embeddings")
        for topic in TOPICS:
            for method, settings in METHODS.items():
                if method == "guided" and topic not in GUIDED_TOPICS:
                    continue
                pool = rows(study_of(file, topic, method), "topic_pools").height
                # As `ideate` fits a set to a small pool.
                size = min(settings["papers"], pool, max(2, pool // 2))
                sets = rows(study_of(file, topic, method, papers=size), "literature_sets")
                found.append(sets.with_columns(method=pl.lit(method), pool=pool))
    if calls.problems:
        sys.exit("\n".join(calls.problems))
    described = shared["papers"].select("paper_id", "title", "abstract").join(shared["paper_embeddings"], on="paper_id")
    return pl.concat(found).join(described, on="paper_id", maintain_order="left")


def measures(shown: pl.DataFrame, known: pl.DataFrame) -> dict[str, float | None]:
    """Of one method and topic. `known` are the papers on the topic that any method showed."""
    vectors, hits = np.array(shown["embedding"].to_list()), shown["on_topic"].to_numpy()
    cosines: dict[bool, list[float]] = {True: [], False: []}
    for first, second in combinations(range(len(shown)), 2):
        cosines[shown["set_id"][first] == shown["set_id"][second]].append(vectors[first] @ vectors[second])
    return {
        "pool": shown["pool"][0],
        "places": len(shown),
        "hits": int(hits.sum()),
        "share": hits.mean(),
        "distinct_hits": shown.filter("on_topic")["paper_id"].n_unique(),
        "coverage": (np.array(known["embedding"].to_list()) @ vectors[hits].T).max(axis=1, initial=0).mean(),
        "within_sets": float(np.mean(cosines[True])) if cosines[True] else None,
        "between_sets": float(np.mean(cosines[False])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("papers", "folder"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    schema = {"topic": pl.String, "paper_id": pl.String, "on_topic": pl.Boolean}
    labels = pl.read_csv(Path(__file__).with_suffix(".csv"), schema=schema)
    shown = shown_papers(options.papers, Home(options.folder))
    shown = shown.join(labels, on=["topic", "paper_id"], how="left", maintain_order="left")
    if len(lacking := shown.filter(pl.col("on_topic").is_null()).select("topic", "paper_id", "title", "abstract")):
        mixed = lacking.unique().sort("topic", "paper_id").sample(fraction=1, shuffle=True, seed=0)
        mixed.sort("topic", maintain_order=True).write_csv(file := options.folder / "unlabelled.csv")
        sys.exit(f"{len(mixed)} papers have no label; they are in {file}")
    known = shown.filter("on_topic").unique(["topic", "paper_id"], maintain_order=True)
    cells = pl.DataFrame(
        {"method": method, "topic": topic} | measures(own, known.filter(topic=topic))
        for (method, topic), own in shown.group_by("method", "topic", maintain_order=True)
    )
    print(cells.filter(method=DEFAULT).drop("method").write_csv(float_precision=3))
    means = cells.group_by("method", maintain_order=True).agg(
        pl.sum("places", "hits"), pl.mean("share", "distinct_hits", "coverage", "within_sets", "between_sets")
    )
    print(means.write_csv(float_precision=3))
    default = cells.filter(method=DEFAULT)
    for method in (method for method in METHODS if method != DEFAULT):
        paired = default.join(cells.filter(method=method), on="topic")
        gains = {name: paired_t((paired[name] - paired[f"{name}_right"]).to_numpy()) for name in ("share", "coverage")}
        told = (f"{name} {one.value:+.3f} ({one.low or 0:+.3f} to {one.high or 0:+.3f})" for name, one in gains.items())
        print(f"{DEFAULT} against {method}:", "; ".join(told))
    sys.exit(bool(default["hits"].sum() < LEAST_SHARE * default["places"].sum()))


if __name__ == "__main__":
    main()
