"""Entity lists that a model wrote, made comparable."""

import re

import polars as pl

from .spelling import agreed, definitions, fold, is_abbreviation, unspaced, usual_spacing, words


def normalised(subjects: pl.DataFrame) -> pl.Series:
    """The distinct `entities` of each row, which also has a `kind` and a `text`, in the order given.

    Only papers decide the shared spellings and abbreviations, so that one topic never changes another's entities.
    """
    lists = [[name for name in names or () if name] for names in subjects["entities"].to_list()]
    defined = [
        definitions("\n".join([text or "", *names])) for text, names in zip(subjects["text"], lists, strict=True)
    ]
    shared = agreed(own for own, kind in zip(defined, subjects["kind"], strict=True) if kind == "paper")
    phrases = [[_phrase(name, own, shared) for name in names] for names, own in zip(lists, defined, strict=True)]
    rows = subjects.select("kind", phrase=pl.Series(phrases, dtype=pl.List(pl.String))).with_row_index("row")
    mentions = rows.explode("phrase").filter(pl.col("phrase") != "")
    spacing = usual_spacing(mentions.filter(kind="paper").group_by("phrase").agg(papers=pl.col("row").n_unique()))
    entities = (
        mentions.with_columns(key=unspaced(pl.col("phrase")))
        .unique(["row", "key"], keep="first", maintain_order=True)
        .join(spacing, on="key", how="left", maintain_order="left")
        .group_by("row")
        .agg(entities=pl.coalesce("entity", "phrase"))
    )
    return rows.join(entities, on="row", how="left", maintain_order="left")["entities"].fill_null([])


def _phrase(name: str, own: dict[str, str], shared: dict[str, str]) -> str:
    # A bracket repeats the name in its other form, or qualifies it.
    parts = words(re.sub(r"\([^()]*\)", " ", name)) or words(name)
    if len(parts) == 1 and fold(parts[0]) in own:
        return own[fold(parts[0])]
    return " ".join(
        (own.get(fold(word)) or shared.get(fold(word)) or fold(word)) if is_abbreviation(word) else fold(word)
        for word in parts
    )
