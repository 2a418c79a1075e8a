"""A model's prose, without the citations and the names that its papers do not bear out."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ..literature.entities.keyphrases import stop_words
from .names import is_general

GAP = "[…]"
# Text, and between it the places of the papers that it cites, from 1.
Prose = list[str | tuple[int, ...]]

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bal\.)(?<!\bvs\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[A-Z]\.)\s+(?![a-z])")
_NUMBERS = r"[0-9]{1,9}(?:\s*(?:[,;–-]|,? and)\s*[0-9]{1,9})*"
_PAPER = r"(?i:\b(?:papers?|ref(?:erence)?s?\.?|sources?) #?)"
# [0, 1] is an interval.
_NUMBERED = re.compile(rf"\s*[\[【](?!0, ?\d+\])\^?{_PAPER}?({_NUMBERS})[\]】]")
_IN_WORDS = re.compile(rf"({_PAPER})({_NUMBERS})\b")
_YEAR = r"(?:19|20)\d\d[a-z]?\b"
_ASIDE = re.compile(rf"\s*(?:\([^()]*(?:(?i:\bet\.? al\b)|[^\W\d], {_YEAR})[^()]*\)|\[[^\[\]]*[^\W\d][^\[\]]*\])")
_AUTHORS = re.compile(rf"(?i)\bet\.? al\b|\band (?:colleagues|co-?workers)\b|[^\W\d] \({_YEAR}\)")
_ADDRESS = re.compile(
    r"(?i)(?:\b(?:https?://|www\.|doi:|arxiv: ?)|\b10\.\d{4,9}/|\b\d{4}\.\d{4,5}|\\cite|(?<!\w)@)\S*[\w/}]"
)
_QUOTED = re.compile(r"""["“]([^"“”]+)["”]|(?<!\w)['‘]([^'‘’]+)['’](?!\w)""")
_TOKEN = re.compile(r"[^\W_]+(?:[-/.'’](?![a-z]+\b)[^\W_]+)*\+*")
_QUANTITY = re.compile(r"[\d.,/-]+(?:[kKMBGTxX%]|[GMT]B|st|nd|rd|th|e-?\d+|m?s|h)?|\d+x\d+|[A-Za-z]|[HLl]\d|[Tt]op-\w+")
# What shows that a sentence's first word is a name.
_OF_A_NAME = re.compile(
    r"['’]s | (?:and|&) [A-Z]|, \d{4}|"
    r" (?:show(?:ed|s)|found|proposed|reported|introduced|argued|(?:is|are|serves as|will be) (?:an?|the|our) "
    r"(?:\w+ )?(?:baseline|benchmark|corpus|data ?set))"
)
# Where a word is a name even in lower case.
_CALLED = re.compile(
    r"\b((?:called|named|known as) |the (?=[\w-]+ (?:data ?set|benchmark|corpus|baseline)))([^\W\d_][\w-]*)"
)
_DESCRIBING = re.compile(r".*(?:ed|ing|est|al|ic|ive|tion)|full|whole|entire|main|first|second|held-out|target|source")


@dataclass
class ProseCheck:
    """`known` is all text whose names may be used. `papers` is how many were shown.

    `own` is the idea's text. It gives plain words, which the plan may write with capitals, but no names.
    `plain` are abbreviations that name nobody's work. `removed` counts what has been taken out.
    """

    known: str
    papers: int
    own: str = ""
    plain: Collection[str] = ()
    removed: int = field(default=0, init=False)

    def __call__(self, text: str) -> Prose:
        """A sentence that tells of another work is dropped, and any other unknown name leaves a gap."""
        self.known += "".join(f"\n{short}" for short in self._abbreviations(f"{self.own} {text}"))
        prose: Prose = []
        for sentence in _SENTENCE_END.split(" ".join(text.split())):
            if (cited := self._with_numbers(sentence)) is None:
                self.removed += 1
            else:
                prose += [" "] * bool(prose) + list(self._parts(cited))
        return prose

    def is_known(self, name: str) -> bool:
        """A plain word may differ in case, but MATH is not "math"."""
        flags = re.NOFLAG if re.search(r"\w[A-Z]", name) else re.IGNORECASE
        spelled = r"[\s-]?".join(map(re.escape, re.findall(r"\d+|[^\d\s-]+", name.removesuffix("s"))))
        return bool(re.search(rf"(?<!\w){spelled}s?(?!\w)", self.known, flags))

    def _abbreviations(self, text: str) -> Iterator[str]:
        """Those that the text defines by words that may stand themselves, as in "bridge entity gate (BEG)"."""
        for found in re.finditer(r"\(([A-Za-z]{2,12})\)", text):
            words = re.findall(r"\w+", text[: found.start()])[-len(found[1]) :]
            for long in (words[start:] for start in range(len(words) - 1)):
                spelled = "".join(word if word.isupper() else word[0] for word in long)
                name = " ".join(word for word in long if not word.islower())
                if spelled.lower() == found[1].lower() and (not name or self._may_stand(name)):
                    yield found[1]

    def _with_numbers(self, sentence: str) -> str | None:
        """With no citations but numbers in brackets; None if it tells of a work by its authors."""

        def bracketed(numbers: str) -> str:
            return f" [{', '.join(re.findall('[0-9]+', numbers))}]"

        sentence = _NUMBERED.sub(lambda found: bracketed(found[1]), sentence)
        sentence = _IN_WORDS.sub(lambda found: found[1] + bracketed(found[2]), sentence)
        sentence, asides = _ASIDE.subn("", sentence)
        self.removed += asides
        # The model is shown no authors, so it has any from memory.
        return None if _AUTHORS.search(sentence) else sentence

    def _parts(self, sentence: str) -> Iterator[str | tuple[int, ...]]:
        for place, part in enumerate(_NUMBERED.split(sentence)):
            if place % 2 == 0:
                yield self._without_names(part, opens=place == 0)
                continue
            numbers = list(dict.fromkeys(int(number) for number in re.findall(r"\d+", part)))
            shown = tuple(number for number in numbers if 1 <= number <= self.papers)
            self.removed += len(numbers) - len(shown)
            yield shown or f" {GAP}"

    def _without_names(self, text: str, opens: bool) -> str:
        def quoted(found: re.Match[str]) -> str:
            words = (found[1] or found[2]).strip(" .,")
            return found[0] if len(words.split()) < 3 or self.is_known(words) else self._gap()

        def called(found: re.Match[str]) -> str:
            word = found[2]
            is_plain = word in stop_words() or not word.islower() or _DESCRIBING.fullmatch(word)
            return found[0] if is_plain or self.is_known(word) else found[1] + self._gap()

        text = _CALLED.sub(called, _QUOTED.sub(quoted, _ADDRESS.sub(lambda _: self._gap(), text)))
        for start, end, first_is_plain in reversed(list(self._names(text, opens))):
            name = text[start:end]
            first, _, rest = name.partition(" ")
            if self._may_stand(name):
                continue
            if not first_is_plain:
                text = text[:start] + self._gap() + text[end:]
            elif rest and not self._may_stand(rest):
                text = f"{text[:start]}{first} {self._gap()}{text[end:]}"
        return text

    def _names(self, text: str, opens: bool) -> list[tuple[int, int, bool]]:
        """The runs of words that have a capital or a digit, and whether the first has its capital from its place."""
        runs: list[tuple[int, int, bool]] = []
        for token in _TOKEN.finditer(text):
            word, before = token[0], text[: token.start()]
            follows = bool(runs) and text[runs[-1][1] : token.start()] == " "
            if follows and re.fullmatch(_YEAR, word):
                runs[-1] = runs[-1][0], token.end(), runs[-1][2]
            elif (word == word.lower() and word.isalpha()) or self._is_plain(word) or not re.search("[A-Za-z]", word):
                continue
            elif follows:
                runs[-1] = runs[-1][0], token.end(), runs[-1][2]
            else:
                begins = (opens and not re.search(r"[^\W\d]", before)) or bool(re.search(r"(?:[:;]|\b\w\)) $", before))
                is_word = word.isalpha() and word.istitle() and not _OF_A_NAME.match(text, token.end())
                runs.append((*token.span(), begins and is_word))
        return runs

    def _is_plain(self, word: str) -> bool:
        is_stop_word = word.istitle() and word.lower() in stop_words()
        return is_stop_word or is_general(word, self.plain) or bool(_QUANTITY.fullmatch(word))

    def _may_stand(self, name: str) -> bool:
        parts = name.split("/")
        in_lower_case = name.istitle() and re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", self.own)
        return bool(in_lower_case) or self.is_known(name) or all(self._is_plain(p) or self.is_known(p) for p in parts)

    def _gap(self) -> str:
        self.removed += 1
        return GAP
