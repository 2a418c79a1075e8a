"""A search among many titles that reads few of them, and finds what reading all would."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csc_array

from .titles import key, likeness, main_titles, spelled

# Sums of the same weights in another order differ in their last digits.
_DIGITS = 9
_SLACK = 1e-8
_LAST = "\U0010ffff"


class TitleSearch:
    def __init__(self, titles: pl.Series) -> None:
        self._titles = titles
        words = pl.Series("word", [spelled(title) for title in titles], dtype=pl.String)
        keys = pl.Series([key(title) for title in words], dtype=pl.String)
        self._starts, self._ends = _Sorted(keys), _Sorted(keys.str.reverse())
        pairs = words.str.split(" ").to_frame().with_row_index("row").explode("word").filter(pl.col("word") != "")
        vocabulary = pairs["word"].unique().sort()
        self._columns = {word: column for column, word in enumerate(vocabulary)}
        places = pairs["row"].to_numpy(), pairs["word"].cast(pl.Enum(vocabulary)).to_physical().to_numpy()
        found = csc_array((np.ones(pairs.height, bool), places), shape=(len(titles), len(vocabulary)))
        self._rows, self._bounds = found.indices, found.indptr
        counts = np.diff(self._bounds)
        self._weights = np.log1p(len(titles) / np.maximum(counts, 1)) ** 2
        self._norms = np.sqrt(np.bincount(self._rows, np.repeat(self._weights, counts), len(titles)))
        self._sums = np.zeros(len(titles))

    def same_titles(self, title: str) -> list[int]:
        """The rows of all titles that have any `likeness` to this one.

        One changed letter leaves the first or the second half as it was, and a subtitle leaves the first.
        """
        whole = key(spelled(title))
        if not whole:
            return []
        half = len(whole) // 2
        near = range(len(whole) - 1, len(whole) + 2)
        rows = {
            *self._starts.beginning(whole),
            *self._starts.beginning(whole[:half], near),
            *self._ends.beginning(whole[half + 1 :][::-1], near),
            *(
                row
                for main in main_titles(title)
                for row in self._starts.beginning(main, range(len(main), len(main) + 1))
            ),
        }
        return [row for row in sorted(rows) if likeness(title, self._titles[row])]

    def nearest(self, title: str, most: int) -> list[int]:
        """The rows with the highest cosine between sets of words, weighted by rarity; the earlier row wins a tie.

        Words are taken from the rarest. Once those that are left could not lift a title that has none of the others
        among the best, they are only looked up for the titles already found.
        """
        known = [self._columns[word] for word in set(spelled(title).split()) if word in self._columns]
        columns = sorted(known, key=lambda column: (-self._weights[column], column))
        left = np.cumsum(self._weights[columns][::-1])[::-1]
        rows, floor, taken = np.empty(0, self._rows.dtype), 0.0, 0
        while taken < len(columns) and np.sqrt(left[taken]) >= floor:
            having = self._having(columns[taken])
            rows = np.concatenate([rows, having[self._sums[having] == 0]])
            self._sums[having] += self._weights[columns[taken]]
            taken += 1
            if len(rows) >= most:
                best = rows[np.argpartition(self._sums[rows] / self._norms[rows], -most)[-most:]]
                floor = max(floor, self._scores(best, columns[taken:]).min() - _SLACK)
        rest = left[taken] if taken < len(columns) else 0
        hopeful = np.sort(rows[(self._sums[rows] + rest) / self._norms[rows] >= floor])
        scores = self._scores(hopeful, columns[taken:]).round(_DIGITS)
        self._sums[rows] = 0
        return hopeful[np.argsort(-scores, kind="stable")[:most]].tolist()

    def _having(self, column: int) -> NDArray[np.integer]:
        return self._rows[self._bounds[column] : self._bounds[column + 1]]

    def _scores(self, rows: NDArray[np.integer], untaken: Sequence[int]) -> NDArray[np.float64]:
        sums = self._sums[rows]
        for column in untaken:
            having = self._having(column)
            sums += self._weights[column] * (having.take(having.searchsorted(rows), mode="clip") == rows)
        return sums / self._norms[rows]


class _Sorted:
    def __init__(self, keys: pl.Series) -> None:
        order = keys.arg_sort()
        self._rows, self._keys = order.to_numpy(), keys.gather(order).to_numpy()
        self._lengths = keys.str.len_chars().to_numpy()[self._rows]

    def beginning(self, start: str, lengths: range | None = None) -> Iterator[int]:
        first, last = self._keys.searchsorted(np.array([start, start + _LAST], object))
        rows, found = self._rows[first:last], self._lengths[first:last]
        return iter((rows[(found >= lengths.start) & (found < lengths.stop)] if lengths else rows).tolist())
