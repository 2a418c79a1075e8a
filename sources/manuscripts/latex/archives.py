"""The text files in an archive. Nothing is unpacked to disk, so no name or link in one can lead anywhere."""

import bz2
import gzip
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from stat import S_ISLNK
from typing import IO, Any

from ....studies.errors import IdeatraceError
from ....studies.sections.audit import TEX_SUFFIXES

MOST_PACKED = 200 * 10**6
MOST_UNPACKED = 500 * 10**6
MOST_TEXT = 100 * 10**6
MOST_MEMBERS = 20_000
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


class OnlyPdf(IdeatraceError):
    """There is no source to read."""


class Damaged(IdeatraceError):
    """Another copy may be whole."""


class TooLarge(IdeatraceError):
    """It passes a stated limit."""


def too_large(what: str, limit: int) -> TooLarge:
    return TooLarge(f"{what} passes the limit of {limit / 1e6:g} MB; keep only the paper's .tex and .bib files")


def unpacked(data: bytes) -> dict[str, bytes]:
    """By relative name. The kind is told from the bytes; a lone file is called main.tex."""
    try:
        stream: IO[bytes] = BytesIO(data)
        # A server may compress a compressed archive once more.
        for _ in range(2):
            if opener := next((o for magic, o in _COMPRESSIONS.items() if _head(stream).startswith(magic)), None):
                stream = opener(stream)
        head = _head(stream)
        if head.startswith(b"%PDF"):
            raise OnlyPdf("it is a PDF; give the paper's LaTeX source, or its introduction as JSON Lines")
        if head.startswith(b"PK") or head[257:262] == b"ustar":
            return _texts(_zipped(BytesIO(data)) if head.startswith(b"PK") else _tarred(stream))
        if len(text := stream.read(MOST_TEXT + 1)) > MOST_TEXT:
            raise too_large("its text", MOST_TEXT)
        return {"main.tex": text}
    except _DAMAGED as error:
        raise Damaged(f"the archive is damaged or locked ({error}); pack or fetch it again") from None


def _head(stream: IO[bytes]) -> bytes:
    head = stream.read(512)
    stream.seek(0)
    return head


_Member = tuple[str, int, Callable[[], Any] | None]


def _zipped(stream: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(stream) as archive:
        for one in archive.infolist():
            yield one.filename, one.file_size, None if S_ISLNK(one.external_attr >> 16) else partial(archive.open, one)


def _tarred(stream: IO[bytes]) -> Iterator[_Member]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for one in archive:
            yield one.name, one.size, partial(archive.extractfile, one) if one.isfile() else None


def _texts(members: Iterator[_Member]) -> dict[str, bytes]:
    files, whole, text = {}, 0, 0
    for count, (written, size, opener) in enumerate(members, 1):
        if count > MOST_MEMBERS:
            raise TooLarge(f"it holds more than the limit of {MOST_MEMBERS:,} files; keep only the paper's")
        if (whole := whole + size) > MOST_UNPACKED:
            raise too_large("unpacked, it", MOST_UNPACKED)
        name = posixpath.normpath(written.replace("\\", "/"))
        inside = all(part and not part.startswith(".") for part in name.split("/"))
        if opener and inside and name.lower().endswith(TEX_SUFFIXES):
            if (text := text + size) > MOST_TEXT:
                raise too_large("its text", MOST_TEXT)
            files[name] = opener().read(size)
    return files
