"""Seeded papers and citations for the benchmarks of scale."""

import numpy as np
import polars as pl

FIELDS = 400
_WORDS, _FIELD_WORDS = 200_000, 300
_COMMON_WORDS = "the of and a to in we that for on is with this are by as from our which an"
_COMMON = _COMMON_WORDS.split()
_SYLLABLES = [start + vowel + end for start in "bcdfglmnprstv" for vowel in "aeiou" for end in ("", "", "n", "r")]


def _zipf(random: np.random.Generator, count: int, shape: int | tuple[int, int], offset: int = 1) -> np.ndarray:
    """Numbers below `count`, with chances of about 1 / (number + offset)."""
    return (offset * (1 + count / offset) ** random.random(shape)).astype(np.int64) - offset


class Language:
    """Two words in five are stop words. The others follow Zipf's law, within a paper's field or over all fields."""

    def __init__(self) -> None:
        random = np.random.default_rng(0)
        parts = random.integers(len(_SYLLABLES), size=(_WORDS, 4)).tolist()
        self.words = ["".join(_SYLLABLES[part] for part in word[: 2 + n % 3]) for n, word in enumerate(parts)]
        terms = list(self.words)
        for n in range(0, _WORDS - 2, 20):
            three = self.words[n : n + 3]
            terms[n + 3] = terms[n + 2] + "s"
            terms[n + 5] = "-".join(three[:2])
            terms[n + 7] = " ".join(three[:2])
            terms[n + 9] = terms[n + 9].capitalize()
            if n % 60 == 0:
                terms[n + 11] = f"{' '.join(three)} ({''.join(word[0] for word in three).upper()})"
            if n % 200 == 0:
                terms[n + 13], terms[n + 15] = f"$\\mathcal{{O}}(n^{n % 7})$", f"{n / 1000:.1f}%"
            if n % 2000 == 1000:
                terms[n + 17] += "é"
        self._tokens = pl.Series([*terms, *_COMMON])
        self._of_field = random.integers(500, _WORDS, size=(FIELDS, _FIELD_WORDS))

    def texts(self, random: np.random.Generator, fields: np.ndarray, words: int) -> pl.Series:
        shape = (len(fields), words)
        kind = random.random(shape)
        own = self._of_field[fields[:, None], _zipf(random, _FIELD_WORDS, shape, 3)]
        content = np.where(kind < 0.6, own, _zipf(random, _WORDS, shape, 10))
        tokens = np.where(kind < 0.4, _WORDS + _zipf(random, len(_COMMON), shape, 2), content)
        marks = pl.Series([".", ",", ""]).gather(random.integers(22, size=tokens.size).clip(max=2))
        return (self._tokens.gather(tokens.ravel()) + marks).reshape(shape).arr.join(" ")


def arxiv_ids(count: int) -> pl.Series:
    """Ten thousand a month from January 2015, in order."""
    month, number = pl.col("n") // 10_000, (pl.col("n") % 10_000 + 1).cast(pl.String).str.zfill(5)
    numbers = pl.select(n=pl.int_range(count))
    return numbers.select(id=pl.format("{}.{}", (15 + month // 12) * 100 + month % 12 + 1, number)).to_series()


def citations(random: np.random.Generator, papers: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` distinct pairs of a citing and another, cited paper. Both degrees have heavy tails."""
    drawn = count + count // 4
    lengths = random.lognormal(0, 0.8, papers)
    citing = np.repeat(np.arange(papers), random.multinomial(drawn, lengths / lengths.sum()))
    cited = random.permutation(papers)[_zipf(random, papers, drawn, 30)]
    pairs = pl.Series((citing * papers + cited)[citing != cited]).unique().sort().to_numpy()
    return np.divmod(random.choice(pairs, count, replace=False), papers)
