"""Does steering by attribution give broader ideas than the published strategies, for as many ideas?

    python benchmarks/steering.py PAPERS CITATIONS FOLDER [--tune]

With --tune it tries selection rules on two topics. Without, it reports the default rule on others.
Every call and finished cell stays in FOLDER, so the same command goes on from where it was stopped.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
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
from ideatrace.stages.literature.pools import paper_texts
from ideatrace.stages.running.building import MemoryTables
from ideatrace.studies.schema import Study
from ideatrace.warehouse.home import Home
from ideatrace.warehouse.ledger import Ledger, digest
from ideatrace.warehouse.records.studies import Records

TUNING_TOPICS = ("Question answering", "Text generation")
TOPICS = (
    "Machine translation",
    "Dialogue systems",
    "Pretrained language models",
    "Word and sentence embeddings",
    "Vision and language",
)
PUBLISHED = ("semantic", "most_cited", "core_references")
OURS = ("spread", "guided_similarity", "guided")
RULES: list[dict[str, Any]] = [
    {"relevance": 1, "cohesion": 0, "keep": 0.5, "aim": False},
    {"relevance": 1, "cohesion": 1, "keep": 0.25, "aim": True},
    {"relevance": 1, "cohesion": -0.5, "keep": 0.25, "aim": True},
    {"relevance": 0.25, "cohesion": 0, "keep": 0.25, "aim": True},
    {"relevance": 0, "cohesion": 0, "keep": 0.25, "aim": True},
    {"relevance": 0, "cohesion": -0.5, "keep": 0.25, "aim": True},
    {"relevance": 0.25, "cohesion": -1, "keep": 0.25, "aim": False},
]
MEASURES = ("overall", "vendi", "relevance", "seconds")
LEAST_GAIN, MOST_LOSS = 0.10, 0.05
Cell = dict[str, Any]


@contextmanager
def calls_in(folder: Path, study: Study) -> Iterator[Calls]:
    home = Home(folder)
    with closing(Ledger(home.ledger)) as ledger:
        yield Calls(home, study.name, study.seed, "ideas", ledger, Identities(Records(home.records), study.name))


def study_of(options: argparse.Namespace, topic: str, strategy: str, rule: dict[str, Any]) -> Study:
    study = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    study["retrieval"] |= {"strategies": [strategy], "steering": rule}
    corpus = {"sources": [{"file": options.papers, "citations": options.citations}]}
    return Study.model_validate(study | {"corpus": corpus, "topics": [topic]})


def embedded_corpus(options: argparse.Namespace) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    study = study_of(options, TOPICS[0], "semantic", {})
    assert study.corpus and study.embedder
    corpus = corpus_tables(study.corpus)
    papers = corpus.papers([])
    with calls_in(options.folder / "corpus", study) as calls:
        return papers, corpus.citations([]), pl.concat(embed(calls, study.embedder, paper_texts(papers)))


def topic_cells(options: argparse.Namespace, topic: str, arms: list[tuple[str, dict[str, Any]]]) -> list[Cell]:
    """In a process of its own, with one thread and a ledger of its own, so that its CPU seconds are the cell's."""
    papers, citations, paper_vectors = embedded_corpus(options)
    studies, folder, cells = [study_of(options, topic, *arm) for arm in arms], options.folder / topic, []
    with calls_in(folder, studies[0]) as calls:
        for (strategy, rule), study in zip(arms, studies, strict=True):
            assert study.embedder
            settings = study.retrieval.steering.model_dump() if strategy in OURS else None
            file = folder / f"{strategy}-{digest(settings)[:8]}.json"
            cell = json.loads(file.read_bytes()) if file.exists() else {"seconds": 0}
            if "overall" not in cell:
                # Loading is no strategy's cost.
                calls.writer(study.generators[0]), calls.embedder(study.embedder)
                topic_vectors = pl.concat(
                    embed(calls, study.embedder, pl.DataFrame({"topic": [topic], "text": [topic]}))
                )
                start = time.process_time()
                try:
                    tables = MemoryTables(recipes(), study, calls)
                    tables.made |= {"papers": papers, "citations": citations}
                    tables.made |= {"paper_embeddings": paper_vectors, "topic_embeddings": topic_vectors}
                    ideas = tables.rows("ideas")
                finally:
                    cell["seconds"] += time.process_time() - start
                    file.write_text(json.dumps(cell), encoding="utf-8")
                if calls.problems:
                    sys.exit("\n".join(calls.problems))
                cell |= measures(study, calls, ideas, topic_vectors["embedding"][0].to_numpy())
                file.write_text(json.dumps(cell), encoding="utf-8")
            cells.append({"topic": topic, "arm": f"{strategy} {rule}" if rule else strategy} | cell)
            print(cells[-1], file=sys.stderr, flush=True)
    return cells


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
    for name in ("papers", "citations", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    topics = TUNING_TOPICS if options.tune else TOPICS
    arms: list[tuple[str, dict[str, Any]]] = [(name, {}) for name in PUBLISHED]
    arms += [("guided", rule) for rule in RULES] if options.tune else [(name, {}) for name in OURS]
    embedded_corpus(options)
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(min(len(topics), os.cpu_count() or 1), get_context("spawn")) as pool:
        done = [pool.submit(topic_cells, options, topic, arms) for topic in topics]
        cells = pl.DataFrame([cell for one in done for cell in one.result()])
    means = cells.group_by("arm", maintain_order=True).agg(pl.sum("ideas"), pl.mean(*MEASURES))
    print(means.write_csv(float_precision=3))
    best = means.filter(pl.col("arm").is_in(PUBLISHED)).sort("overall")["arm"][-1]
    pairs = [(arm, best) for arm in means["arm"] if arm != best]
    for arm, baseline in pairs + [("guided", control) for control in OURS[:2] if not options.tune]:
        print(f"{arm} against {baseline}:", "; ".join(f"{m} {change(cells, arm, baseline, m)[1]}" for m in MEASURES))
    if not options.tune:
        gain, relevance = (change(cells, "guided", best, measure)[0] for measure in ("overall", "relevance"))
        sys.exit(gain < LEAST_GAIN or relevance < -MOST_LOSS)


if __name__ == "__main__":
    main()
