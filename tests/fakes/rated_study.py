"""A small published study for people to rate, written without a run, and a rater's spreadsheet."""

import csv
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl

from fakes.report_parts import with_every_table
from ideatrace.studies.loading import load_study
from ideatrace.studies.sections.ideas import IDEA_FIELDS
from ideatrace.warehouse import ledger
from ideatrace.warehouse.records import studies as records
from ideatrace.warehouse.storage import duckdb_files
from ideatrace.warehouse.tables.attribution import ATTRIBUTED_IDEAS
from ideatrace.warehouse.tables.corpus import PAPERS
from ideatrace.warehouse.tables.idea_sets import CARDS, INSTANCE_SOURCES
from ideatrace.warehouse.tables.ideas import IDEAS
from ideatrace.warehouse.tables.judging import JUDGE_SCORES, METRIC_SCALES, NOVELTY_EVIDENCE
from ideatrace.warehouse.tables.literature import LITERATURE_SETS

TOPICS = ("Parsing", "Speech")
TABLES = (IDEAS, PAPERS, LITERATURE_SETS, ATTRIBUTED_IDEAS, JUDGE_SCORES, NOVELTY_EVIDENCE, METRIC_SCALES)
# Whatever a rater must not learn holds this word.
SECRET = "secret"


def study_rows(generators=("secret-a", "secret-b"), text="Plain words", first_paper=0):
    """Three ideas in each of two sets a cell. Only a set's second idea is judged, attributed and has evidence."""
    rows = {table.name: [] for table in TABLES}
    for number in range(20):
        rows["papers"].append({"paper_id": f"secret-p{number}", "title": f"Paper {number}", "abstract": text})
    for topic, strategy, number in product(TOPICS, ("none", "secret_chain"), (1, 2)):
        place = {"topic": topic, "strategy": strategy, "set_id": f"{topic}/{strategy}/{number}"}
        for position in range(1, 5) if strategy != "none" else ():
            paper = {"paper_id": f"secret-p{first_paper + 4 * number + position}", "position": position}
            rows["literature_sets"].append(place | paper)
        for generator, sample in product(generators, (1, 2, 3)):
            idea = {"idea_id": f"{generator}/{place['set_id']}/{sample}", "status": "ok"}
            words = dict.fromkeys(IDEA_FIELDS, text) | {"title": f"{text} {len(rows['ideas'])}"}
            rows["ideas"].append(idea | place | words | {"generator": generator, "sample": sample, "format": "json"})
            if sample == 2:
                rows["judge_scores"].append(
                    idea | {"format": "json", "judge": SECRET, "metric": "quality", "score": 3.125}
                )
                rows["novelty_evidence"].append(idea | {"work_id": "secret-w", "rank": 1, "title": "Earlier work"})
                rows["attributed_ideas"] += [idea] * (strategy != "none")
    return rows


@cache
def _empty_warehouse():
    with TemporaryDirectory() as folder:
        duckdb_files.create(path := Path(folder) / "warehouse.duckdb")
        with duckdb.connect(path) as warehouse:
            with_every_table(warehouse, "warehouse")
        return path.read_bytes()


def publish_rows(lab, rows, **changes):
    """The given tables may have nulls anywhere, and the others are empty. Returns the study."""
    ledger.connect(lab.home.ledger).close()
    records.connect(lab.home.records).close()
    lab.home.warehouse.unlink(missing_ok=True)
    lab.home.warehouse.write_bytes(_empty_warehouse())
    with duckdb.connect(lab.home.warehouse) as warehouse:
        for table in (table for table in (*TABLES, CARDS, INSTANCE_SOURCES) if table.name in rows):
            warehouse.execute(table.ddl("warehouse", comments=False).replace(" not null", ""))
            frame = pl.DataFrame(rows[table.name], table.schema).select(pl.lit("trial").alias("study"), pl.all())
            warehouse.from_arrow(frame).insert_into(table.name)
            stage = "insert into stages values ('trial', ?, 'ideas', 'fresh', 'up to date', true, 1, null, 'digest', ?)"
            warehouse.execute(stage, [table.name, table.subject])
    settings = {"name": "trial", "topics": list(TOPICS), "retrieval": {"strategies": ["none"]}, "rating": {"ideas": 4}}
    return load_study(lab.write(settings | {"generators": ["hf/some/writer"]} | changes))


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, delimiter=",", above="", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(above)
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(rows, score="3", ranking="B A"):
    return [row | {"answer": score if row["question"].startswith("Rate") else ranking} for row in rows]
