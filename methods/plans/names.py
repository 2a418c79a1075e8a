"""The names of methods and of data sets that a paper's title and abstract give, found by the words around them."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.resources import files

from ..literature.entities.keyphrases import stop_words

_WORD = r"(?:[A-Z]|[a-z]+[A-Z\d]|\d+[A-Z][A-Za-z])[A-Za-z\d]*(?:[-/.'’][A-Z\d][A-Za-z\d]*)*\+*(?![\w-])"
_NAME = rf"(?<![\w.-]){_WORD}(?: (?:{_WORD}|v?\d[\d.]*\d(?![\w%])))*"
_LIST = rf"{_NAME}(?:(?:, |,? and |,? or )(?:the )?{_NAME})*"
_DATA = r"(?i:data ?sets?|benchmarks?|corpus|corpora|treebanks?|test sets?)\b"
_BEFORE_ITS_KIND = re.compile(rf"({_LIST})\)?((?: [a-z-]+){{0,2}}) ({_DATA})")
_FOR_EXAMPLE = r"(?:such as|including|namely|like|called|named|i\.e\.|e\.g\.)"
_AFTER_ITS_KIND = re.compile(rf"(?:{_DATA}|\btasks\b)(?:[,:]? \(?{_FOR_EXAMPLE},? |[:,] | \()({_LIST})")
_TESTED_ON = re.compile(
    r"(?i:\b(?:experiments?|evaluat\w+|results|accuracy|scores?|performances?|BLEU|F1|state.of.the.art))"
    rf"(?: (?!based|built|rel[iy]|depend|focus)[\w%.-]+){{0,3}}? on (?:both )?(?:the )?({_LIST})"
)
_INTRODUCED = re.compile(rf"\b(?:[Ww]e (?:\w+ )?(?:propose|present|introduce|call)|called|named|dubbed) ({_NAME})")
_PROPOSES = re.compile(r"(?i)\b(?:we|this (?:paper|work)) (?:\w+ )?(?:propose|present|introduce|develop|demonstrate)")
_NOT_A_METHOD = re.compile(rf"(?i)\b(?:survey|review|overview|tutorial|position paper)\b|{_DATA}")


@cache
def general_terms() -> frozenset[str]:
    """Measures, tools, languages and the like: they have capitals, but name no paper's work."""
    return frozenset(files(str(__package__)).joinpath("general_terms.txt").read_text(encoding="utf-8").split())


def is_general(word: str, others: Collection[str] = ()) -> bool:
    """Also a plural of one, and a pair such as English-German."""

    def is_listed(one: str) -> bool:
        return any(form in general_terms() or form in others for form in (one, one.removesuffix("s")))

    return is_listed(word) or all(map(is_listed, re.split(r"[-/–]", word)))


def abbreviations(texts: Iterable[str]) -> set[str]:
    """Those that stand for plain words, as in "question answering (QA)". A name's long form has capitals."""
    found = (pair for text in texts for pair in re.findall(r"(?<= )((?:[a-z]+[ -]){2,5})\(([A-Z]{2,5})s?\)", text))
    return {
        short
        for words, short in found
        if "".join(word[0] for word in re.findall("[a-z]+", words)).endswith(short.lower())
    }


def has_method(title: str) -> bool:
    """Whether a paper may serve as a baseline, as a survey and a data set do not."""
    return not _NOT_A_METHOD.search(title)


def contribution(abstract: str) -> str:
    """The sentence in which a paper says what it proposes, or else its first."""
    sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", abstract)
    return next((one for one in sentences if _PROPOSES.search(one)), sentences[0])


def method_name(title: str, abstract: str) -> str | None:
    """What a paper calls its own method."""
    names = (*_title_name(title), *_INTRODUCED.findall(abstract))
    return next((name for name in names if _is_coined(name) and not is_general(name)), None)


def data_sets(title: str, abstract: str, plain: Collection[str] = ()) -> list[str]:
    """`plain` are abbreviations that name none."""
    names = _title_name(title) if re.search(_DATA, title) else []
    for listed, between, kind in _BEFORE_ITS_KIND.findall(abstract):
        if not stop_words() & set(between.split()):
            *others, last = re.findall(_NAME, listed)
            # The Penn Treebank is not "Penn".
            names += [*others, f"{last} {kind}" if kind.istitle() and f"{last} {kind}" in abstract else last]
    for listed in (*_AFTER_ITS_KIND.findall(abstract), *_TESTED_ON.findall(abstract)):
        names += filter(_is_coined, re.findall(_NAME, listed))
    return list(dict.fromkeys(_trimmed(names, abstract, plain)))


def _trimmed(names: Iterable[str], abstract: str, plain: Collection[str]) -> Iterator[str]:
    for name in names:
        words = name.split()
        # A sentence's first word has a capital anyway.
        opens = not _is_coined(words[0]) and re.search(rf"(?:^|[.!?] ){re.escape(name)}", abstract)
        words = words[bool(opens) or words[0] in ("The", "This") :]
        while words and is_general(words[-1], plain):
            words.pop()
        is_word = len(words) == 1 and words[0].istitle() and words[0].lower() in abstract
        is_word |= bool(re.fullmatch(_DATA, " ".join(words)))
        if words and not is_word and not words[0][0].isdigit() and len(" ".join(words)) > 2:
            yield " ".join(words)


def _title_name(title: str) -> list[str]:
    name, colon, _ = title.partition(": ")
    return [name] if colon and len(name.split()) <= 2 and re.fullmatch(_NAME, name) else []


def _is_coined(name: str) -> bool:
    """With a digit or a capital inside a word, which no plain word has."""
    return bool(re.search(r"[A-Za-z][A-Z\d]|[A-Za-z][- ]\d", name))
