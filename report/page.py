"""The report: one HTML file that needs no network."""

import base64
import hashlib
import importlib.metadata
import os
import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

import altair as alt
import duckdb
import jinja2
import vl_convert
from platformdirs import user_cache_path

from ..studies.errors import IdeatraceError
from .caveats import caveats
from .findings import findings
from .idea_sample import sample_ideas
from .methods_paragraph import methods_paragraph
from .prompts_used import used_prompts
from .published import AUDIT_PAPER, PAPER, SETS_PAPER
from .script_data import script_json
from .sections import sections
from .shortlist import listed_entries
from .study_view import StudyView
from .token_shades import SHADES
from .wording import SMALL_JUDGE, STARTER, STARTER_CHART

_FOLDER = Path(__file__).parent / "templates"


def write_report(connection: duckdb.DuckDBPyConnection, study: str, path: Path) -> None:
    """A reader of `path` sees the old report or the new one, never a part."""
    page = render_report(connection, study)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(page.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
        "shades": SHADES,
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
        shortlist=listed_entries(view),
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
