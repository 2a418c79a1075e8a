"""What a model writes beside its answer: its thinking, an echoed template, or a draft that it then takes back."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from .json_members import Broken, Members

_TAG = r"(?:(?:seed:)?think|thinking|thoughts?|reasoning|scratchpad)"
THOUGHT_OPENS = rf"(?:<{_TAG}>|\[think\]|◁think▷|<\|channel\|>analysis<\|message\|>)"
THOUGHT_CLOSES = rf"(?:</{_TAG}>|\[/{_TAG}\]|◁/think▷|<\|channel\|>final<\|message\|>)"
# A chat template may have opened the block in the prompt, so that the reply only closes it.
THOUGHT = re.compile(
    rf"\s*{THOUGHT_OPENS}.*?(?:{THOUGHT_CLOSES}|\Z)|\s*\[{_TAG}\].*?{THOUGHT_CLOSES}|(?:(?!<think>).)*?</think>",
    re.IGNORECASE | re.DOTALL,
)
_NAMES = {"title", "motivation", "core idea", "approach", "validation", "gap", "claim", "method", "rationale"}
_NAMES |= {"entity", "query", "the problem and why it matters", "the central contribution", "the open problem"}
_NAMES |= {"how to carry it out", "how to evaluate it", "what it would show"}
# Words that ask for a value, and the others that may stand beside them.
_CUES = re.compile(r"string|str|placeholder|todo|tbd|insert|write|fill|describe|description|here|your|sentences?")
_FORM_WORDS = re.compile(
    rf"{_CUES.pattern}|{'|'.join(' '.join(sorted(_NAMES)).split())}|an?|of|for|its|in|goes|short|brief|concise|one"
    r"|text|value|plan|reason|reasoning|explanation|justification|research|paper|work|name"
)
_MOST_WORDS = 7
_BRACKETED = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|\{+[^{}]*\}+")
_UNQUOTED_BLANK = re.compile(r"(?:[<…]|\.\.\.)|(?<=\bstr)|(?<=\bstring)|(?<=\bint)|(?<=\binteger)|(?<=\bnumber)")
_ANSWER = r"(?:answer|idea|ideas|version|verdict|json|response|output|list|cards|references|score|rating|one)"
_LATER = r"(?:final|revised|corrected|improved|better)"
_ANNOUNCED = re.compile(
    rf"(?:\b{_LATER}(?: {_ANSWER}){{1,2}}(?: is)?|(?:^|[.!?}}] )[#*_ ]{{0,8}}{_LATER})[*_]{{0,3}}:"
    rf"|^[#* ]{{1,8}}{_LATER}(?: {_ANSWER}){{0,2}}[* \r]{{0,8}}$|^{_LATER} {_ANSWER}\r?$",
    re.IGNORECASE | re.MULTILINE,
)
_TAKEN_BACK = re.compile(
    r"\bon (?:reflection|second thought)|\bscratch that|\bI (?:withdraw|retract)\b"
    r"|\b(?:no|wait|actually|hmm),? (?:that|this)(?:'s| is| was) (?:wrong|not|too)\b"
    r"|\b(?:let me|let's|I will|I'll|I should|I need to) (?:revise|redo|rethink|reconsider|start over|try again)"
    r"|\b(?:let me|let's|now I will|now I'll) (?:refine|improve|think of (?:something|another|a (?:different|better)))"
    r"|\bI(?: cannot| can't| won't|(?: am|'m) unable to) (?:help|assist|comply|propose|provide an? (?:idea|answer))"
    r'|\{\s{0,8}"(?:error|refusal|(?:final_?)?(?:answer|idea))"\s{0,8}:'
    r"|\b(?:ignore|disregard|discard) (?:that|the above|the draft)[.,;:]",
    re.IGNORECASE,
)
_CALLED_DRAFT = re.compile(
    r"(?:\A|[\n.])(?:(?!final)[^\n.]){0,80}?\b(?:draft|first (?:try|attempt|thought|pass)|example|template)\b"
    r"(?:(?!final)[^\n.]){0,40}\s{0,8}(?:```\w{0,8}\s{0,8})?\Z",
    re.IGNORECASE,
)
_DRAFT_LABEL = re.compile(
    r"^[#*_ ]{0,8}(?:(?:first|rough|initial) )?(?:draft|example|template)(?: \d)?[*_:]{0,6}"
    r"\s{0,8}(?:```\w{0,8}\s{0,8})?\Z",
    re.IGNORECASE | re.MULTILINE,
)
_DRAFT_KEY = re.compile(r"(?!.*final).*(?:draft|example|template)")
# How far back the words that lead up to an object are read.
_LEAD = 160


def is_placeholder(value: Any) -> bool:
    """Such as "...", "string", "<core idea>" or "your title here"."""
    if isinstance(value, list):
        return bool(value) and all(
            isinstance(item, str) and is_placeholder(item.rstrip("0123456789")) for item in value
        )
    if isinstance(value, Members):
        # A field of a JSON schema.
        return "type" in dict(value.pairs)
    if not isinstance(value, str) or len(value) > 200:
        return False
    if not (words := re.findall(r"[^\W_]+", value.lower())):
        return any(dots in value for dots in ("..", "…", "__"))
    if len(words) > _MOST_WORDS or not all(map(_FORM_WORDS.fullmatch, words)):
        return False
    is_name = value.strip().lower().replace("_", " ") in _NAMES
    return is_name or bool(_BRACKETED.fullmatch(value)) or any(map(_CUES.fullmatch, words))


def is_unfilled(text: str) -> bool:
    """A placeholder that cannot be a terse answer."""
    return text.lower() == "string" or bool(_BRACKETED.fullmatch(text) and is_placeholder(text))


def is_template(values: Sequence[Any]) -> bool:
    """Whether most of a form's texts only stand in for an answer."""
    blanks = sum(
        is_placeholder(value) or bool(isinstance(value, str) and _BRACKETED.fullmatch(value)) for value in values
    )
    return 2 * blanks > len(values)


def is_broken_template(text: str, broken: Broken) -> bool:
    """A template need not be JSON, as in `{"novelty": <1-5>}`."""
    if broken.cut:
        return False
    return is_template(broken.texts) if broken.texts else bool(_UNQUOTED_BLANK.match(text, broken.end))


def called_draft(text: str, start: int) -> bool:
    """Whether the words that lead up to `start` call what follows a draft or an example."""
    return bool(_CALLED_DRAFT.search(text[max(start - _LEAD, 0) : start]))


def taken_back(text: str, start: int, end: int) -> bool:
    """Whether the object at this span is labelled a draft, or the words after it withdraw it."""
    return bool(_DRAFT_LABEL.search(text, max(start - _LEAD, 0), start) or _TAKEN_BACK.search(text, end))


def announcements(text: str, start: int, end: int | None = None) -> Iterator[int]:
    """The end of each "Final answer:" or the like, which puts what follows in the place of what came before."""
    return (found.end() for found in _ANNOUNCED.finditer(text, start, len(text) if end is None else end))


def parts_of(value: Any) -> list[Any]:
    """What an array holds, or an object under any key but that of a draft."""
    if isinstance(value, Members):
        return [inner for name, inner in value.pairs if not _DRAFT_KEY.match(name or "")]
    return value if isinstance(value, list) else []
