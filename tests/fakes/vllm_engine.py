"""Stands in for the vllm package, whose engine needs a GPU. test_vllm_package.py holds it against the real one."""

import json
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import transformers

from fakes.openai_server import answer_to


@dataclass(frozen=True)
class Completion:
    token_ids: list
    finish_reason: str


class Engine:
    """Spells each reply letter by letter, as tokenizing its text would not. Its memory holds `fitting` tokens."""

    fitting = 4096

    def __init__(self, model, max_model_len=131_072, **settings):
        if max_model_len > self.fitting:
            raise ValueError("the cache has no room for one request of max_model_len")
        max_model_len = self.fitting if max_model_len == -1 else max_model_len
        self.settings, self.batches, self.running = settings, [], True
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        self.model_config = SimpleNamespace(max_model_len=max_model_len)
        self.llm_engine = SimpleNamespace(engine_core=SimpleNamespace(shutdown=lambda: setattr(self, "running", False)))

    def generate(self, prompts, sampling_params, *, use_tqdm):
        assert self.running
        self.batches.append(list(zip(prompts, sampling_params, strict=True)))
        return [SimpleNamespace(outputs=[self._complete(*request)]) for request in self.batches[-1]]

    def _complete(self, prompt, sampling):
        if not hasattr(sampling, "structured_outputs"):
            return self._think(sampling)
        message = {"content": self.tokenizer.decode(prompt["prompt_token_ids"])}
        text = json.dumps(answer_to({"messages": [message], "seed": sampling.seed}))
        tokens = [self.tokenizer.encode(letter)[-1] for letter in text] + [self.tokenizer.eos_token_id]
        return Completion(tokens[: sampling.max_tokens], "stop" if len(tokens) <= sampling.max_tokens else "length")

    def _think(self, sampling):
        tokens = [self.tokenizer.encode(letter)[-1] for letter in f"Perhaps {sampling.seed % 1000:03}.\n"]
        tokens += self.tokenizer.encode(sampling.stop[0], add_special_tokens=False)
        return Completion(tokens[: sampling.max_tokens], "stop" if len(tokens) <= sampling.max_tokens else "length")


def install(monkeypatch):
    """Gives the list of the engines started. As on a GPU, a second cannot start while one runs."""
    started = []

    def start(**settings):
        assert not any(engine.running for engine in started)
        started.append(Engine(**settings))
        return started[-1]

    monkeypatch.setitem(sys.modules, "vllm", SimpleNamespace(LLM=start, SamplingParams=SimpleNamespace))
    monkeypatch.setitem(sys.modules, "vllm.sampling_params", SimpleNamespace(StructuredOutputsParams=SimpleNamespace))
    return started
