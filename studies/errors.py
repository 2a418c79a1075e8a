"""The one exception that users see as a message rather than a traceback."""

from collections.abc import Iterable, Sequence


class IdeatraceError(Exception):
    """Says what was wrong, where, and what to do."""


class DiskFullError(IdeatraceError):
    """It stops every model, since no result could be kept."""


class TooFewSetsError(IdeatraceError):
    """The papers do not give as many distinct sets as are asked for."""


def unknown(word: str, valid: Iterable[str]) -> str:
    """Words for a mistaken name: the nearest valid spelling, or all of them when none is near."""
    from rapidfuzz import fuzz, process

    choices = list(valid)
    nearest = process.extractOne(word, choices, scorer=fuzz.ratio, processor=str.lower, score_cutoff=55)
    if nearest:
        return f'unknown "{word}"; did you mean "{nearest[0]}"?'
    return f'unknown "{word}"; choose from {", ".join(choices)}' if choices else f'unknown "{word}"'


def describe(error: BaseException) -> str:
    """Any exception as a message. An unexpected one keeps its type, which is often half of its meaning."""
    return str(error) if isinstance(error, IdeatraceError) else f"{type(error).__name__}: {error}"


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def joined(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
