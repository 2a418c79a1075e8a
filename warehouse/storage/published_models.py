"""What the warehouse tells of a study's models, for stores that do not hold it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import duckdb

from ...studies.providers import provider_of
from ..home import Home
from .lost_stores import published_rows


def models_in(settings: Any) -> Iterator[dict[str, Any]]:
    """Every model that a study's published settings name."""
    if isinstance(settings, dict) and {"model", "revision"} <= settings.keys():
        yield settings
    for part in settings.values() if isinstance(settings, dict) else settings if isinstance(settings, list) else ():
        yield from models_in(part)


def published_names(home: Home) -> dict[tuple[str, str], str]:
    """Each model's own name, by its study and its name in the tables."""
    return {(study, title): model["model"] for study, title, model in _models(home)}


def scored_dtypes(home: Home) -> dict[str, str]:
    """The precision in which each `hf` model has scored ideas here where its study named none, if it is only one."""
    scorers: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for study, title, model in _models(home):
        if not (provider_of(model["model"]).served or model.get("weights") or home.imported_study(study).exists()):
            scorers.setdefault((study, title), []).append(model)
    found: dict[str, set[str]] = {}
    with suppress(duckdb.Error):
        query = "select distinct study, scorer, dtype from attributed_ideas where dtype is not null"
        for study, title, dtype in published_rows(home, query):
            named = scorers.get((study, title), [])
            if named and not any(model.get("dtype") for model in named):
                found.setdefault(f"hf/{named[0]['model'].partition('/')[2]}", set()).add(dtype)
    return {model: min(dtypes) for model, dtypes in found.items() if len(dtypes) == 1}


def _models(home: Home) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """None where the warehouse cannot be read, as the stores must open without it."""
    with suppress(duckdb.Error):
        for study, settings in published_rows(home, "select study, settings from studies"):
            for model in models_in(json.loads(settings)):
                yield study, model.get("label") or model["model"], model
