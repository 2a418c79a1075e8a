"""Whether a prompt fits a model's context, and whether a server cut one that did not. No tokenizer is loaded."""

import json
from pathlib import Path
from typing import Any

from ..studies.model_spec import ModelSpec
from ..studies.servers import is_hosted
from .interface import Failure, Reply, Request
from .tokens import estimated_tokens, written_part

# No context leaves a prompt less. A smaller count has another cause, such as a server that leaves out cached tokens.
LEAST_CUT = 128
_USUAL_CONTEXTS = [2**power for power in range(11, 21)]


def sizes(request: Request) -> str:
    prompt, reply = estimated_tokens(written_part(request.prompt)), request.sampling.max_tokens or 0
    return f"the prompt has about {prompt:,} tokens and the reply may take {reply:,}"


def too_long(request: Request, context: int | None) -> Failure | None:
    """For a served model. In a plan, text that is not written yet counts as none."""
    if context and estimated_tokens(written_part(request.prompt)) + (request.sampling.max_tokens or 0) > context:
        return Failure("prompt_too_long", f"{sizes(request)}, but context_length is {context:,}")
    return None


def surely_too_long(request: Request, reply_tokens: int, context: int | None) -> Failure | None:
    """For the plan of a local model, whose run goes by its own tokenizer: the estimate may be a tenth too high."""
    prompt = estimated_tokens(written_part(request.prompt))
    if context and prompt / 1.1 + reply_tokens > context:
        told = f"the prompt has about {prompt:,} tokens and the reply may take {reply_tokens:,}"
        return Failure("prompt_too_long", f"{told}, but the model's context is {context:,}")
    return None


def cut_prompt(spec: ModelSpec, request: Request, reply: Reply) -> str | None:
    """How the server's own count shows that it read only a part of the prompt, if it does."""
    read = reply.input_tokens
    # No token is shorter than a character on average, so a count this high needs no estimate.
    if read < (1 if spec.server.name == "ollama" else LEAST_CUT) or read >= len(request.prompt):
        return None
    estimate = estimated_tokens(request.prompt)
    # A token does not span two words, and no script has under half of its estimate.
    fewest = max(0.9 * len(request.prompt.split()), 0.45 * estimate)
    # Ollama keeps a context's worth, or half of one and a few tokens more.
    limits = [*_USUAL_CONTEXTS, *([spec.context_length, spec.context_length // 2] if spec.context_length else ())]
    if not is_hosted(spec.url) and any(-1 <= read - limit <= 4 for limit in limits):
        fewest = max(fewest, estimated_tokens(request.prompt.encode("ascii", "ignore").decode()) / 1.1)
    return f"the server read {read:,} tokens of a prompt of about {estimate:,}, so it cut it" if read < fewest else None


def configuration(spec: ModelSpec, commit: str | None) -> dict[str, Any]:
    """A local model's config.json, or the part of it that is for text; empty for a folder that has none yet."""
    from huggingface_hub import hf_hub_download

    file = (
        spec.folder / "config.json" if spec.folder else Path(hf_hub_download(spec.name, "config.json", revision=commit))
    )
    whole = json.loads(file.read_bytes()) if file.exists() else {}
    return whole | (whole.get("text_config") or {})


def local_context(spec: ModelSpec, commit: str | None) -> int | None:
    given = spec.context_length or (spec.engine_args or {}).get("max_model_len")
    # vLLM's overrides may stretch the checkpoint's context.
    config = {} if given or spec.alters_weights else configuration(spec, commit)
    limits = [given, *map(config.get, ("max_position_embeddings", "max_seq_len", "n_positions"))]
    return next((limit for limit in limits if isinstance(limit, int) and limit > 0), None)
