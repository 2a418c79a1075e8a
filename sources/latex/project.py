"""A paper's files, and its main file with every \\input in place."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path

from ...studies.errors import IdeatraceError
from ...studies.focal_sources import MAIN_SUFFIXES
from .archives import MOST_TEXT, too_large
from .syntax import commands, decided, uncommented

MOST_SOURCE = 5 * 10**6
MOST_INPUTS = 2000
_DEEPEST = 30
_INPUT = re.compile(
    r"\\(?:(?:sub)?(?:import|inputfrom|includefrom)\*?\s*\{([^{}#]*)\}|input|include|subfile)(?![A-Za-z@])"
    r"\s*(?:\{([^{}#]*)\}|([\w./-]+))"
)
_OPTION = re.compile(r"\\DeclareOption\s*\{(\w+)\}\s*\{[^{}]*\}")
_SWITCH = re.compile(r"\\newif\s*\\if([A-Za-z]+)|\\([A-Za-z]+)(?:true|false)\b")
_BEGIN, _END = r"\\begin\s*\{document\}", r"\\end\s*\{document\}"
_ENCODINGS = {"latin1": "cp1252", "ansinew": "cp1252", "cp1252": "cp1252", "latin2": "latin2", "latin9": "iso8859-15"}


class Project:
    """Only `files` can be read, so no name in the source leads out of its folder. `notes` say what was missing."""

    def __init__(self, files: Mapping[str, bytes | Path], main: str | None = None) -> None:
        self._files, self._encoding = files, "utf-8-sig"
        self.flags: dict[str, bool] = {}
        self._size = self._inputs = 0
        self.notes: list[str] = []
        self.main = main or self._main()
        declared = re.search(r"\[(\w+)\]\s*\{inputenc\}", uncommented(self.text(self.main)))
        self._encoding = _ENCODINGS.get(declared[1] if declared else "", self._encoding)

    def text(self, name: str) -> str:
        content = self._files[name]
        if isinstance(content, Path):
            if content.stat().st_size > MOST_TEXT:
                raise too_large(name, MOST_TEXT)
            content = content.read_bytes()
        return re.sub(r"\r+\n|\r", "\n", content.decode(self._encoding, "replace")).replace("\0", "")

    def named(self, suffix: str) -> list[str]:
        return [name for name in self._files if name.lower().endswith(suffix)]

    def find(self, written: str, suffix: str, beside: str = "") -> str | None:
        """The file that TeX would open. Its letter case may differ, as it may where the paper was written."""
        written = written.strip().strip('"')
        places = (posixpath.join(posixpath.dirname(start), written) for start in (self.main, beside or self.main))
        names = [posixpath.normpath(place + ending) for place in places for ending in (suffix, "")]
        exact = next((name for name in names if name in self._files), None)
        return exact or next((file for name in names for file in self._files if file.lower() == name.lower()), None)

    def source(self) -> tuple[str, str]:
        """The preamble and the document."""
        preamble, *document = re.split(_BEGIN, self._flattened(self.main, ()), maxsplit=1)
        if not document:
            raise IdeatraceError(f"{self.main} has no \\begin{{document}}; name the paper's main file, saved as UTF-8")
        return preamble, re.split(_END, document[0])[0]

    def styles(self, preamble: str) -> list[str]:
        """The text of the packages that came with the paper, with their switches as the preamble sets them."""
        names = [name for _, listed, _ in commands(preamble, "usepackage") for name in listed.split(",")]
        given = re.findall(r"\w+", " ".join(re.findall(r"\\(?:usepackage|documentclass)\s*\[([^\]]*)\]", preamble)))
        switches = dict(re.findall(r"\\([A-Za-z]+)(true|false)\b", preamble))

        def switched(found: re.Match[str]) -> str:
            name = found[1] or found[2]
            return f"{found[0]}\\{name}{switches[name]} " if name in switches else found[0]

        def style(file: str) -> str:
            text = _OPTION.sub(lambda option: option[0] * (option[1] in given), uncommented(self.text(file)))
            return decided(_SWITCH.sub(switched, text), self.flags)

        return [style(file) for name in dict.fromkeys(names) if (file := self.find(name, ".sty"))]

    def _flattened(self, name: str, within: tuple[str, ...]) -> str:
        text = self.text(name)
        self._size, self._inputs = self._size + len(text), self._inputs + 1
        if self._size > MOST_SOURCE:
            raise too_large("with its inputs, the paper", MOST_SOURCE)
        if self._inputs > MOST_INPUTS or len(within) > _DEEPEST:
            raise IdeatraceError(f"it passes the limit of {MOST_INPUTS:,} inputs, {_DEEPEST} deep; join its files")
        text = re.split(r"(?m)^[ \t]*\\endinput\b", decided(uncommented(text), self.flags))[0]
        if within and re.search(r"\\documentclass.*\{(?:subfiles|standalone)\}", text):
            text = re.split(_END, re.split(_BEGIN, text)[-1])[0]
        return self.with_inputs(text, (*within, name))

    def with_inputs(self, text: str, within: tuple[str, ...] = ()) -> str:
        """`within` are the files being read. While there are any, a name that holds a macro is left for later."""

        def content(command: re.Match[str]) -> str:
            written = posixpath.join(command[1] or "", command[2] or command[3] or "")
            written = written.replace("\\jobname", Path(self.main).stem)
            if within and "\\" in written:
                return command[0]
            if (found := self.find(written, ".tex", "".join(within[-1:]))) and found not in (*within, self.main):
                return self._flattened(found, within or (self.main,))
            cause = "includes itself" if found else "is no LaTeX file in the paper's folder"
            self.notes.append(f'Left out the input "{written[:100]}", which {cause}.')
            return ""

        return _INPUT.sub(content, text)

    def _main(self) -> str:
        texts = {name: uncommented(self.text(name)) for suffix in MAIN_SUFFIXES for name in self.named(suffix)}
        whole = [name for name, text in texts.items() if re.search(rf"\\document(?:class|style)|{_BEGIN}", text)]
        whole = [n for n in whole if not re.search(r"\\documentclass.*\{(?:subfiles|standalone)\}", texts[n])]
        if not whole:
            raise IdeatraceError("no .tex file in it has \\begin{document}; give a LaTeX paper, saved as UTF-8")

        def promise(name: str) -> tuple[object, ...]:
            aside = re.search("(?i)suppl|append|rebuttal|response|letter|template|sample|example", Path(name).stem)
            compiled = posixpath.splitext(name)[0] + ".bbl" in self._files
            begins, usual = bool(re.search(_BEGIN, texts[name])), Path(name).stem.lower() in ("main", "ms", "paper")
            return begins, not aside, compiled, -name.count("/"), usual, len(texts[name])

        main = max(whole, key=promise)
        if len(whole) > 1:
            self.notes.append(f"Took {main} for the main file, of {len(whole)} that could be.")
        return main
