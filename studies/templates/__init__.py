"""The commented study files that `ideatrace init` writes."""

from pathlib import Path

from ..errors import IdeatraceError, unknown

FOLDER = Path(__file__).parent


def template_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def template_files(name: str) -> list[Path]:
    """The files that a template expects beside it."""
    return sorted(path for path in FOLDER.glob(f"{name}-*") if path.suffix != ".yaml")


def template_text(name: str) -> str:
    if name not in template_names():
        raise IdeatraceError(f"--template: {unknown(name, template_names())}")
    return (FOLDER / f"{name}.yaml").read_text(encoding="utf-8")
