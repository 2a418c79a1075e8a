"""Statistical keyphrases: runs of content words, weighted by tf-idf."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

import polars as pl

from .abbreviations import agreed, definitions, is_abbreviation
from .spelling import POSSESSIVE, WORD, fold, unspaced, usual_spacing

_LONGEST = 4
_TITLE_WEIGHT = 2
_BATCH = 10_000
# Punctuation is a token so that it ends a phrase; a hyphen within a word is passed over.
_TOKEN = WORD + r"|[^\w\s\-‐‑–]|\s[\-–]\s"


def keyphrases(
    topics: Sequence[str], papers: pl.DataFrame, per_topic: int, per_paper: int
) -> tuple[pl.Series, pl.Series]:
    """The best phrases of each topic and of each paper (`title`, `abstract`), best first.

    A phrase of n words scores (1 + ln tf) * ln(1 + N / df) * √n, the title counting twice. A paper's phrases must be
    in some other paper too, since they could match nothing otherwise.
    """
    texts = papers.select("title", "abstract")
    defined = [definitions(f"{title}\n{abstract}") for title, abstract in texts.iter_rows()]
    shared = agreed(defined)

    # Every paper's phrases at once would not fit in memory on a large corpus, so they are found twice.
    def batches() -> Iterator[tuple[int, pl.DataFrame]]:
        for start in range(0, max(texts.height, 1), _BATCH):
            batch = texts.slice(start, _BATCH)
            yield batch.height, _phrases(batch, defined[start : start + _BATCH], shared)

    counts = pl.concat(phrases.group_by("phrase").agg(papers=pl.len()) for _, phrases in batches())
    counts = counts.group_by("phrase").sum()
    vocabulary = usual_spacing(counts).with_columns(idf=(1 + texts.height / pl.col("papers")).log())
    recurring = vocabulary.filter(pl.col("papers") >= 2)
    of_papers = pl.concat([_best(phrases, recurring, rows, per_paper) for rows, phrases in batches()])

    # A topic's phrase is of use only where it is also some paper's keyphrase.
    matchable = vocabulary.join(of_papers.explode().to_frame("entity"), on="entity", how="semi")
    names = pl.DataFrame({"title": topics}, schema={"title": pl.String}).with_columns(abstract=pl.lit(""))
    phrases = _phrases(names, [definitions(topic) for topic in topics], shared)
    return _best(phrases, matchable, len(topics), per_topic), of_papers


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(files(str(__package__)).joinpath("stop_words.txt").read_text(encoding="utf-8").split())


def _term(token: str) -> str | None:
    """A token's folded form; None where it cannot be part of a phrase."""
    stopped = token.casefold() in _stop_words() or fold(token) in _stop_words()
    return fold(token) if token[0].isalnum() and not stopped else None


def _phrases(texts: pl.DataFrame, defined: Sequence[dict[str, str]], shared: dict[str, str]) -> pl.DataFrame:
    """One row per text (`row`) and `phrase`, with its `tf`."""

    def tokens(column: str) -> pl.Expr:
        return (pl.col(column).str.normalize("NFKC").str.replace_all(POSSESSIVE, "") + ".").str.extract_all(_TOKEN)

    stream = pl.concat(
        texts.with_row_index("row").select("row", token=tokens(column), weight=pl.lit(weight)).explode("token")
        for column, weight in (("title", _TITLE_WEIGHT), ("abstract", 1))
    ).drop_nulls("token")
    terms = pl.DataFrame(
        [
            (token, term := _term(token), (short := is_abbreviation(token)), shared.get(term or "") if short else None)
            for token in stream["token"].unique()
        ],
        schema={"token": pl.String, "term": pl.String, "short": pl.Boolean, "shared": pl.String},
        orient="row",
    )
    own = pl.DataFrame(
        [(row, short, True, long) for row, forms in enumerate(defined) for short, long in forms.items()],
        schema={"row": pl.UInt32, "term": pl.String, "short": pl.Boolean, "own": pl.String},
        orient="row",
    )
    stream = (
        stream.join(terms, on="token", how="left", maintain_order="left")
        .join(own, on=["row", "term", "short"], how="left", maintain_order="left")
        .select("row", "weight", term=pl.coalesce("own", "shared", "term"))
    )
    # Every text ends in a full stop, whose term is null, so no phrase runs into the next text.
    runs = pl.concat(
        stream.select(
            "row",
            "weight",
            phrase=pl.concat_str([pl.col("term").shift(-step) for step in range(length)], separator=" "),
            length=pl.lit(length),
        ).drop_nulls("phrase")
        for length in range(1, _LONGEST + 1)
    )
    spaces = pl.col("phrase").str.count_matches(" ", literal=True)
    return (
        runs.filter(pl.col("phrase").str.contains(r"^\d*\p{L}.*\S"), (pl.col("length") == 1) | (spaces < _LONGEST))
        .group_by("row", "phrase")
        .agg(tf=pl.col("weight").sum())
    )


def _best(phrases: pl.DataFrame, vocabulary: pl.DataFrame, rows: int, count: int) -> pl.Series:
    length = pl.col("entity").str.count_matches(" ", literal=True) + 1
    scored = (
        phrases.with_columns(key=unspaced(pl.col("phrase")))
        .join(vocabulary, on="key")
        .group_by("row", "entity")
        .agg(pl.col("tf").sum(), pl.col("idf").first())
        .with_columns(score=((1 + pl.col("tf").log()) * pl.col("idf") * length.sqrt()).round(9))
    )
    # A word that occurs only within one longer phrase says nothing more than that phrase.
    within = (
        scored.filter(length > 1)
        .select("row", pl.col("entity").str.split(" "), "tf")
        .explode("entity")
        .group_by("row", "entity")
        .agg(within=pl.col("tf").max())
    )
    best = (
        scored.join(within, on=["row", "entity"], how="left")
        .filter(pl.col("tf") > pl.col("within").fill_null(0))
        .sort("row", "score", "entity", descending=[False, True, False])
        .group_by("row")
        .agg(entities=pl.col("entity").head(count))
    )
    everyone = pl.select(row=pl.int_range(rows, dtype=pl.UInt32))
    return everyone.join(best, on="row", how="left", maintain_order="left")["entities"].fill_null([])
