"""Our matcher and SQL on the GPT-4 references that Algaba et al. released.

    python benchmarks/released_rates.py DATA

DATA holds citation_study/ and corpus/. Of the suggestions, only what GPT-4 wrote is read.
"""

import sys
from pathlib import Path

import duckdb
import polars as pl

from ideatrace.methods.matching.references import RULES, Reference
from ideatrace.sources.fields.authors import read_authors
from ideatrace.sources.files.sheet import Sheet
from ideatrace.sources.indexes.bibliographies import read_works
from ideatrace.sources.indexes.local import LocalIndex
from ideatrace.sql import FOLDER
from ideatrace.stages.audit.title_matches import match_titles
from ideatrace.warehouse.tables import audit

DECLARED = (audit.FOCAL_PAPERS, audit.FOCAL_REFERENCES, audit.SUGGESTIONS, audit.REFERENCE_CHECKS, audit.AUDIT_WORKS)
# The release gives the true references no numbers, so they get ones that no slot has.
PAST_THE_SLOTS = 10_000


def released_tables(data: Path, distractors: bool) -> dict[str, pl.DataFrame]:
    study = data / "citation_study"
    works = read_works(study / "catalogue.parquet")
    if distractors:
        works = pl.concat([works, read_works(data / "corpus/papers.parquet")])
    written = ["focal_s2_id", "title", "authors", "publication_year"]
    slots = pl.read_parquet(study / "generated_references_run1.parquet", columns=written)
    slots = slots.select(
        "title",
        focal_id="focal_s2_id",
        model=pl.lit("gpt-4"),
        variant=pl.lit("vanilla"),
        run=1,
        number=pl.row_index() + 1,
        status=pl.when(pl.col("title").is_null()).then(pl.lit("unanswered")).otherwise(pl.lit("ok")),
        authors=read_authors(Sheet(Path(), slots.select("authors").with_row_index("line"))),
        et_al=pl.col("authors").str.contains("et al").fill_null(False),
        year=pl.col("publication_year").cast(pl.Int32),
    )
    answered = slots.filter(status="ok")
    index = LocalIndex(works)
    verdicts = index.check([Reference(*row) for row in answered["title", "authors", "year", "et_al"].rows()])
    checks = [
        place | {"kind": "suggested", "rule": rule, "verdict": v.verdict, "work_id": v.work and v.work.work_id}
        for place, each in zip(
            answered["focal_id", "model", "variant", "run", "number"].to_dicts(), verdicts, strict=True
        )
        for rule, v in each.items()
    ]
    true = pl.read_parquet(study / "focal_paper_references.parquet").select(
        focal_id="focal_s2_id",
        number=pl.row_index() + PAST_THE_SLOTS,
        title="reference_title",
        work_id="reference_s2_id",
    )
    checks += [
        {"focal_id": focal_id, "number": number, "kind": "true", "rule": rule}
        | {"verdict": "verified" if work_id else "not_found", "work_id": work_id}
        for focal_id, number, _, work_id in true.rows()
        for rule in RULES
    ]
    return {
        "suggestions": slots,
        "focal_references": true.with_columns(in_introduction=False),
        "reference_checks": pl.DataFrame(checks),
        "audit_works": works,
    }


def through_sql(tables: dict[str, pl.DataFrame]) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect()
    for table in DECLARED:
        rows = pl.concat([table.schema.to_frame(), tables.get(table.name, pl.DataFrame())], how="diagonal_relaxed")
        rows = rows.select(table.schema.names()).cast(table.schema).with_columns(study=pl.lit("released"))
        connection.from_arrow(rows).create(table.name)
    read = ("suggestions", "focal_references", "reference_checks", "audit_works")
    matches = match_titles(*(connection.table(name).pl().drop("study") for name in read))
    connection.from_arrow(matches.with_columns(study=pl.lit("released"))).create("title_matches")
    for name in ("audit_slots", "run_overlap", "audit_rates"):
        connection.execute(f"create table {name} as {(FOLDER / 'audit' / f'{name}.sql').read_text(encoding='utf-8')}")
    return connection


def main() -> None:
    for distractors in (False, True):
        connection = through_sql(released_tables(Path(sys.argv[1]), distractors))
        print("With distractors" if distractors else "The catalogue alone")
        connection.sql(
            """select rule, rate, hits, n, round(100 * value, 2) as percent, round(100 * low, 1) as low,
                      round(100 * high, 1) as high, papers
               from audit_rates where run = 1 and basis = 'all' and rate in ('exists', 'in_paper') order by all"""
        ).show()
        connection.sql(
            """select rule, matched_by, count(*) as slots, count(work_id) as existing
               from audit_slots where in_paper group by all order by all"""
        ).show()


if __name__ == "__main__":
    main()
