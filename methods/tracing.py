"""The evidence that a text drew on a paper, from its tokens' log-probabilities after each paper alone."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Values = NDArray[np.float64]
FALSE_RATE = 0.05
# The chance, at each token, that a text turns to a paper or away from it. Also that of a paper having a twin.
_RARE = 1e-5


def token_evidence(log_p: ArrayLike) -> Values:
    """[papers, tokens], in nats. `log_p` has a row for the prompt with no paper, then one for each paper alone.

    A token speaks for a paper as far as it is likelier after that paper than after the other rows. Two papers that
    say the same would hide each other, so each is also compared without its strongest rival, at a price.
    """
    rows = np.asarray(log_p, np.float64)
    own = rows[1:]
    others = 1 - np.eye(len(rows))[1:]
    running = _running_evidence(own - _typical(rows, others))
    if len(own) > 2:
        rivals = np.where(others[:, 1:], own.sum(axis=1), -np.inf).argmax(axis=1)
        others[np.arange(len(own)), rivals + 1] = 0
        with_twin = _running_evidence(own - _typical(rows, others))
        running = np.logaddexp(running + math.log1p(-_RARE), with_twin + math.log(_RARE))
    return np.diff(running, axis=1, prepend=0)


def _typical(log_p: Values, chosen: Values) -> Values:
    """The root mean square of the chosen rows' probabilities, so a word that any one of them foretells says little."""
    return np.log(chosen @ np.exp(2 * log_p) / chosen.sum(axis=1, keepdims=True)) / 2


def _running_evidence(gains: Values) -> Values:
    """After each token, the log likelihood ratio of "some passages follow the paper" against "none does".

    This is the forward pass of a two-state Markov chain. A passage from another source costs a paper little.
    """
    following, factors = np.full(len(gains), 0.5), np.empty_like(gains)
    for at, ratio in enumerate(np.exp(gains.T)):
        factors[:, at] = following * ratio + 1 - following
        following = _RARE + (1 - 2 * _RARE) * following * ratio / factors[:, at]
    return np.log(factors).cumsum(axis=1)


def standard_threshold(papers: int, tokens: int) -> float:
    """About what 5% of ideas from other papers on the topic reach. benchmarks/known_sources.py checks 4 and 8.

    The fewer papers there are to compare with, the more a paper gains from the topic's words alone.
    """
    if papers >= 4:
        return 4.0
    return max(4.0, min(10.0, math.sqrt(tokens)) if papers > 1 else 3 * math.sqrt(tokens))


def calibration_factor(controls: Sequence[float]) -> float:
    """What the standard threshold is multiplied by, given each control's largest evidence as a multiple of it.

    From 19 independent controls on, a further text like them passes with a chance of at most 5%, whatever their
    distribution. Of fewer, none may pass.
    """
    rank = max(1, int(FALSE_RATE * (len(controls) + 1) + 1e-9))
    return max([1.0, *sorted(controls, reverse=True)[rank - 1 : rank]])


def traced_parts(parts: Values, whole: Values, threshold: float) -> NDArray[np.bool_]:
    """[papers, parts]. A paper is traced by the whole text: in each part that does its share, and in its strongest."""
    shown = (parts > threshold / parts.shape[1]) | (parts == parts.max(axis=1, keepdims=True))
    return shown & (whole > threshold)[:, None]
