"""The subjects' parts in the order of their places, and the report: one HTML file that needs no network."""

import base64
import hashlib
import importlib.metadata
import re
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import altair as alt
import duckdb
import jinja2
import vl_convert
from platformdirs import user_cache_path

from ...studies.errors import IdeatraceError
from ...studies.shared_files import replacing
from .. import attribution, audit, corpus, diversity, idea_sets, ideas, judging, literature, ratings, training
from ..elements.layout import Finding, Section, Subject
from ..elements.study_view import StudyView
from ..elements.wording import AUDIT_PAPER, PAPER, SETS_PAPER, SMALL_JUDGE, STARTER, STARTER_CHART
from . import coverage, prompts
from .idea_sample import sample_ideas, script_json
from .prompts import used_prompts

_MODULES = (corpus, literature, ideas, diversity, attribution, judging, ratings, audit, idea_sets, training)
# What concerns the whole study takes its places in the same way.
SUBJECTS: list[Subject] = [module.SUBJECT for module in (*_MODULES, coverage, prompts)]
T = TypeVar("T")
_FOLDER = Path(__file__).parent / "templates"


def _in_order(placed: Iterable[Mapping[int, T]]) -> list[T]:
    return [part for _, part in sorted((item for own in placed for item in own.items()), key=lambda item: item[0])]


def sections(view: StudyView) -> list[Section]:
    """Only what has something to show. Subjects that name one anchor share its section."""
    found: dict[str, Section] = {}
    for anchor, heading, blocks in _in_order(subject.sections for subject in SUBJECTS):
        for block in blocks(view):
            if block.text or block.figures or any(grid.rows for grid in block.grids):
                found.setdefault(anchor, Section(anchor, heading, [])).blocks.append(block)
    return list(found.values())


def findings(connection: duckdb.DuckDBPyConnection, study: str) -> list[Finding]:
    """Each gives its n, and takes a direction only from an interval."""
    view = StudyView(connection, study)
    return [finding for write in _in_order(subject.findings for subject in SUBJECTS) for finding in write(view)]


def caveats(connection: duckdb.DuckDBPyConnection, study: str) -> list[str]:
    """What a reader must know before trusting the numbers."""
    view = StudyView(connection, study)
    writers = _in_order(subject.caveats for subject in SUBJECTS)
    return list(dict.fromkeys(caveat for write in writers for caveat in write(view)))


def methods_paragraph(view: StudyView) -> str:
    """For a paper. Settings are the study file's, and counts are the tables'."""
    writers = _in_order(subject.methods for subject in SUBJECTS)
    return " ".join(sentence for write in writers for sentence in write(view))


def write_report(connection: duckdb.DuckDBPyConnection, study: str, path: Path) -> None:
    """A reader of `path` sees the old report or the new one, never a part."""
    page = render_report(connection, study)
    with replacing(path) as draft:
        draft.write_bytes(page.encode())


def render_report(connection: duckdb.DuckDBPyConnection, study: str) -> str:
    view = StudyView(connection, study)
    if view["studies"].is_empty():
        raise IdeatraceError(f'the warehouse has no study "{study}"; run it first')
    record = view["studies"].row(0, named=True)
    body = sections(view)
    figures = [figure for section in body for block in section.blocks for figure in block.figures]
    sample = sample_ideas(view)
    scripts = [_vega(), _text("charts.js")] if figures else []
    scripts += [_text("browser.js")] if sample.ideas else []
    data = {
        "figures": [vars(figure) | {"variants": [vars(variant) for variant in figure.variants]} for figure in figures],
        "chartWarnings": [STARTER_CHART] if view.uses_starter else [],
        "ideas": sample.ideas,
        "papers": sample.papers,
        "smallJudge": SMALL_JUDGE,
        "shades": attribution.SHADES,
    }
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_text("page.html.j2")).render(
        study=study,
        record=record,
        seed=view.settings.get("seed"),
        banner=STARTER if view.uses_starter else None,
        findings=findings(connection, study),
        caveats=[caveat for caveat in caveats(connection, study) if caveat != STARTER or not view.uses_starter],
        shortlist=ideas.listed_entries(view),
        sections=body,
        sample=sample,
        methods=methods_paragraph(view),
        prompts=used_prompts(view),
        paper=PAPER,
        audit_paper=AUDIT_PAPER,
        sets_paper=SETS_PAPER,
        style=_text("page.css"),
        data=script_json(data),
        scripts=scripts,
        # The browser runs these scripts and nothing else, whatever a paper or a model has written.
        allowed=" ".join(f"'sha256-{_sha256(script)}'" for script in scripts) or "'none'",
    )


def _text(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _sha256(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@cache
def _vega() -> str:
    """Bundling takes seconds, so the result is kept among the user's caches. zlib's checksum tells if it is whole."""
    version = "_".join(alt.SCHEMA_VERSION.split(".")[:2])
    kept = user_cache_path("ideatrace") / f"vega-{version}-{importlib.metadata.version('vl-convert-python')}.zlib"
    try:
        bundle = zlib.decompress(kept.read_bytes()).decode()
    except (OSError, zlib.error):
        # The library's stub marks its optional `snippet` as required.
        bundle = vl_convert.javascript_bundle(vl_version=version)  # pyright: ignore[reportCallIssue]
        with suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(zlib.compress(bundle.encode()))
    return re.sub(r"<(?=/script|!--)", r"\\x3c", bundle, flags=re.IGNORECASE)
