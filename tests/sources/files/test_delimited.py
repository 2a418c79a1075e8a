from hypothesis import given, settings
from hypothesis import strategies as st

from ideatrace.sources.files import delimited
from ideatrace.sources.files.formats import read_sheet
from ideatrace.sources.papers.citation_files import CITATION_FILE
from ideatrace.studies.errors import IdeatraceError

CELLS = st.sampled_from(["a", "1706.10000", '"b"', ' "c"', " d ", "", '""', '"e,f"', 'g"h', '"i', "cited", "citing"])
LINES = st.one_of(*[st.tuples(CELLS, CELLS)] * 3, st.lists(CELLS, max_size=3)).map(",".join)


def outcome(path):
    try:
        return read_sheet(path, CITATION_FILE).rows.rows()
    except IdeatraceError as error:
        return str(error)


@settings(max_examples=120, deadline=None)
@given(st.sampled_from(["", "Links\n\n"]), st.lists(LINES, max_size=3), st.sampled_from(["\n", "\r\n", "\r"]))
def test_polars_and_the_standard_library_split_ids_alike(tmp_path_factory, above, lines, end):
    path = tmp_path_factory.getbasetemp() / "links.csv"
    path.write_bytes((above + end.join(["citing,cited", *lines])).encode())
    fast, original = outcome(path), delimited._regular_rows
    delimited._regular_rows = lambda *_: None
    try:
        assert fast == outcome(path)
    finally:
        delimited._regular_rows = original


def test_a_regular_table_of_ids_is_not_split_in_python(tmp_path, monkeypatch):
    monkeypatch.delattr(delimited, "_records")
    (tmp_path / "links.csv").write_bytes(b'Links\r\n"citing";"cited"\r\n"a";b\r\n\r\nc;d\r\n')
    assert outcome(tmp_path / "links.csv") == [(3, "a", "b"), (5, "c", "d")]
