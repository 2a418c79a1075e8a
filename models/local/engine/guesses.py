"""Guesses at a text's next tokens, which cost little to check while a step waits for its weights to be read."""

from .protocol import Tokens

_LONGEST_MATCH = 4


def guess(text: Tokens, most: int) -> Tokens:
    """What followed the text's end when that came before. The longest match wins, and then the latest."""
    best, start, last = 0, 0, text[-1]
    for at in range(len(text) - 2, _LONGEST_MATCH - 2, -1):
        if text[at] == last:
            length = next((n for n in range(1, _LONGEST_MATCH) if text[at - n] != text[-1 - n]), _LONGEST_MATCH)
            if length > best:
                best, start = length, at + 1
    return text[start : start + min(most, best)]
