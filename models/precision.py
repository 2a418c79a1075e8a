"""The fastest precision in which a model still reads real text as it does in float32."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..studies.model_spec import ModelSpec
from ..warehouse.fingerprints import folder_hash
from ..warehouse.ledger import digest
from .identity import accelerated, usual_dtype

# The most that perplexity may be, as a multiple of float32's.
MOST_PERPLEXITY = 1.02
# An answer from less text is too uncertain to remember.
_ENOUGH_CHARACTERS = 2000


def fastest_precision(spec: ModelSpec, commit: str | None, texts: Sequence[str], cache_folder: Path) -> str:
    """A `dtype` for a local model on this machine. `texts` are real abstracts, of which the first few are read."""
    if spec.dtype:
        return spec.dtype
    if spec.provider.needs_gpus or accelerated(spec):
        return usual_dtype(spec, commit, on_accelerator=True)
    from .local.perplexity import fast_precisions, perplexity_ratios, processor

    model = folder_hash(spec.folder) if spec.folder else (spec.name, commit)
    file = cache_folder / f"precision-{digest(model, processor())[:24]}.json"
    try:
        return json.loads(file.read_bytes())["dtype"]
    except (OSError, ValueError):
        pass
    if not (texts := [text for text in texts if len(text.split()) > 1]):
        return "float32"
    dtype, ratios = "float32", {}
    for name, ratio in perplexity_ratios(spec, commit, texts, fast_precisions(spec, commit)):
        ratios[name] = ratio
        if ratio <= MOST_PERPLEXITY:
            dtype = name
            break
    if sum(map(len, texts)) >= _ENOUGH_CHARACTERS:
        cache_folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"model": spec.model, "dtype": dtype, "perplexity_over_float32": ratios}))
    return dtype
