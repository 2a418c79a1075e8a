"""Where a sentence ends."""

import re

_CLOSERS = "\"')]”’」』）"
_ABBREVIATION = re.compile(r"al|approx|ca|cf|dr|eqs?|figs?|incl|mrs?|prof|resp|sec|viz|vs")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]|[A-Z]")
_ITEM_NUMBER = re.compile(r"(?:^|[.!?:;,]\s+(?:and\s+)?)\d{1,2}$")


def could_end_sentence(text: str) -> bool:
    """Whether the text closes as a sentence does, rather than with an abbreviation, an initial or an item's number."""
    text = text.strip().rstrip(_CLOSERS)
    if not text.endswith((".", "!", "?", "。", "！", "？")) or not any(map(str.isalpha, text)):
        return False
    if not text.endswith("."):
        return True
    body = text[:-1]
    word = re.split(r"[\s(\[\"“]", body)[-1]
    if word.isdecimal():
        continues_list = len(word) <= 2 and re.search(rf"(?:^|\s){int(word) - 1}\.\s", body)
        return not (continues_list or _ITEM_NUMBER.search(body))
    return not (_ABBREVIATION.fullmatch(word.lower()) or _INITIALS.fullmatch(word) or word.endswith("."))


def ends_sentence(text: str, following: str) -> bool:
    """Whether a sentence ends between the two: not in "3" "." "5", nor in "etc." " and"."""
    if text.endswith(("。", "！", "？")):
        return could_end_sentence(text) and following[:1] not in _CLOSERS
    return following[:1].isspace() and not following.lstrip()[:1].islower() and could_end_sentence(text)
