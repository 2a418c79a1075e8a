"""Does steering by traced sources give broader ideas than sets that are chosen beforehand, for as many ideas?

    OMP_NUM_THREADS=1 python benchmarks/steering.py PAPERS FOLDER

Every call and finished cell stays in FOLDER, so the same command goes on from where it was stopped.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

from ideatrace.assets.graph import recipes
from ideatrace.methods.diversity import spread
from ideatrace.methods.statistics.inference import paired_t
from ideatrace.models.calls import Calls
from ideatrace.models.embedding import embed
from ideatrace.models.identity import Identities
from ideatrace.stages.corpus.assembly import corpus_tables
from ideatrace.stages.ideas.generation import idea_vectors
from ideatrace.stages.running.building import MemoryTables
from ideatrace.studies.schema import Study
from ideatrace.warehouse.home import Home
from ideatrace.warehouse.ledger import Ledger
from ideatrace.warehouse.records.studies import Records

TOPICS = (
    "Machine translation",
    "Dialogue systems",
    "Pretrained language models",
    "Word and sentence embeddings",
    "Vision and language",
)
ARMS: dict[str, dict[str, Any]] = {
    "semantic": {},
    "spread": {},
    "guided_similarity": {},
    "guided": {},
    "subtopics": {"reranker": "hf/cross-encoder/ms-marco-MiniLM-L6-v2"},
}
MEASURES = ("overall", "vendi", "relevance", "seconds")
LEAST_GAIN, MOST_LOSS = 0.10, 0.05
Cell = dict[str, Any]


@contextmanager
def calls_in(folder: Path, study: Study) -> Iterator[Calls]:
    home = Home(folder)
    with closing(Ledger(home.ledger)) as ledger:
        yield Calls(home, study.name, study.seed, "ideas", ledger, Identities(Records(home.records), study.name))


def study_of(papers: Path, topic: str, strategy: str) -> Study:
    study = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    study["retrieval"] |= {"strategies": [strategy]} | ARMS[strategy]
    return Study.model_validate(study | {"corpus": {"sources": [{"file": papers}]}, "topics": [topic]})


def embedded_corpus(study: Study, folder: Path) -> dict[str, pl.DataFrame]:
    assert study.corpus
    corpus = corpus_tables(study.corpus)
    with calls_in(folder / "corpus", study) as calls:
        tables = MemoryTables(recipes(), study, calls)
        tables.made |= {"papers": corpus.papers([]), "citations": corpus.citations([])}
        return {name: tables.rows(name) for name in ("papers", "citations", "paper_embeddings")}


def cell_of(study: Study, calls: Calls, corpus: dict[str, pl.DataFrame], file: Path) -> Cell:
    cell = json.loads(file.read_bytes()) if file.exists() else {"seconds": 0}
    if "overall" in cell:
        return cell
    assert study.embedder
    # Loading is no strategy's cost.
    calls.writer(study.generators[0]), calls.embedder(study.embedder)
    if study.retrieval.reranker:
        calls.reranker(study.retrieval.reranker)
    [topic] = embed(calls, study.embedder, pl.DataFrame({"topic": study.topics, "text": study.topics}))
    start = time.process_time()
    try:
        tables = MemoryTables(recipes(), study, calls)
        tables.made |= corpus | {"topic_embeddings": topic}
        ideas = tables.rows("ideas")
    finally:
        cell["seconds"] += time.process_time() - start
        file.write_text(json.dumps(cell), encoding="utf-8")
    if calls.problems:
        sys.exit("\n".join(calls.problems))
    cell |= measures(study, calls, ideas, topic["embedding"][0].to_numpy())
    file.write_text(json.dumps(cell), encoding="utf-8")
    return cell


def measures(study: Study, calls: Calls, ideas: pl.DataFrame, topic: np.ndarray) -> Cell:
    assert study.embedder
    usable = ideas.filter(status="ok")
    found = idea_vectors(calls, study.embedder, usable, ["full"])
    vectors = np.array([found[idea_id, "full"] for idea_id in usable["idea_id"]])
    apart = spread(vectors, usable["set_id"].to_numpy())
    return {"ideas": len(usable), "overall": apart.overall, "vendi": apart.vendi, "relevance": (vectors @ topic).mean()}


def change(cells: pl.DataFrame, arm: str, baseline: str, measure: str) -> tuple[float, str]:
    """The mean difference over topics and its 95% interval, as shares of the baseline's mean."""
    own, other = (cells.filter(arm=name).sort("topic")[measure].to_numpy() for name in (arm, baseline))
    found = paired_t((own - other) / other.mean())
    assert found.value is not None
    return found.value, f"{found.value:+.1%}" + (
        "" if found.low is None else f" ({found.low:+.1%} to {found.high:+.1%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("papers", "folder"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    corpus, rows = embedded_corpus(study_of(options.papers, TOPICS[0], "semantic"), options.folder), []
    for topic in TOPICS:
        studies, folder = {arm: study_of(options.papers, topic, arm) for arm in ARMS}, options.folder / topic
        with calls_in(folder, studies["semantic"]) as calls:
            for arm, study in studies.items():
                rows.append({"topic": topic, "arm": arm} | cell_of(study, calls, corpus, folder / f"{arm}.json"))
                print(rows[-1], file=sys.stderr, flush=True)
    cells = pl.DataFrame(rows)
    means = cells.group_by("arm", maintain_order=True).agg(pl.sum("ideas"), pl.mean(*MEASURES))
    print(means.write_csv(float_precision=3))
    others = [arm for arm in ARMS if arm not in ("semantic", "guided")]
    for arm, baseline in [*((arm, "semantic") for arm in [*others, "guided"]), *(("guided", arm) for arm in others)]:
        print(f"{arm} against {baseline}:", "; ".join(f"{m} {change(cells, arm, baseline, m)[1]}" for m in MEASURES))
    gain, relevance = (change(cells, "guided", "semantic", measure)[0] for measure in ("overall", "relevance"))
    sys.exit(gain < LEAST_GAIN or relevance < -MOST_LOSS)


if __name__ == "__main__":
    main()
