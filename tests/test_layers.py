import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"orchestration"},
    {"assets"},
    {"stages", "report"},
    {"models", "sources"},
    {"methods", "sql", "warehouse"},
    {"studies"},
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}


def imports():
    """Each source file, its folder, what it imports, and whether that is one of our folders."""
    for folder in DEPTH:
        for path in (ROOT / folder).rglob("*.py"):
            package = path.relative_to(ROOT).parts[:-1]
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.Import):
                    yield from ((path, folder, alias.name.split(".")[0], False) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    base = package[: len(package) - node.level + 1] if node.level else ()
                    yield path, folder, [*base, *(node.module or node.names[0].name).split(".")][0], bool(node.level)


def test_imports_point_one_way():
    between = [(path, folder, target) for path, folder, target, ours in imports() if ours and target != folder]
    assert len(between) > 100
    assert [(path, target) for path, folder, target in between if DEPTH[target] < DEPTH[folder]] == []


def test_folders_import_each_other_relatively():
    assert [path for path, _, target, _ in imports() if target == "ideatrace"] == []


def test_only_orchestration_and_assets_know_dagster():
    assert {folder for _, folder, target, _ in imports() if target.startswith("dagster")} == {"orchestration", "assets"}
