"""Hashes of the code behind a table, so that an edit makes stale only the tables that it can change.

A function reaches the modules of the names that it uses, and a module all that it imports, also inside functions.
"""

import ast
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..sql import MACROS
from .fingerprints import file_hash, folder_files
from .ledger import digest

ROOT = Path(__file__).parents[1]
_BEHIND_TABLES = ("assets", "methods", "models", "sources", "sql", "stages", "studies", "warehouse")
# Every table passes through these, though no recipe names them.
_AROUND_RECIPES = (
    "stages/running/building.py",
    "stages/running/study_run.py",
    "models/study_calls.py",
    "warehouse/rows.py",
)
_STORING = "warehouse/working_file.py"
# Parsing every module would add most of a second to each command.
_IMPORT = re.compile(r"^ *from (\.+|ideatrace\.)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_NAME = re.compile(r"(\w+)(?: as (\w+))?")


@cache
def source_version() -> str:
    """Changes with any file that can change any table."""
    return _version_of(_BEHIND_TABLES)


def product_version() -> str:
    """Changes with any file of ideatrace."""
    return digest(source_version(), _version_of(("orchestration", "report")))


def _version_of(folders: Sequence[str]) -> str:
    return digest([{name: _hash(path) for name, path in folder_files(ROOT / top).items()} for top in folders])


def query_version(query: str, declared: Sequence[str]) -> str:
    return digest(query, declared, _hash(MACROS), _hash(ROOT / _STORING))[:16]


def function_version(function: Callable[..., Any], declared: Sequence[str]) -> str:
    code, files = reach_of(function)
    files |= {ROOT / name for name in (*_AROUND_RECIPES, _STORING)}
    return digest(code, declared, sorted(map(_hash, files)))[:16]


def reach_of(function: Callable[..., Any]) -> tuple[list[str], set[Path]]:
    """Its own code with that of the definitions beside it that it uses, and the other files that these reach."""
    home = Path(inspect.getfile(function))
    definitions, imported = _definitions(home), _imports(home)
    names = [function.__name__] if function.__name__ in definitions else list(definitions)
    for name in names:
        nodes = list(ast.walk(definitions[name]))
        # A parameter has the name of its table's recipe.
        read = {one.id for one in nodes if isinstance(one, ast.Name)} - {
            one.arg for one in nodes if isinstance(one, ast.arg)
        }
        names += sorted(read & (definitions.keys() - names))
    code = [ast.unparse(definitions[name]) for name in names]
    words = set(re.findall(r"\w+", " ".join(code)))
    used = [(name, original, file) for name, original, file in imported if name in words]
    code += [f"{name} is {original} of {file.relative_to(ROOT).as_posix()}" for name, original, file in used]
    files = [file for *_, file in used]
    found = set(files)
    for file in files:
        files += (further := _needs(file) - found)
        found |= further
    return code, found


@cache
def _definitions(file: Path) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            # `table_asset` names the plan, which changes no row.
            node.decorator_list = [one for one in node.decorator_list if "table_asset" not in ast.unparse(one)]
            found[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            found |= {n.id: node for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return found


@cache
def _needs(file: Path) -> frozenset[Path]:
    """The modules that it imports and the data files beside it. One that lists its package's modules needs them too."""
    if file.suffix != ".py":
        return frozenset()
    beside = _files_in(file.parent)
    data = beside if "iter_modules" in _text(file) else [one for one in beside if one.suffix != ".py"]
    return frozenset((*(imported for *_, imported in _imports(file)), *data))


@cache
def _files_in(folder: Path) -> list[Path]:
    return [one for one in folder.iterdir() if one.is_file() and not one.name.startswith(".")]


@cache
def _imports(file: Path) -> list[tuple[str, str, Path]]:
    """Each name that the file imports from ideatrace, with its name in the file that defines it, and that file."""
    found = []
    for start, module, names in _IMPORT.findall(_text(file)):
        place = (ROOT if start == "ideatrace." else file.parents[len(start) - 1]).joinpath(*module.split("."))
        found += [(alias or name, name, one) for name, alias in _NAME.findall(names) for one in _defining(place, name)]
    return found


def _defining(place: Path, name: str) -> Iterator[Path]:
    """A package that only hands the name on does not count."""
    if not place.is_dir():
        yield place.with_suffix(".py")
    elif (place / f"{name}.py").exists():
        yield place / f"{name}.py"
    elif (place / name / "__init__.py").exists():
        yield place / name / "__init__.py"
    else:
        yield from [file for one, _, file in _imports(place / "__init__.py") if one == name] or [place / "__init__.py"]


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


_hash = cache(file_hash)
