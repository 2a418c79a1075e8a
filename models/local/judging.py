"""Scores read from the model's probabilities, with nothing sampled."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..interface import Failure, Field, Reply
from .chat_tokens import ChatTokens
from .engine.protocol import OVERFLOW, Engine, Reading, common_length, overflowed

_Path = tuple[int, ...]


class ScoreTokens:
    """The tokens of `Label: score` for every score of every score field, each field taken as the reply's first."""

    def __init__(self, chat: ChatTokens, fields: Sequence[Field]) -> None:
        self._answers: dict[str, dict[int, _Path]] = {}
        self._label_lengths: dict[str, int] = {}
        for field in fields:
            if field.kind == "score":
                scores = range(field.low, field.high + 1)
                answers = {score: tuple(chat.opening(f"{field.label}: {score}")) for score in scores}
                label = tuple(chat.opening(f"{field.label}:"))
                self._answers[field.name] = answers
                self._label_lengths[field.name] = min(common_length(label, answer) for answer in answers.values())
        # Reading the tokens before the last digit of "10" also predicts "1" to "9".
        self.continuations: list[_Path] = []
        self._rows: dict[_Path, int] = {}
        row = 0
        for answer in sorted(
            (a for answers in self._answers.values() for a in answers.values()), key=len, reverse=True
        ):
            if answer[:-1] not in self._rows:
                self.continuations.append(answer)
                for length in range(len(answer)):
                    self._rows.setdefault(answer[:length], row + length)
                row += len(answer)

    def probabilities(self, logits: Callable[[list[int]], Tensor]) -> dict[str, dict[int, float]] | None:
        """`logits` gives those of some rows among the continuations' tokens. None if they overflowed."""
        steps = {
            (name, score): [
                (self._rows[answer[:at]], answer[at]) for at in range(self._label_lengths[name], len(answer))
            ]
            for name, answers in self._answers.items()
            for score, answer in answers.items()
        }
        rows = sorted({row for path in steps.values() for row, _ in path})
        needed = logits(rows)
        if overflowed(needed):
            return None
        log_p = dict(zip(rows, needed.cpu().log_softmax(-1, dtype=torch.float64), strict=True))
        result: dict[str, dict[int, float]] = {}
        for name, answers in self._answers.items():
            own = result[name] = dict.fromkeys(answers, 0.0)
            for score in sorted(answers, key=lambda score: len(answers[score]), reverse=True):
                tokens = answers[score]
                begins_so = torch.stack([log_p[row][token] for row, token in steps[name, score]]).sum().exp().item()
                # What begins with "1" and goes on to "10" is not a 1.
                goes_on = sum(own[other] for other in answers if answers[other][: len(tokens)] == tokens)
                own[score] = max(0.0, begins_so - goes_on)
        return result


@dataclass(frozen=True)
class JudgeCall:
    key: str
    prompt: tuple[int, ...]
    scales: ScoreTokens

    @property
    def most_tokens(self) -> int:
        return len(self.prompt) + max(map(len, self.scales.continuations))


def judge(engine: Engine, cases: Sequence[JudgeCall], keep: Callable[[str, Reply | Failure], None]) -> None:
    # Sorted, each prompt follows the one with which it shares most.
    ordered = sorted(cases, key=lambda case: case.prompt)
    readings = (Reading(case.prompt, case.scales.continuations) for case in ordered)
    for case, states in zip(ordered, engine.read(readings), strict=True):
        scores = case.scales.probabilities(lambda rows, states=states: engine.logits(states[rows]))
        if scores is None:
            keep(case.key, OVERFLOW)
        else:
            keep(case.key, Reply(json.dumps(scores), "probabilities", "stop", len(case.prompt), len(scores)))
