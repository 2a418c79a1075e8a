import pytest

from ideatrace.sources.papers import id_lists
from ideatrace.sources.papers.id_lists import is_id_list, read_id_list
from ideatrace.studies.errors import IdeatraceError

CLEAN = (
    "1706.10000v2\nhttps://arxiv.org/abs/0704.0001\ndoi:10.1000/A\nhttps://a.org/doi/pdf/10.1000/b\nhttps://a.org/c#d\n"
)


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="ids.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-16"),
        "\ufeffDOI\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        "# To read\n'" + CLEAN.replace("\n", "  # good\n"),
        "".join(f'"{line}",\n' for line in ["arxiv_id", *CLEAN.split()]),
    ],
)
def test_each_line_gives_exactly_one_kind_of_id(saved, content):
    assert is_id_list(saved(content))
    assert read_id_list(saved(content)).drop("place").rows() == [
        ("1706.10000", None, None),
        ("0704.0001", None, None),
        (None, "10.1000/a", None),
        (None, "10.1000/b", None),
        (None, None, "https://a.org/c#d"),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [("1706.1", "stored as a number"), ("Attention", "is not an arXiv id"), ("10.1000/a,10.1000/b", "one on each")],
)
def test_a_line_that_is_no_id_is_refused_with_its_place(saved, line, message):
    assert is_id_list(saved(CLEAN + line))
    with pytest.raises(IdeatraceError, match=f"line 6: .*{message}"):
        read_id_list(saved(CLEAN + line))


@pytest.mark.parametrize("content", ["", "doi,title\n10.1000/a,One\n10.1000/b,Two\n", "TY  - JOUR\nER  -\n"])
def test_a_file_of_papers_is_no_list(saved, content):
    assert not is_id_list(saved(content))


def test_the_limit_on_ids_holds(saved, monkeypatch):
    monkeypatch.setattr(id_lists, "MOST_IDS", 4)
    with pytest.raises(IdeatraceError, match="more than 4 ids"):
        read_id_list(saved(CLEAN))
