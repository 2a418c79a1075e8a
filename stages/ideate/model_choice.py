"""The model that `ideate` runs when none is named, and the precision of any local one."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import psutil

from ...models.calls import Calls
from ...models.downloads import hub_download_bytes
from ...models.precision import fastest_precision
from ...studies.errors import IdeatraceError
from ...studies.model_spec import ModelSpec
from ...studies.providers import PROVIDERS
from ...studies.schema import Study

DEFAULT_MODEL, SMALL_MODEL = (f"hf/HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("1.7B", "360M"))
# With less, the default model and the system do not both fit.
LEAST_MEMORY = 6e9
_ABSTRACTS, _TITLES_AS_ONE = 20, 15
_PROMPT_TOKENS = 1000


def default_model() -> str:
    """By the machine's memory, and not by what other programs leave just now: the study keeps the model."""
    return DEFAULT_MODEL if _memory() >= LEAST_MEMORY else SMALL_MODEL


def _memory() -> int:
    from ...models.local.engine.devices import room_in_cgroups

    return min([psutil.virtual_memory().total, *room_in_cgroups(Path("/"))])


def notes_on_default(model: str) -> Iterator[str]:
    if model == SMALL_MODEL:
        yield (
            f"With under {LEAST_MEMORY / 1e9:g} GB of memory the default model is a very small one, and its ideas are "
            "rough. Name a stronger one with --model."
        )
    for name, provider in PROVIDERS.items():
        if provider.billed and provider.key_variable and os.environ.get(provider.key_variable):
            yield (
                f"{provider.key_variable} is set, but nothing is spent on it. For a stronger model at that provider's "
                f"price, give --model {name}/NAME."
            )


def downloads(study: Study) -> Iterator[str]:
    """A sentence for each of its models that is not on this machine yet."""
    proxy = study.attribution and study.attribution.proxy
    for spec in filter(None, (study.embedder, study.retrieval.reranker, *study.generators, proxy)):
        if size := hub_download_bytes(spec):
            amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
            yield f"{spec.name} is to be downloaded, once: {amount}."


def precision_for(calls: Calls, spec: ModelSpec, papers: pl.DataFrame) -> str:
    """Tried on the library's own abstracts, or on its titles where it has none."""
    from ...models.local.footprint import Footprint

    papers = papers.sort("paper_id")
    titles = papers["title"].head(_ABSTRACTS * _TITLES_AS_ONE).to_list()
    joined = [". ".join(titles[at : at + _TITLES_AS_ONE]) for at in range(0, len(titles), _TITLES_AS_ONE)]
    texts = [*papers["abstract"].drop_nulls().head(_ABSTRACTS), *joined]
    commit = calls.identities.commit(spec)
    dtype = fastest_precision(spec, commit, texts, calls.home.internal / "precisions")
    footprint = Footprint(spec.model_copy(update={"dtype": dtype}), commit)
    # A machine that runs out of main memory kills the process without a word.
    if footprint.device.type == "cpu" and (needed := footprint.bytes_needed(_PROMPT_TOKENS)) > _memory():
        raise IdeatraceError(
            f"{spec.name} needs {needed / 1e9:.1f} GB of memory in {dtype}, its best precision on this processor, and "
            f"the machine has {_memory() / 1e9:.1f}. Name a smaller or a served model, such as --model {SMALL_MODEL}"
        )
    return dtype
