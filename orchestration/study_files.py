"""Finds the study that a command means."""

from collections.abc import Collection
from pathlib import Path

from filelock import FileLock

from ..studies.errors import IdeatraceError, unknown
from ..studies.loading import declared_name, load_study
from ..studies.schema import Study
from ..studies.templates import template_text
from ..warehouse.home import Home
from ..warehouse.records import Records


def starter_file(home: Home) -> Path:
    """The built-in starter, kept in the home so that its name stays with one path from install to install."""
    path, text = home.internal / "starter.yaml", template_text("starter")
    with FileLock(home.lock("starter")):
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.with_suffix(".draft").write_text(text, encoding="utf-8")
            path.with_suffix(".draft").replace(path)
    return path


def locate(home: Home, wanted: str | None) -> Path:
    """A file, or the name of a study that has run. With neither, the starter."""
    if wanted is None:
        return starter_file(home)
    return Path(wanted) if Path(wanted).is_file() else Records(home.records).studies().get(wanted, Path(wanted))


def open_study(home: Home, path: Path) -> Study:
    study = load_study(path)
    Records(home.records).register(study.name, path)
    return study


def study_name(wanted: str, known: Collection[str]) -> str:
    """The name that an argument gives, itself or as a file, among the studies that have run."""
    name = wanted if wanted in known else declared_name(Path(wanted)) or wanted
    if name not in known:
        raise IdeatraceError(f"no such study has run: {unknown(name, known)}")
    return name
