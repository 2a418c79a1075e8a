"""Ubuntu 22.04 has SQLite 3.37, and RHEL 9 has 3.34."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = ("assets", "models", "orchestration", "report", "sources", "stages", "warehouse")
_STATEMENT = re.compile(r"(?is)\b(select\b.*\bfrom|insert\b.*\binto|update\b.*\bset|delete from|(create|alter) \w+ )")
_NEWER = re.compile(
    r"""(?isx) -> | \breturning\b | on\s+conflict\s+do\s+update | on\s+conflict\b[^;]*\bon\s+conflict | drop\s+column
    | \)\s*(without\s+rowid\s*,\s*)?strict\b | \bmaterialized\b | \b(right|full)\s+(outer\s+)?join
    | \bis\s+(not\s+)?distinct\s+from
    | \b(ceil(ing)?|floor|ln|log\d*|exp|pow(er)?|sqrt|mod|sign|trunc|pi|unixepoch|timediff|format|concat(_ws)?
        |string_agg|octet_length|unhex|if|jsonb\w*)\("""
)


def newer_syntax(source):
    texts = (ast.unparse(n) for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Constant | ast.JoinedStr))
    texts = (text.replace("\\n", " ") for text in texts)
    return [found[0] for text in texts if _STATEMENT.search(text) and (found := _NEWER.search(text))]


def test_no_statement_needs_more_than_sqlite_3_34():
    sources = {path: path.read_text(encoding="utf-8") for name in FOLDERS for path in (ROOT / name).rglob("*.py")}
    using = {
        path.name: newer_syntax(source)
        for path, source in sources.items()
        if re.search(r"sqlite|import .*\b(connect|Store)\b", source)
    }
    assert {"ledger.py", "studies.py", "batches.py", "works.py"} <= using.keys()
    assert {name: found for name, found in using.items() if found} == {}


@pytest.mark.parametrize(
    "statement",
    [
        "select a ->> 'b' from t",
        "insert into t values (1) on conflict do update set a = 1",
        "delete from t returning a",
        "create table t (a int) strict",
        "alter table t drop column a",
        "select ceil(a) from t",
    ],
)
def test_newer_syntax_is_seen(statement):
    assert newer_syntax(f'query = "{statement}"')
