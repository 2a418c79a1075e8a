"""Time from embeddings to literature sets, with every strategy and 15 topics, on a corpus and on ten times as much.

The papers are generated: abstracts of about 1,000 characters, 384-dimensional vectors in clusters, ten citations each.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from generated_papers import FIELDS, Language, arxiv_ids, citations

from ideatrace.stages.literature.entities import keyphrase_entities
from ideatrace.stages.literature.pools import pool_topics, retrieval_corpus
from ideatrace.stages.literature.sets import EmbeddedCorpus, draw_sets
from ideatrace.studies.sections.literature import Retrieval

MOST_SECONDS, MOST_GROWTH = 60, 12
TOPICS, WIDTH, BATCH = 15, 384, 10_000
TABLES = ("papers", "citations", "paper_embeddings", "topic_embeddings")


def generate(folder: Path, count: int) -> None:
    language, random = Language(), np.random.default_rng(1)
    centres = random.normal(size=(FIELDS, WIDTH)) + 0.7 * random.normal(size=(20, WIDTH))[np.arange(FIELDS) % 20]

    def near(fields: np.ndarray) -> pl.Series:
        spread = random.uniform(0.45, 1.2, (len(fields), 1))
        vectors = centres[fields] + spread * random.normal(size=(len(fields), WIDTH))
        return pl.Series((vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)).arr.to_list()

    ids, batches = arxiv_ids(count), np.array_split(random.integers(FIELDS, size=count), -(-count // BATCH))
    citing, cited = citations(random, count, 10 * count)
    papers = {
        "paper_id": ids,
        "title": pl.concat(language.texts(random, fields, 10) for fields in batches),
        "abstract": pl.concat(language.texts(random, fields, 152) for fields in batches),
        "published": pl.Series(np.sort(random.integers(16_500, 20_500, count))).cast(pl.Date),
        "citation_count": 3 * np.bincount(cited, minlength=count),
    }
    tables = (
        papers,
        {"citing_id": ids.gather(citing), "cited_id": ids.gather(cited)},
        {"paper_id": ids, "embedding": pl.concat(map(near, batches))},
        {"topic": language.texts(random, np.arange(TOPICS), 6), "embedding": near(np.arange(TOPICS))},
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in zip(TABLES, tables, strict=True):
        pl.DataFrame(columns).write_parquet(folder / f"{name}.parquet")


def measure(folder: Path) -> float:
    papers, links, vectors, topics = (pl.read_parquet(folder / f"{name}.parquet") for name in TABLES)
    retrieval = Retrieval()
    processor, start = time.process_time(), time.perf_counter()
    pools = pool_topics(retrieval, vectors, topics)
    pooled = time.perf_counter()
    corpus = retrieval_corpus(retrieval, papers, pools)
    entities = keyphrase_entities(retrieval, topics["topic"].to_list(), corpus)
    extracted = time.perf_counter()
    sets = draw_sets(retrieval, 0, EmbeddedCorpus(papers, links, vectors, topics), entities, [])
    end = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(
        f"{papers.height:,} papers: {end - start:.1f} s (pools {pooled - start:.1f}, "
        f"entities {extracted - pooled:.1f}, sets {end - extracted:.1f}); "
        f"{time.process_time() - processor:.1f} s of CPU time; {peak:.1f} GB at the peak"
    )
    if sets.height != TOPICS * len(retrieval.with_literature) * retrieval.sets * retrieval.papers:
        sys.exit(f"the sets are incomplete: {sets.height:,} rows")
    return end - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=25_000, help="the size of the smaller corpus")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the generated files for another run")
    arguments = parser.parse_args()
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (arguments.papers, 10 * arguments.papers):
            folder = (arguments.data or Path(scratch)) / f"embedded-{count}"
            if not (folder / f"{TABLES[-1]}.parquet").exists():
                generate(folder, count)
            seconds.append(measure(folder))
    small, large = seconds
    print(f"ten times the papers take {large / small:.1f} times as long")
    if small > MOST_SECONDS or large > MOST_GROWTH * small:
        sys.exit(f"missed the target: within {MOST_SECONDS} s, and then within {MOST_GROWTH} times that")


if __name__ == "__main__":
    main()
