"""`ideatrace check-refs`. It imports neither Dagster nor torch, and keeps nothing."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from ...methods.matching.references import Reference, Rule, Verdict
from ...sources.indexes.bibliographies import read_references
from ...sources.indexes.local import LocalIndex
from ...sources.indexes.service import ServiceIndex
from ...sources.papers.id_lists import is_id_list
from ...studies.errors import IdeatraceError, counted
from ...studies.services import Services
from ..terminal import tell, write_rows

# Someone is waiting, so a service gets less patience than it does in a study.
TIMEOUT, RETRIES = 10, 4
_CITED = ("title", "authors", "year", "doi", "arxiv_id")
_MATCHED = ("title", "authors", "year", "venue", "citation_count")
_IN_TABLE = ("row", "verdict", "title", "matched_id", "matched_title", "matched_year", "reason")


def check_file(path: Path, index_name: str, rule: Rule, format: str) -> bool:
    """Whether every reference is verified."""
    notes: list[str] = []
    lines, references = zip(*read_references(path, notes), strict=True)
    index = _index(index_name)
    if is_id_list(path):
        verdicts = index.identify(references)
    elif isinstance(index, ServiceIndex):
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Searching", total=len(references))
            verdicts = [both[rule] for both in index.check(references, lambda: progress.advance(task))]
    else:
        verdicts = [both[rule] for both in index.check(references)]
    rows = [_row(number, *each) for number, each in enumerate(zip(lines, references, verdicts, strict=True), 1)]
    if format == "table":
        rows = [row | {"title": row["title"] or row["arxiv_id"] or row["doi"]} for row in rows]
        cells = (["" if row[name] is None else row[name] for name in _IN_TABLE] for row in rows)
        write_rows(_IN_TABLE, cells, format, most=len(rows))
    else:
        write_rows(list(rows[0]), (list(row.values()) for row in rows), format)
    for note in (*notes, *index.problems):
        tell(note)
    counts = Counter(verdict.verdict for verdict in verdicts)
    tally = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.most_common())
    tell(f"{counted(len(rows), 'reference')}: {tally}.")
    return counts["verified"] == len(rows)


def _index(name: str) -> LocalIndex | ServiceIndex:
    if name == "semantic_scholar" or name == "openalex":
        return ServiceIndex(replace(Services().endpoint(name), timeout=TIMEOUT, retries=RETRIES))
    if not (path := Path(name).expanduser()).is_file():
        raise IdeatraceError(f'--index: "{name}" is no file; give a file of papers, semantic_scholar or openalex')
    return LocalIndex.from_file(path)


def _row(number: int, line: int, reference: Reference, verdict: Verdict) -> dict[str, Any]:
    return {
        "row": number,
        "line": line,
        "verdict": verdict.verdict,
        "reason": verdict.reason,
        **{name: getattr(reference, name) for name in _CITED},
        "matched_id": verdict.work and verdict.work.work_id,
        **{f"matched_{name}": verdict.work and getattr(verdict.work, name) for name in _MATCHED},
        "title_score": verdict.title_score,
        "author_score": verdict.author_score,
    }
