"""Generators that copy words, and a scorer that expects its prompt's words, and whose divergence favours the end."""

import json
import random
import re
import zlib
from collections import Counter

import numpy as np

from fakes.openai_server import IDEA_KEYS, completion, kind_of, prompt_of
from fakes.tiny_model import training_text
from ideatrace.models.interface import TokenScores

WORDS = re.findall(r"\b[a-z]{4,}\b", " ".join(training_text()))


def writing(words_of):
    """A request's own seed changes with the server's port, so a prompt's replies are counted instead."""
    asked = Counter()

    def script(body):
        if kind_of(body) == "idea":
            asked[prompt := prompt_of(body)] += 1
            draw, words = random.Random(f"{prompt}{asked[prompt]}"), words_of(prompt) or WORDS
            return completion(json.dumps({key: " ".join(draw.choices(words, k=7)) + "." for key in IDEA_KEYS}))

    return script


def of_the_second_paper(prompt):
    return re.findall(r"[a-z]{4,}", prompt.partition("\n[2] ")[2].partition("\n[3] ")[0])


class CopyingScorer:
    def attribute(self, prompt, others, responses, variables=None, measure="divergence"):
        prompts = [set(re.findall(r"\w+", text.lower())) for text in [prompt, *others]]
        return [self._scores(prompts, response.text, measure) for response in responses]

    def _scores(self, prompts, text, measure):
        words = list(re.finditer(r"\w+", text))
        noise = np.random.default_rng(zlib.crc32(repr((text, sorted(prompts[0]))).encode()))
        values = np.array([[-7.0 if word[0].lower() in seen else -9.0 for word in words] for seen in prompts])
        if measure == "divergence":
            by_position = np.linspace(0.001, 0.01, len(prompts) - 1)[:, None] ** 2 * 100
            values = abs(values[1:] - values[0]) / 25 + by_position * noise.uniform(0.5, 1.5, (len(prompts) - 1, 1))
        spans = tuple(word.span() for word in words)
        return TokenScores(tuple(range(len(words))), spans, values.astype(np.float32), "float32", 100)
