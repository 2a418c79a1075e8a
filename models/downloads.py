"""What a model from the Hugging Face hub has yet to download."""

import json
from functools import partial
from pathlib import Path

from ..studies.model_spec import ModelSpec

# In the order in which transformers looks for them.
_WEIGHTS = (("model", "safetensors"), ("pytorch_model", "bin"))


def hub_download_bytes(spec: ModelSpec, commit: str | None = None) -> int:
    """Of its weights. 0 also where the hub does not give it, since loading the model then says why."""
    if spec.is_served or spec.folder:
        return 0
    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    revision = commit or spec.revision
    cached = partial(try_to_load_from_cache, spec.name, revision=revision)
    try:
        # A model that is here must not wait for the network.
        for stem, kind in _WEIGHTS:
            index = cached(f"{stem}.{kind}.index.json")
            parts = json.loads(Path(index).read_bytes())["weight_map"].values() if isinstance(index, str) else ()
            if all(isinstance(cached(name), str) for name in {*parts} or [f"{stem}.{kind}"]):
                return 0
        for stem, kind in _WEIGHTS:
            with disable_progress_bars():
                names = [f"{stem}.{kind}", f"{stem}-*.{kind}"]
                files = snapshot_download(spec.name, revision=revision, allow_patterns=names, dry_run=True)
            if files:
                return sum(file.file_size or 0 for file in files if file.will_download)
    except (OSError, ValueError, HTTPError):
        pass
    return 0
