"""Time and peak memory of `ideatrace run --until corpus` on a generated arXiv snapshot, with ten citations a paper."""

import argparse
import calendar
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from generated_papers import FIELDS, Language, arxiv_ids, citations

MOST_SECONDS, MOST_GB = 180, 4
CITATIONS_A_PAPER, BATCH = 10, 10_000
SNAPSHOT = "arxiv-metadata-oai-snapshot.json"


def write_snapshot(path: Path, ids: pl.Series) -> None:
    """Half of the papers have a DOI. One in a thousand comes twice, and as many share a DOI or a title."""
    language, random = Language(), np.random.default_rng(1)
    names = [word.capitalize() for word in language.words]
    names[::50] = [name.replace("o", '{\\"o}').replace("e", "\\'e") for name in names[::50]]
    with path.open("w") as file:
        for start in range(0, len(ids), BATCH):
            batch = ids.slice(start, BATCH)
            fields = random.integers(FIELDS, size=len(batch))
            titles = language.texts(random, fields, 10).to_list()
            abstracts = language.texts(random, fields, 152).str.replace_all(r"(.{70,79}) ", "${1}\n")
            people = random.integers((5000, len(names)), size=(len(batch), 8, 2)).tolist()
            for n, (id_, abstract) in enumerate(zip(batch, abstracts, strict=True)):
                authors = [[names[last], names[first], ""] for first, last in people[n][: 1 + n % 8]]
                month = calendar.month_abbr[int(id_[2:4])]
                created = f"Mon, {1 + n % 28} {month} 20{id_[:2]} 19:18:42 GMT"
                dois = [f"10.1103/Rev.{start + n - 2 * (n % 1000 == 3)}", f"10.1103/Erratum.{start + n}"]
                record = {
                    "id": id_,
                    "submitter": " ".join(authors[0][1::-1]),
                    "authors": ", ".join(f"{first} {last}" for last, first, _ in authors),
                    "title": titles[n - (n % 1000 == 5)],
                    "comments": f"{n % 40} pages, {n % 9} figures",
                    "journal-ref": f"Rev. {n % 90}, {n} (20{id_[:2]})" if n % 3 == 0 else None,
                    "doi": " ".join(dois[: 1 + (n % 100 == 7)]) if n % 2 else None,
                    "report-no": None,
                    "categories": ("cs.CL cs.LG", "cs.CV", "math.CO", "hep-th gr-qc")[n % 4],
                    "license": "http://arxiv.org/licenses/nonexclusive-distrib/1.0/",
                    "abstract": f"  {abstract}\n",
                    "versions": [{"version": f"v{number}", "created": created} for number in range(1, 2 + n % 3)],
                    "update_date": "2026-01-01",
                    "authors_parsed": authors,
                }
                file.write((json.dumps(record) + "\n") * (1 + (n % 1000 == 9)))


def generate(folder: Path, papers: int, extension: str) -> None:
    """The study's file comes last, so that it marks finished data."""
    ids = arxiv_ids(papers)
    if not any(folder.glob("*.yaml")):
        write_snapshot(folder / SNAPSHOT, ids)
    citing, cited = citations(np.random.default_rng(2), papers, papers * CITATIONS_A_PAPER)
    links = pl.DataFrame({"citing_id": ids.gather(citing), "cited_id": ids.gather(cited)})
    outside = links.head(papers // 10).with_columns(cited_id=pl.lit("hep-th/9901001"))
    getattr(pl.concat([links, links.head(papers // 100), outside]), f"write_{extension}")(folder / f"links.{extension}")
    source = {"file": SNAPSHOT, "citations": f"links.{extension}"}
    study = {"name": "scale", "corpus": {"sources": [source]}, "topics": ["Parsing"]}
    models = {"embedder": "hf/never/loaded", "generators": ["hf/never/loaded"]}
    (folder / f"{extension}.yaml").write_text(json.dumps(study | models))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=1_000_000)
    parser.add_argument("--citations-as", choices=("csv", "parquet"), default="csv")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the generated files for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.data or Path(scratch)) / f"snapshot-{arguments.papers}"
        folder.mkdir(parents=True, exist_ok=True)
        study, home = folder / f"{arguments.citations_as}.yaml", Path(scratch) / "home"
        if not study.exists():
            # Linux starts a child's peak memory at its parent's, so this process must stay small.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(generate, (folder, arguments.papers, arguments.citations_as))
        command = [Path(sys.executable).with_name("ideatrace"), "run", study, "--until", "corpus"]
        start = time.perf_counter()
        run = subprocess.Popen(command, env=os.environ | {"IDEATRACE_HOME": str(home)})
        _, status, usage = os.wait4(run.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit("the run failed")
        with duckdb.connect(home / "warehouse.duckdb", read_only=True) as warehouse:
            query = "select count(*), count(published), avg(length(abstract)), (select count(*) from citations)"
            [(papers, dated, characters, links)] = warehouse.sql(f"{query} from papers").fetchall()
        size = (folder / SNAPSHOT).stat().st_size / 1e9
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{papers:,} papers ({size:.2f} GB, abstracts of {characters:,.0f} characters) and {links:,} citations")
    print(f"{seconds:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU time), {peak:.2f} GB at the peak")
    if (papers, dated, links) != (arguments.papers, arguments.papers, arguments.papers * CITATIONS_A_PAPER):
        sys.exit(f"the warehouse does not hold what was generated; {dated:,} papers have a date")
    if seconds > MOST_SECONDS or peak > MOST_GB:
        sys.exit(f"missed the target: within {MOST_SECONDS} s and {MOST_GB} GB")


if __name__ == "__main__":
    main()
