"""Turns the sources' citations into links between the corpus's papers."""

from collections.abc import Mapping

import polars as pl

from ..studies.errors import IdeatraceError
from .identifiers import canonical
from .records import Links, counted
from .sheet import shortened

_ENDS = ("citing_id", "cited_id")


def link(sources: Mapping[int, Links], aliases: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Distinct citations between two different papers, in order. `sources` are keyed as `origin` is in `aliases`."""
    resolved = [_resolved(links, aliases, origin) for origin, links in sources.items()]
    rows = pl.concat([pl.DataFrame(schema=dict.fromkeys(_ENDS, pl.String)), *resolved])
    inside = rows.drop_nulls()
    between = inside.filter(pl.col("citing_id") != pl.col("cited_id"))
    citations = between.unique().sort(_ENDS)
    for dropped, noun, reason in (
        (rows.height - inside.height, "citation", " to or from a paper outside the corpus"),
        (inside.height - between.height, "citation", " of a paper by itself"),
        (between.height - citations.height, "repeated citation", ""),
    ):
        if dropped:
            notes.append(f"Dropped {counted(dropped, noun)}{reason}.")
    notes.extend(f"There are no citations in {links.origin}." for links in sources.values() if links.rows.is_empty())
    return citations


def _resolved(links: Links, aliases: pl.DataFrame, origin: int) -> pl.DataFrame:
    """Both ends as paper ids, or null. An id means what its own source means by it, else what all others agree on."""
    known = pl.concat(
        names.select("alias", "paper_id").unique().unique("alias", keep="none")
        for names in (aliases.filter(origin=origin), aliases)
    ).unique("alias", keep="first")
    written = pl.concat([links.rows[end].unique().alias("written") for end in _ENDS]).unique().drop_nulls().to_frame()
    ids = written.with_columns(alias=canonical(pl.col("written"))).join(known, on="alias")
    rows = links.rows.select(
        pl.col(_ENDS).replace_strict(ids["written"], ids["paper_id"], default=None, return_dtype=pl.String)
    )
    if rows.height and rows.drop_nulls().is_empty():
        citing, cited = (shortened(value or "") for value in links.rows.row(0))
        raise IdeatraceError(
            f'{links.origin}: no row links two papers of the corpus. The first links "{citing}" to "{cited}", and '
            f'the papers have ids such as "{aliases["paper_id"].min()}"; use the same ids in both files'
        )
    return rows
