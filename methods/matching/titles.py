"""When two titles are one title."""

import re
import string
import unicodedata
from enum import IntEnum
from functools import cache

from rapidfuzz.distance import OSA

from ..same_work import TELLING_WORDS

# A plus sign is all that tells PointNet++ from PointNet.
_ASCII = str.maketrans({mark: " " for mark in string.punctuation if mark != "+"})
_TEX = re.compile(
    r"\\(?:emph|text(?:it|bf|sc|tt|rm|sf)?|math[a-z]+|mbox|em|it|bf|sc|tt|rm)\b|\\[cvuHkrdb](?: |(?=\{))"
    r"|\\['`^\"~=.-]|[{}]|</?(?:i|b|em|sub|sup|scp)>|\\(?=(?:ss|aa|ae|oe|[ijloLO])\b)"
)
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "\xad": ""}
_SUBTITLE = re.compile(r"[:：]|[?!.] |\s[-‐-―−]+\s|—|---| \((?=[^()]*\)\W*$)")
_PART = re.compile(r"\b(?:part|vol|volume) (?:\d+|[ivx]+|[a-d]|one|two|three)\b")
_NUMBERED = re.compile(r"(?i)\s*(?:\d\d?|[ivx]+)(?:[.:)]?\s*$|[.:)]\s| [-–—] )")
_NOTICE = re.compile(r"^(?:an? )?(?:errat|corrigend|correction|retraction|comment|reply|response|rejoinder)\w*(?: |$)")
_TYPO_LETTERS = 5


class Likeness(IntEnum):
    NONE = 0
    SUBTITLE_ADDED = 1
    SUBTITLE_DROPPED = 2
    ONE_LETTER = 3
    SAME = 4


def folded(text: str) -> str:
    """Words in lower case, without accents, punctuation or TeX. A Greek letter is its name, as TeX spells it."""
    if "\\" in text or "{" in text or "<" in text:
        text = _TEX.sub("", text)
    if not text.isascii():
        text = "".join(map(_plain, unicodedata.normalize("NFKD", text).casefold()))
    return " ".join(text.lower().replace("&amp;", "&").replace("&", " and ").translate(_ASCII).split())


def spelled(title: str) -> str:
    """`folded`, without a leading article, and with British and American spelling made alike."""
    words = folded(title).replace("z", "s").replace("our", "or").replace(" versus ", " vs ")
    return words.partition(" ")[2] if words.startswith(("a ", "an ", "the ")) else words


def key(words: str) -> str:
    """Without spaces, since "pre-training" is "pretraining"."""
    return words.replace(" ", "")


def main_titles(title: str) -> list[str]:
    """The keys of what is left when a subtitle is dropped. "Part II" and "Erratum" are no subtitles."""
    mains = []
    for mark in _SUBTITLE.finditer(title[:1000]):
        rest = folded(title[mark.end() : 1000])
        if not (_PART.search(rest) or _NOTICE.match(rest) or _NUMBERED.match(title, mark.end())):
            mains.append(key(spelled(title[: mark.start()])))
    # A first word that is an article is no main title, and blocking relies on a main title being the start.
    return [main for main in mains if main and key(spelled(title)).startswith(main)]


def likeness(cited: str, indexed: str) -> Likeness:
    ours, theirs = spelled(cited), spelled(indexed)
    if not (ours and theirs):
        return Likeness.NONE
    if key(ours) == key(theirs):
        return Likeness.SAME
    if _one_letter_apart(ours.split(), theirs.split()):
        return Likeness.ONE_LETTER
    if key(ours) in main_titles(indexed):
        return Likeness.SUBTITLE_DROPPED
    return Likeness.SUBTITLE_ADDED if key(theirs) in main_titles(cited) else Likeness.NONE


def is_telling(title: str) -> bool:
    return len(folded(title).split()) >= TELLING_WORDS


def _one_letter_apart(ours: list[str], theirs: list[str]) -> bool:
    """A slip or a plural in one long word. A first letter makes another word, as in "asynchronous"."""
    if len(ours) != len(theirs) or len(ours) < 2:
        return False
    match [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]:
        case [(one, other)]:
            words = all(word.isalpha() and word.strip("ivx") for word in (one, other))
            long = max(len(one), len(other)) >= _TYPO_LETTERS
            return words and long and one[0] == other[0] and OSA.distance(one, other) == 1
    return False


@cache
def _plain(letter: str) -> str:
    if letter.isascii() or letter in _LETTERS:
        return _LETTERS.get(letter, letter)
    if unicodedata.combining(letter):
        return ""
    if (name := unicodedata.name(letter, "")).startswith("GREEK SMALL LETTER"):
        return name.split()[-1].replace("LAMDA", "LAMBDA")
    return letter if letter.isalnum() else " "
