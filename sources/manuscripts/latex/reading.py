"""A paper's source as TeX reads it: in order, with inputs in place, and without definitions or hidden text."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from ....studies.errors import IdeatraceError
from .conditions import PRIMITIVES, TESTS, Truth, number, primitive
from .macros import DEFINITION, MOST_USES, Macro, definition, too_many
from .project import BEGIN, END, Project
from .revisions import NAMES, revision
from .settings import Settings
from .stream import Stream, joined

MOST_COPIED = 2 * 10**10
_MARK = re.compile(r"\\([A-Za-z@]+)|\\.|\$\$?|\n[ \t]*\n", re.S)
_FORMULA = r"\s*\{(?:equation|align|alignat|gather|eqnarray|multline|displaymath|math)\*?\}"
_INPUT = re.compile(r"(?:sub)?(?:import|inputfrom|includefrom)|input|include|subfile|loadglsentries")
_NEW = re.compile(r"(new|provide)(toggle|bool|boolean|counter)")
_SET = re.compile(r"(toggle|bool)(true|false)|set(toggle|bool|boolean)")
_KINDS = {"toggle": "toggle:", "bool": "if", "boolean": "if", "counter": "counter:"}
_ACTING = re.compile(
    rf"(?!iff$)if.*|.+(?:true|false)|else|fi|IfFileExists|(?:set|addto|(?:ref)?step)counter|[gex]?def|let|undef"
    rf"|(?:(?:re)?new|provide)command|(?:in|ex)clude(?:comment|version)|{_NEW.pattern}|{_SET.pattern}|{_INPUT.pattern}"
)
_OURS_WITH_AT = re.compile(r"if.*|.+(?:true|false)|@(?:ifundefined|if[a-z]+loaded|empty|undefined|gobble|firstofone)")
# While a branch is passed over, a conditional that is only being defined does not open.
_PASSING = re.compile(
    r"\\let\s*\\[A-Za-z@]+\s*=?\s*\\if[a-z]+|\{\\(?:if[A-Za-z@]*|fi)\}|\\(?:newif|[gex]?def)\s*\\if[A-Za-z@]+"
    r"|\\([A-Za-z@]+)|\\.",
    re.S,
)
_BEFORE_ELSE = r"\s*\{(?:[^{}]|\{[^{}]*\})*\}\s*\\(?:else|fi)(?![A-Za-z@])"


@dataclass(frozen=True)
class Source:
    """`macros` are still to be expanded. `undecided` are the document's conditions of which all branches were read."""

    preamble: str
    document: str
    macros: dict[str, Macro]
    undecided: list[str]


def read_source(project: Project, is_replaceable: Callable[[str], bool]) -> Source:
    """Only a command that `is_replaceable` gives way to the paper's own definition of it."""
    reader = _Reader(project, is_replaceable)
    preamble, *rest = re.split(BEGIN, reader.file(project.main), maxsplit=1)
    if not rest:
        raise IdeatraceError(f"{project.main} has no \\begin{{document}}; name the paper's main file, saved as UTF-8")
    document = re.split(END, rest[0])[0]
    macros, used = dict(reader.settings.macros), set(re.findall(r"\\([A-Za-z@]+)", document))
    # What is left of these was used before its definition, as in a title, or stands in the bibliography.
    for name in [name for name in macros if reader.acts(name)]:
        with suppress(IdeatraceError):
            body, undecided = reader.aside(macros[name].body)
            macros[name] = replace(macros[name], body=body)
            if name in used and is_replaceable(name) and "@" not in body:
                reader.undecided += undecided
    return Source(preamble, document, macros, list(dict.fromkeys(reader.undecided)))


class _Reader:
    """Expands only the macros that test, set or hide something, since only for those does the order matter."""

    def __init__(self, project: Project, is_replaceable: Callable[[str], bool]) -> None:
        self._project, self._is_replaceable = project, is_replaceable
        self.settings = Settings()
        self.undecided: list[str] = []
        # For each open conditional its test, if that could not be decided.
        self._open: list[str | None] = []
        self._files: list[str] = []
        self._renewed: set[str] = set()
        self._acting: dict[str, bool] = {}
        # Each environment that may hide its content: its code, and whether that must ask for the content.
        self._environments: dict[str, tuple[str, bool]] = {}
        self._options: dict[str, list[str]] = {}
        self._declared: dict[str, str] = {}
        self._in_document = self._is_aside = self._ended = False
        self._uses = self._copied = 0

    def file(self, name: str) -> str:
        text = self._project.source(name, len(self._files))
        self._files.append(name)
        self._renewed.update(re.findall(r"\\renewcommand\*?\s*\{?\s*\\([A-Za-z]+)", text))
        self._acting.clear()
        depth = len(self._open)
        try:
            return self._read(text)
        finally:
            self._files.pop()
            del self._open[depth:]

    def aside(self, text: str) -> tuple[str, list[str]]:
        """What the text would give here, and the conditions that it leaves undecided. Nothing changes."""
        before = self.settings, self.undecided, self._open, self._is_aside, self._ended
        self.settings, self.undecided, self._open = self.settings.copy(), [], []
        self._is_aside, self._ended = True, False
        try:
            return self._read(text), self.undecided
        finally:
            self.settings, self.undecided, self._open, self._is_aside, self._ended = before

    def acts(self, name: str) -> bool:
        """Whether the macro, or one that it uses, tests, sets or hides something, or may change its meaning."""
        if name not in self._acting:
            settings, seen, waiting, found = self.settings, {name}, [name], False
            while waiting and not found:
                macro = settings.macros.get(used := waiting.pop())
                found = used in settings.doubts
                if macro:
                    hides = (macro.arguments and "#" not in macro.body) or revision(used, settings)
                    found = found or bool(hides) or (self._in_document and used in self._renewed)
                    waiting += (new := set(re.findall(r"\\([A-Za-z@]+)", macro.body)) - seen)
                    seen |= new
                else:
                    found = found or used in TESTS or used in NAMES or used in settings.values
                    found = found or bool(_ACTING.fullmatch(used))
            self._acting[name] = found
        return self._acting[name]

    def _read(self, text: str) -> str:
        stream, kept = Stream(text), [""]

        def keep(part: str) -> None:
            if part:
                kept[-1:] = (
                    [joined(kept[-1], part)] if len(kept[-1]) < 200 else [kept[-1][:-40], joined(kept[-1][-40:], part)]
                )

        while not self._ended and (mark := _MARK.search(stream.text, stream.at)):
            keep(stream.text[stream.at : mark.start()])
            stream.at, before = mark.end(), stream.copied
            if mark[1] == "endinput" and not any(self._open):
                return "".join(kept)
            if mark[1]:
                written = self._command(mark, stream)
            else:
                written, now = None, self.settings.in_maths
                after = {"$": not now, "$$": not now, "\\(": True, "\\[": True, "\\)": False, "\\]": False}
                self.settings.in_maths = after.get(mark[0], now and mark[0][0] != "\n")
            keep(mark[0] if written is None else written)
            self._uses, self._copied = self._uses + (stream.copied > before), self._copied + stream.copied - before
            if self._uses > MOST_USES or self._copied > MOST_COPIED:
                raise too_many()
        keep("" if self._ended else stream.text[stream.at :])
        return "".join(kept)

    def _command(self, mark: re.Match[str], stream: Stream) -> str | None:
        """What stands for the command and for all that it reads; None if the command stays as it is."""
        name, settings = mark[1], self.settings
        if found := DEFINITION.match(stream.text, mark.start()):
            self._define(found, stream)
            return stream.text[mark.start() : stream.at] if self._is_aside else ""
        if (macro := revision(name, settings)) and stream.sees(r"\*?\s*(?:\[[^\]]*\]\s*){0,2}\{"):
            stream.call(name, macro)
            return ""
        if (macro := settings.macros.get(name)) and name not in TESTS and self._is_replaceable(name):
            with_at = re.findall(r"\\([A-Za-z]*@[A-Za-z@]*)", macro.body)
            if not all(map(_OURS_WITH_AT.fullmatch, with_at)):
                # A paper may come with its own copy of the package that defines \newtoggle.
                return "" if (_NEW.fullmatch(name) or _SET.fullmatch(name)) and self._set(name, stream) else None
            if not self.acts(name):
                return None
            self._doubt(settings.doubts.get(name))
            stream.call(name, macro)
            return ""
        if _INPUT.fullmatch(name):
            return self._input(name, stream)
        if name in ("begin", "end"):
            return self._environment(mark, stream)
        if name in ("usepackage", "RequirePackage", "documentclass"):
            self._load(name, Stream(stream.text[stream.at : stream.at + 4000]))
            return None
        done = self._branch(name, stream) or self._set(name, stream) or self._configure(name, stream)
        return "" if done else None

    def _define(self, found: re.Match[str], stream: Stream) -> None:
        name, macro, stream.at = definition(found, self.settings.macros)
        settings = self.settings
        if self._is_aside:
            # Read again with its arguments, it would define something else.
            settings.doubts |= {name: f"\\{name}"} if name else {}
        elif not name:
            if macro and re.search(r"\\comment(?![A-Za-z])", macro.body):
                self._environments[found["environment"]] = macro.body, False
        elif found["kind"] == "let" and macro and macro.body[:3] == "\\if" and macro.body[1:] in settings.values:
            settings.macros.pop(name, None)
            self._assign(name, settings.value(macro.body[1:]))
        else:
            if macro and found["kind"] == "let" and not macro.arguments:
                macro = revision(macro.body[1:], settings) or macro
            if macro and found["kind"] in ("edef", "xdef"):
                macro = replace(macro, body=settings.text(macro.body) or macro.body)
            if macro:
                settings.macros[name] = macro
            settings.complex.add(name)
            self._changed(name)

    def _assign(self, name: str, value: int | None) -> None:
        if name not in self.settings.values or name in self.settings.doubts or any(self._open):
            self._changed(name)
        self.settings.values[name] = value

    def _changed(self, name: str) -> None:
        self._acting.clear()
        self.settings.doubts.pop(name, None)
        if test := next(filter(None, self._open), None):
            self.settings.doubts[name] = test

    def _doubt(self, test: str | None) -> None:
        if test and (self._in_document or self._is_aside):
            self.undecided.append(test)

    def _branch(self, name: str, stream: Stream) -> bool:
        if name == "expandafter" and (
            found := stream.take(r"\s*(\\[A-Za-z@]+)\s*\\csname\s*([^\n]{0,200}?)\\endcsname")
        ):
            built = self.settings.text(found[2]) or ""
            if not re.fullmatch("[A-Za-z@]+", built):
                stream.at = found.start()
                return False
            # \csname makes \relax of a name that is undefined.
            is_new = found[1] == "\\ifx" and self.settings.is_defined(built) is False
            stream.push(f"{found[1]}\\{'relax' if is_new else built}")
        elif name in ("else", "or", "fi"):
            if not self._open:
                return False
            if name == "fi" or not self._open[-1]:
                self._open.pop()
                self._pass(stream, *["fi"] * (name != "fi"))
            else:
                stream.push(" ")
        elif name in TESTS or name == "IfFileExists":
            self._choose(name, stream)
        elif name == "unless" and (found := stream.take(r"\s*\\(if[A-Za-z@]*)")):
            self._test(found[1], stream, negated=True)
        elif self._opens(name, stream):
            self._test(name, stream)
        else:
            if name.startswith(("if", "If")) and name != "iff" and stream.sees(r"\s*\{"):
                self._doubt(f"\\{name}")
            return False
        return True

    def _opens(self, name: str, stream: Stream) -> bool:
        """Whether it ends with \\fi. An unknown one that takes braces does not."""
        if not name.startswith("if") or name in TESTS or name in self.settings.macros:
            return False
        if name in PRIMITIVES or name in self.settings.values:
            return True
        return name != "iff" and (not stream.sees(r"\{") or stream.sees(_BEFORE_ELSE))

    def _choose(self, name: str, stream: Stream) -> None:
        def exists(_: Settings, file: str) -> Truth:
            return bool(self._project.find(file, ".tex")) or (False if file.endswith(".tex") else None)

        count, test = TESTS.get(name) or (1, exists)
        given = [stream.argument() for _ in range(count)]
        value, (then, otherwise) = test(self.settings, *given), (stream.argument(), stream.argument())
        if value is None:
            self._open.append(shown := _shown(f"\\{name}{{{'}{'.join(given)}}}"))
            self._doubt(shown)
            stream.push(joined(then, f"\\else{{}}{otherwise}\\fi{{}}" if otherwise else "\\fi{}"))
        else:
            stream.push(then if value else otherwise)

    def _test(self, name: str, stream: Stream, negated: bool = False) -> None:
        text, start = stream.text, stream.at
        if name == "ifcase":
            passed = number(stream, self.settings)
        else:
            value = primitive(name, stream, self.settings)
            passed = None if value is None else int(value == negated)
        if passed is None:
            shown = _shown(f"\\{name}{text[start : stream.at] if text is stream.text else ''}")
            self._doubt(shown)
            start = stream.at
            self._open += [shown] if self._pass(stream, "fi") else []
            stream.at = start
            return
        end = "or"
        while passed and end == "or":
            passed, end = passed - 1, self._pass(stream, "else", "fi", *["or"] * (name == "ifcase"))
        self._open += [None] if end in ("or", "else") else []

    def _pass(self, stream: Stream, *ends: str) -> str | None:
        """Goes past the first of `ends` that belongs to this conditional, and gives its name."""
        depth = 0
        for mark in _PASSING.finditer(stream.text, stream.at) if ends else ():
            name, stream.at = mark[1] or "", mark.end()
            if not depth and name in ends:
                return name
            depth += self._opens(name, stream) - (name == "fi")
        stream.at = len(stream.text) if ends else stream.at
        return None

    def _set(self, name: str, stream: Stream) -> bool:
        settings = self.settings
        if name in ("newif", "newcount") and (found := stream.take(r"\s*\\([A-Za-z@]+)")):
            self._assign(found[1], 0)
        elif name in ("chardef", "mathchardef") and (found := stream.take(r"\s*\\([A-Za-z@]+)\s*=?")):
            self._assign(found[1], number(stream, settings))
        elif name in settings.values and stream.take(r"\s*=|(?=\s*\d)"):
            self._assign(name, number(stream, settings))
        elif name == "advance" and (found := stream.take(r"\s*\\([A-Za-z@]+)\s*(?:by)?")):
            self._add(found[1], number(stream, settings))
        elif found := _NEW.fullmatch(name):
            key = _KINDS[found[2]] + stream.argument().strip()
            if found[1] == "new" or key not in settings.values:
                self._assign(key, 0)
            stream.take(r"(?:\[\w+\])?")
        elif found := _SET.fullmatch(name):
            key = _KINDS[found[1] or found[3]] + stream.argument().strip()
            written = found[2] or settings.text(stream.argument()) or ""
            self._assign(key, {"true": True, "false": False}.get(written.strip().lower()))
        elif re.fullmatch("(?:set|addto|(?:ref)?step)counter", name):
            key = f"counter:{stream.argument().strip()}"
            amount = 1 if "step" in name else number(Stream(stream.argument()), settings)
            # LaTeX steps its own counters, such as `page`, where we cannot see it.
            if key in settings.values:
                (self._assign if name == "setcounter" else self._add)(key, amount)
        elif found := re.fullmatch("(.+)(true|false)", name):
            self._assign(f"if{found[1]}", found[2] == "true")
        elif name == "undef":
            settings.macros[gone := stream.argument().strip()[1:]] = Macro("\\undefined")
            self._changed(gone)
        else:
            return False
        return True

    def _add(self, name: str, amount: int | None) -> None:
        value = self.settings.value(name)
        self._assign(name, None if value is None or amount is None else value + amount)

    def _configure(self, name: str, stream: Stream) -> bool:
        """The options of packages, and the environments that hide their content."""
        if self._is_aside:
            return False
        if found := re.fullmatch("(in|ex)clude(?:comment|version)", name):
            self._environments[stream.argument().strip()] = "\\BODY" * (found[1] == "in"), True
        elif name in ("NewEnviron", "RenewEnviron"):
            environment, _ = stream.argument().strip(), stream.options()
            self._environments[environment] = stream.argument(), True
        elif name == "PassOptionsToPackage":
            given = _listed(stream.argument())
            self._options.setdefault(stream.argument().strip(), []).extend(given)
        elif name == "DeclareOption":
            option = "*" if stream.take(r"\*") else stream.argument().strip()
            self._declared[option] = stream.argument()
        elif name == "ExecuteOptions":
            stream.push(" ".join(self._declared.get(option, "") for option in _listed(stream.argument())))
        elif name == "ProcessOptions":
            stream.push(self._chosen(posixpath.splitext(posixpath.basename(self._files[-1]))[0]))
        else:
            return False
        return True

    def _chosen(self, package: str) -> str:
        """The code of the options that the package or the class was given."""
        given, declared = {*self._options.get(package, ()), *self._options.get("", ())}, self._declared
        self._declared = {}
        return " ".join(code for option, code in declared.items() if option in given)

    def _load(self, command: str, stream: Stream) -> None:
        """A package that came with the paper gives its definitions and settings, and no text."""
        given = _listed(",".join(stream.options()))
        for written in () if self._is_aside else _listed(stream.group() or ""):
            package = posixpath.basename(written)
            self._options.setdefault("" if command == "documentclass" else package, []).extend(given)
            is_new = package not in self.settings.packages
            self.settings.packages.add(package)
            if is_new and command != "documentclass" and (file := self._project.find(written, ".sty")):
                outer, self._declared = self._declared, {}
                with suppress(IdeatraceError):
                    self.file(file)
                    self._read(self._chosen(package))
                self._declared, self.settings.in_maths = outer, False

    def _in_package(self) -> bool:
        return any(file.lower().endswith(".sty") for file in self._files)

    def _environment(self, mark: re.Match[str], stream: Stream) -> str | None:
        begins = mark[1] == "begin"
        if stream.sees(_FORMULA):
            self.settings.in_maths = begins
        elif self._is_aside or self._in_package():
            return None
        elif found := stream.take(r"\s*\{document\}"):
            if not begins and any(self._open):
                return ""
            self._in_document, self._ended, self.settings.in_maths = True, not begins, False
            self._acting.clear()
            return mark[0] + found[0]
        elif begins and (found := re.compile(r"\s*\{([^{}]*)\}").match(stream.text, stream.at)):
            code, asks = self._environments.get(found[1], ("", False))
            code, undecided = self.aside(code) if code else ("", [])
            self.undecided += undecided
            if "\\BODY" not in code if asks else "\\comment" in code and not undecided:
                stream.take(rf"(?s).*?(?:\\end\s*\{{{re.escape(found[1])}\}}|\Z)")
                return ""
        return None

    def _input(self, command: str, stream: Stream) -> str | None:
        if self._is_aside:
            return None
        start, _ = stream.at, stream.options()
        folder = stream.group() or "" if re.search("import|from", command) else ""
        if (name := stream.group()) is None and (bare := stream.take(r"\s*([\w./-]+)")):
            name = bare[1]
        if name is None:
            stream.at = start
            return None
        project = self._project
        written = posixpath.join(folder, name).replace("\\jobname", project.stem)
        written = self.settings.text(written) or written
        found = project.find(written, ".tex", self._files[-1])
        if found and found not in self._files:
            return self.file(found)
        if not self._in_package():
            cause = "includes itself" if found else "is no LaTeX file in the paper's folder"
            project.notes.append(f'Left out the input "{written[:100]}", which {cause}.')
        return ""


def _listed(text: str) -> list[str]:
    return [name for part in text.split(",") if (name := part.strip())]


def _shown(test: str) -> str:
    return " ".join(test.split())[:60]
