"""`ideatrace init`."""

import re
from pathlib import Path

from ...studies.errors import IdeatraceError
from ...studies.loading import name_from
from ...studies.templates import template_files, template_text
from ..terminal import show, tell


def write_study(path: Path, template: str) -> None:
    # The built-in starter holds the name `starter`.
    stem = name_from(path)
    name = f"my-{template}" if stem.lower() in ("", "study", "starter") else stem
    text = re.sub(r"(?m)^name: .*$", f'name: "{name}"', template_text(template), count=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise IdeatraceError(f"{path} exists already; name another file, as in `ideatrace init other.yaml`") from None
    for packaged in template_files(template):
        beside = path.with_name(packaged.name)
        if beside.exists():
            tell(f"{beside} exists already, and the study will read it as it is.")
        else:
            beside.write_bytes(packaged.read_bytes())
            tell(f"Wrote {beside}, a model-written example that the study reads.")
    show(str(path))
    tell(f"Edit it, see its cost with `ideatrace plan {path}`, then `ideatrace run {path}`.")
