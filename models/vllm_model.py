"""vLLM's engine, in this process, as a writer and a judge."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from ..studies.errors import IdeatraceError
from ..studies.model_spec import ModelSpec
from .identity import without_unset
from .interface import Failure, Reply, Request
from .json_schema import json_schema
from .local.chat_tokens import ChatTokens
from .local.loading import load_tokenizer, loading, source_of
from .local.overflow import too_long

_BATCH_SIZE = 256
_ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    # A forked worker cannot use CUDA once this process has, as it does to embed.
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
}


class VllmModel:
    """Prompts go in as our token ids and replies keep theirs, so attribution sees exactly what the engine saw."""

    def __init__(self, spec: ModelSpec, revision: str | None) -> None:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        try:
            self._vllm: Any = import_module("vllm")
            self._structured: Any = import_module("vllm.sampling_params").StructuredOutputsParams
        except ImportError as error:
            raise IdeatraceError(f"{spec.model} needs ideatrace's `vllm` extra, and a GPU: {error}") from None
        self._spec = spec
        self._chat = ChatTokens(load_tokenizer(spec, revision))
        with loading(spec):
            self._llm = self._vllm.LLM(**engine_arguments(spec, revision))
        self._context: int = self._llm.model_config.max_model_len

    def answer(self, requests: Mapping[str, Request], keep: Callable[[str, Reply | Failure], None]) -> None:
        tokenized = cache(self._chat.prompt)
        fitting = []
        # Each sample is a request of its own, seeded from its key; under `n` its seed would depend on its company.
        # Sorted, a prompt's samples share its prefix cache.
        for key, request in sorted(requests.items(), key=lambda item: item[1].prompt):
            sizes = len(tokenized(request.prompt)), request.sampling.max_tokens or 1
            if failure := too_long(self._spec.title, self._context, *sizes):
                keep(key, failure)
            else:
                fitting.append(key)
        step = self._spec.batch_size or _BATCH_SIZE
        for keys in (fitting[start : start + step] for start in range(0, len(fitting), step)):
            prompts = [{"prompt_token_ids": tokenized(requests[key].prompt)} for key in keys]
            outputs = self._llm.generate(prompts, [self._sampling(key, requests[key]) for key in keys], use_tqdm=False)
            for key, output in zip(keys, outputs, strict=True):
                keep(key, self._reply(len(tokenized(requests[key].prompt)), output.outputs[0]))

    def close(self) -> None:
        """Ends the engine's worker processes, which hold the GPU."""
        self._llm.llm_engine.engine_core.shutdown()
        del self._llm

    def _sampling(self, key: str, request: Request) -> Any:
        return self._vllm.SamplingParams(
            **without_unset({"temperature": request.sampling.temperature, "top_p": request.sampling.top_p}),
            max_tokens=request.sampling.max_tokens,
            seed=int(key[:15], 16),
            structured_outputs=self._structured(json=json_schema(request.fields)),
        )

    def _reply(self, prompt_tokens: int, completion: Any) -> Reply | Failure:
        if completion.finish_reason not in ("stop", "length"):
            return Failure("unavailable", f"vLLM gave up midway ({completion.finish_reason})")
        tokens = list(completion.token_ids)
        while tokens and tokens[-1] in self._chat.control:
            tokens.pop()
        written = len(completion.token_ids)
        return Reply(self._chat.decode(tokens), "json", completion.finish_reason, prompt_tokens, written, tuple(tokens))


def engine_arguments(spec: ModelSpec, revision: str | None) -> dict[str, Any]:
    ours = {
        "model": source_of(spec),
        "revision": revision,
        "tokenizer_revision": revision,
        "dtype": spec.dtype,
        "max_model_len": spec.context_length,
        "tensor_parallel_size": spec.tensor_parallel_size,
        "gpu_memory_utilization": spec.gpu_memory_utilization,
        "enable_prefix_caching": True,
        # The model's own file would otherwise cap max_tokens.
        "generation_config": "vllm",
    }
    return without_unset(ours) | (spec.engine_args or {}) | {"trust_remote_code": False}
