"""Statistical keyphrases: runs of content words, weighted by tf-idf."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl

from .spelling import POSSESSIVE, WORD, agreed, definitions, fold, is_abbreviation, unspaced, usual_spacing

_LONGEST = 4
_TITLE_WEIGHT = 2
_BATCH = 5_000
_SLOTS_PER_TOKEN = 8
# Punctuation is a token so that it ends a phrase; a hyphen within a word is passed over.
_TOKEN = WORD + r"|[^\w\s\-‐‑–]|\s[\-–]\s"
# A token, its term, whether it is an abbreviation, and the long form that the corpus agrees on.
_Reading = tuple[str, str | None, bool, str | None]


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

    @cache
    def reading(token: str) -> _Reading:
        term, short = _term(token), is_abbreviation(token)
        return token, term, short, shared.get(term or "") if short else None

    starts = range(0, max(texts.height, 1), _BATCH)
    batches = _maybe_recurring([_terms(texts.slice(at, _BATCH), defined[at : at + _BATCH], reading) for at in starts])
    vocabulary, numbers = _vocabulary(pl.concat(batch["phrase"] for batch in batches), texts.height)
    of_papers = pl.concat(
        _best(batch.with_columns(number=numbers.gather(batch["phrase"].to_physical())), vocabulary, rows, per_paper)
        for batch, rows in zip(batches, (min(_BATCH, texts.height - at) for at in starts), strict=True)
    )

    # A topic's phrase is of use only where it is also some paper's keyphrase.
    matchable = vocabulary.select("key", "number")[of_papers.explode().drop_nulls().unique()]
    names = pl.DataFrame({"title": topics}, schema={"title": pl.String}).with_columns(abstract=pl.lit(""))
    phrases = _phrases(_runs(_terms(names, [definitions(topic) for topic in topics], reading)))
    phrases = phrases.with_columns(key=unspaced(pl.col("phrase").cast(pl.String))).join(matchable, on="key")
    of_topics = _best(phrases, vocabulary, len(topics), per_topic)
    return _spelt(of_topics, vocabulary), _spelt(of_papers, vocabulary)


@cache
def stop_words() -> frozenset[str]:
    return frozenset(files(str(__package__)).joinpath("stop_words.txt").read_text(encoding="utf-8").split())


def _term(token: str) -> str | None:
    """A token's folded form; None where it cannot be part of a phrase."""
    stopped = token.casefold() in stop_words() or fold(token) in stop_words()
    return fold(token) if token[0].isalnum() and not stopped else None


def _terms(texts: pl.DataFrame, defined: Sequence[dict[str, str]], reading: Callable[[str], _Reading]) -> pl.DataFrame:
    """One row per token, in order, with its text's `row`, its `weight` and its `term`."""

    def tokens(column: str) -> pl.Expr:
        return (pl.col(column).str.normalize("NFKC").str.replace_all(POSSESSIVE, "") + ".").str.extract_all(_TOKEN)

    stream = pl.concat(
        texts.with_row_index("row")
        .select("row", token=tokens(column), weight=pl.lit(weight, pl.UInt8))
        .explode("token")
        for column, weight in (("title", _TITLE_WEIGHT), ("abstract", 1))
    ).drop_nulls("token")
    terms = pl.DataFrame(
        list(map(reading, stream["token"].unique().to_list())),
        schema={"token": pl.String, "term": pl.String, "short": pl.Boolean, "shared": pl.String},
        orient="row",
    )
    own = pl.DataFrame(
        [(row, short, True, long) for row, forms in enumerate(defined) for short, long in forms.items()],
        schema={"row": pl.UInt32, "term": pl.String, "short": pl.Boolean, "own": pl.String},
        orient="row",
    )
    return (
        stream.join(terms, on="token", how="left", maintain_order="left")
        .join(own, on=["row", "term", "short"], how="left", maintain_order="left")
        .select("row", "weight", term=pl.coalesce("own", "shared", "term").cast(pl.Categorical))
    )


def _runs(terms: pl.DataFrame) -> pl.DataFrame:
    """One row per run of terms: its `row`, `weight`, `phrase` and `length` in tokens."""
    # Every text ends in a full stop, whose term is null, so no phrase runs into the next text.
    term = terms["term"].cast(pl.String)
    runs = terms.select("row", "weight", phrase=term).with_row_index("start").drop_nulls("phrase")
    found = [runs.with_columns(length=1)]
    for length in range(2, _LONGEST + 1):
        runs = runs.with_columns(last=term.shift(1 - length).gather(runs["start"])).drop_nulls("last")
        runs = runs.with_columns(phrase=pl.concat_str("phrase", "last", separator=" ")).drop("last")
        found.append(runs.with_columns(length=length))
    return pl.concat(found)


def _phrases(runs: pl.DataFrame) -> pl.DataFrame:
    """One row per text (`row`) and `phrase`, with its `tf`."""
    spaces = pl.col("phrase").str.count_matches(" ", literal=True)
    return (
        runs.filter(pl.col("phrase").str.contains(r"^\d*\p{L}.*\S"), (pl.col("length") == 1) | (spaces < _LONGEST))
        .group_by("row", pl.col("phrase").cast(pl.Categorical))
        .agg(tf=pl.col("weight").cast(pl.Int32).sum())
    )


def _maybe_recurring(batches: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Each batch's phrases, less most of those that occur once, which are nearly all and would fill the memory.

    Phrases are tallied by hash. A collision only keeps one that `_vocabulary` drops, so it changes no result.
    """
    tally = np.zeros(1 + _SLOTS_PER_TOKEN * sum(terms.height for terms in batches), np.uint8)
    slot = unspaced(pl.col("phrase")).hash() % len(tally)
    for terms in batches:
        slots, times = np.unique(_runs(terms).select(slot).to_series().to_numpy(), return_counts=True)
        tally[slots] = np.minimum(tally[slots] + times, 2)
    return [_phrases(runs.filter(tally[runs.select(slot).to_series().to_numpy()] == 2)) for runs in map(_runs, batches)]


def _vocabulary(mentions: pl.Series, papers: int) -> tuple[pl.DataFrame, pl.Series]:
    """The entities that recur, each with its alphabetical `number`, and that number for each phrase's category code.

    `words` holds the numbers of those words of a longer entity that are entities themselves.
    """
    counts = mentions.value_counts(name="papers").select(
        "papers", code=pl.col("phrase").to_physical(), phrase=pl.col("phrase").cast(pl.String)
    )
    entities = (
        usual_spacing(counts)
        .filter(pl.col("papers") >= 2)
        .sort("entity")
        .with_row_index("number")
        .with_columns(idf=(1 + papers / pl.col("papers")).log(), words=pl.col("entity").str.split(" "))
        .with_columns(length=pl.col("words").list.len())
    )
    words = (
        entities.filter(pl.col("length") > 1)
        .select("number", entity="words")
        .explode("entity")
        .join(entities.filter(length=1).select("entity", words="number"), on="entity")
        .group_by("number")
        .agg("words")
    )
    known = counts.with_columns(key=unspaced(pl.col("phrase"))).join(entities.select("key", "number"), on="key")
    numbers = pl.repeat(None, int(counts["code"].to_numpy().max(initial=0)) + 1, dtype=pl.UInt32, eager=True)
    return (
        entities.drop("words").join(words, on="number", how="left", maintain_order="left").rechunk(),
        numbers.scatter(known["code"], known["number"]),
    )


def _best(phrases: pl.DataFrame, vocabulary: pl.DataFrame, rows: int, count: int) -> pl.Series:
    """For each row, the numbers of its best entities."""
    mentioned = phrases.drop_nulls("number").group_by("row", "number").agg(pl.col("tf").sum())
    scored = mentioned.hstack(vocabulary.select("idf", "length")[mentioned["number"]]).with_columns(
        score=((1 + pl.col("tf").log()) * pl.col("idf") * pl.col("length").sqrt()).round(9)
    )
    # A word that occurs only within one longer phrase says nothing more than that phrase.
    longer = scored.filter(pl.col("length") > 1)
    within = (
        longer.select("row", "tf", number=vocabulary["words"].gather(longer["number"]))
        .explode("number")
        .group_by("row", "number")
        .agg(within=pl.col("tf").max())
    )
    best = (
        scored.join(within, on=["row", "number"], how="left")
        .filter(pl.col("tf") > pl.col("within").fill_null(0))
        .sort("row", "score", "number", descending=[False, True, False])
        .group_by("row")
        .agg(entities=pl.col("number").head(count))
    )
    return _by_row(best, rows)


def _spelt(numbers: pl.Series, vocabulary: pl.DataFrame) -> pl.Series:
    mentions = numbers.to_frame().with_row_index("row").explode("entities").drop_nulls()
    spelt = mentions.with_columns(entities=vocabulary["entity"].gather(mentions["entities"]))
    return _by_row(spelt.group_by("row").agg("entities"), len(numbers))


def _by_row(lists: pl.DataFrame, rows: int) -> pl.Series:
    everyone = pl.select(row=pl.int_range(rows, dtype=pl.UInt32))
    return everyone.join(lists, on="row", how="left", maintain_order="left")["entities"].fill_null([])
