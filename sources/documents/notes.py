"""A researcher's own notes or draft, as plain text."""

import re
import unicodedata
from pathlib import Path

from ...studies.errors import IdeatraceError
from ...studies.sections.ideas import LONGEST_CONTEXT
from ..files.formats import opened
from .word import read_word

_UNREAD = (".doc", ".odt", ".rtf", ".pages")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b]")


def read_notes(path: Path) -> str:
    """Line ends, a byte order mark and spaces at a line's end make no difference."""
    text = _text_of(path)
    if _CONTROL.search(text):
        raise IdeatraceError(f"{path}: is no text file; give plain text, Markdown, LaTeX, a .docx or a PDF")
    lines = unicodedata.normalize("NFC", text).lstrip("\ufeff").splitlines()
    notes = "\n".join(line.rstrip() for line in lines).strip()
    if len(notes) > LONGEST_CONTEXT or len(text) > 4 * LONGEST_CONTEXT:
        raise IdeatraceError(
            f"{path}: has over {LONGEST_CONTEXT:,} characters, which is the limit; keep the aims and the constraints"
        )
    if not notes:
        raise IdeatraceError(f"{path}: is empty")
    return notes


def _text_of(path: Path) -> str:
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise IdeatraceError(f"{path}: {suffix} files cannot be read; save it as plain text or as .docx")
    if suffix == ".pdf":
        # The library that reads PDFs is slow to import.
        from .pdf.layout import read_layout

        return "\n".join(line.text for line in read_layout(path).lines)
    if suffix == ".docx":
        try:
            document = read_word(path)
        except IdeatraceError as error:
            raise IdeatraceError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
        return "\n".join([*(f"{one.label} {one.text}".strip() for one in document.paragraphs), *document.notes])
    with opened(path) as file:
        return file.read(4 * LONGEST_CONTEXT + 1)
