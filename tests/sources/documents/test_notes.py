import pytest

from fakes.pdfs import ABSTRACT, paper
from ideatrace.sources.documents.notes import read_notes
from ideatrace.studies.errors import IdeatraceError

NOTES = "# Aims\n\n- Naïve users’ café reviews\n  - no GPU"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_notes_read_alike_however_they_were_saved(tmp_path, encoding, end):
    (path := tmp_path / "notes.md").write_text(f"\n{NOTES}  \n\n", encoding=encoding, newline=end)
    assert read_notes(path) == NOTES


def test_a_draft_may_be_a_pdf(tmp_path):
    assert ABSTRACT in " ".join(read_notes(paper().save(tmp_path / "draft.pdf")).split())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b" \n", "is empty"),
        ("a.txt", b"word " * 5000, "over 20,000 characters"),
        ("a.txt", b" " * 90_000 + b"word", "over 20,000 characters"),
        ("a.xlsx", b"PK\x03\x04\x00\x00", "is no text file"),
        ("a.rtf", b"{\\rtf1 text}", ".rtf files cannot be read"),
        ("a.docx", b"text", "no Word document"),
    ],
    ids=range(6),
)
def test_what_is_no_notes_is_refused_by_name(tmp_path, name, content, message):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(IdeatraceError, match=f"{name}: .*{message}"):
        read_notes(path)
