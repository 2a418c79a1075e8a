"""The corpus and its citation graph. Nothing here grows with the number of papers."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..studies.services import title_of
from . import charts
from .figures import Figure, figure
from .layout import Block, Grid
from .study_view import StudyView, total
from .wording import MISSING, counted, left_out, listed, number, percent, whole

_TOP = 10
_MOST_SOURCES = 30
_TITLE_CHARACTERS = 160
_DEGREES = {"times_cited": "Citations received", "papers_cited": "References made"}


def corpus_blocks(view: StudyView) -> Iterator[Block]:
    if corpus := _whole_corpus(view):
        grids = [_sources(view), *_lookups(view)]
        yield Block(list(_paper_figures(view)), grids, text=f"{_size(corpus)} {_imported(view)}".strip())
        tops = [*_central(view), *_cocited(view)]
        yield Block(list(_graph_figures(view)), tops, "Citation graph", text=_connections(corpus))
    elif view.has("papers") and "corpus_profile" not in view["stages"]["table_name"]:
        yield Block(text="An earlier version of ideatrace wrote these results. Run the study again for this section.")
    elif imported := _imported(view):
        yield Block(text=imported)


def graph_sentence(view: StudyView) -> str | None:
    corpus = _whole_corpus(view)
    return f"{_gaps(corpus)} {_connections(corpus)}" if corpus else None


def _whole_corpus(view: StudyView) -> dict[str, Any] | None:
    if not view.has("corpus_profile"):
        return None
    return view["corpus_profile"].filter(pl.col("source").is_null()).row(0, named=True)


def _size(corpus: dict[str, Any]) -> str:
    dated = f", dated {_span(corpus['oldest'], corpus['newest'])}" if corpus["newest"] else ""
    return f"The corpus holds {counted(corpus['papers'], 'paper')}{dated}. {_gaps(corpus)}"


def _span(first: object, last: object) -> str:
    return MISSING if first is None else str(first) if first == last else f"{first} to {last}"


def _gaps(corpus: dict[str, Any]) -> str:
    parts = {"without_abstract": "the abstract", "without_date": "the date", "without_count": "the citation count"}
    if gaps := [f"{part} for {counted(corpus[name], 'paper')}" for name, part in parts.items() if corpus[name]]:
        return f"The corpus lacks {listed(gaps)}."
    return "Every paper has an abstract, a date and a citation count."


def _connections(corpus: dict[str, Any]) -> str:
    if corpus["citations"] is None:
        return "The corpus has no citations between its papers, so there is no graph to measure."
    papers, largest, isolated = corpus["papers"], corpus["in_largest_component"], corpus["isolated"]
    if largest == papers:
        return f"The graph of {counted(corpus['citations'], 'citation')} joins all {papers:,} papers in one component."
    return (
        f"The graph of {counted(corpus['citations'], 'citation')} has "
        f"{counted(corpus['graph_components'], 'component')}: the largest holds {largest:,} of the {papers:,} papers "
        f"({percent(largest / papers)}), and {counted(isolated, 'paper is', 'papers are')} isolated."
    )


def _imported(view: StudyView) -> str:
    if sources := view.row("select count(*) as n from papers where study = $study and source = 'imported'")["n"]:
        return f"Imported ideas bring {counted(sources, 'source')} of their own, which no corpus statistic includes."
    return ""


def _sources(view: StudyView) -> Grid:
    sources = view["corpus_profile"].drop_nulls("source").sort(-pl.col("papers"), "source")
    counts = ("papers", "without_abstract", "without_date", "without_count", "citations")
    rows = [
        [row["source"], _span(row["oldest"], row["newest"]), *(whole(row[name]) for name in counts)]
        for row in sources.head(_MOST_SOURCES).iter_rows(named=True)
    ]
    which = "Sources" if len(rows) == len(sources) else f"The {len(rows)} largest of {len(sources):,} sources"
    header = ["Source", "Dates", "Papers", "No abstract", "No date", "No citation count", "Citations made"]
    return Grid(f"{which}. A paper found in several sources is counted once.", header, rows, labels=2)


def _lookups(view: StudyView) -> Iterator[Grid]:
    if not view.has("paper_lookups"):
        return
    services = view.query(
        """select service, min(counted_on) filter (where citation_count is not null) as first,
                  max(counted_on) filter (where citation_count is not null) as last,
                  count(*) as asked, count(*) filter (where status <> 'found') as missed,
                  count(*) filter (where status = 'found' and references_status = 'given') as given,
                  count(*) filter (where status = 'found' and references_status = 'none') as none,
                  count(*) filter (where status = 'found' and references_status = 'withheld') as withheld,
                  count(*) filter (where status = 'found' and references_status = 'unknown') as unknown,
                  count(*) filter (where status = 'found' and references_status is null) as unasked
           from paper_lookups where study = $study group by service order by service"""
    )
    rows = [[title_of(name), _span(first, last), *map(whole, counts)] for name, first, last, *counts in services.rows()]
    yield Grid(
        f"Data from {listed(row[0] for row in rows)}. The last five columns divide the papers found by their "
        "references. Withheld and unknown references are missing from the graph.",
        ["Service", "Citations counted", "Looked up", "Not found", "Given", "None", "Withheld", "Unknown", "Not asked"],
        rows,
        labels=2,
    )


def _distribution(view: StudyView, *measures: str) -> pl.DataFrame:
    if not view.has("corpus_distributions"):
        return pl.DataFrame(schema={"measure": pl.String, "value": pl.Int64, "papers": pl.Int64})
    return view.query(
        """select measure, value, papers from corpus_distributions
           where study = $study and list_contains($measures, measure) order by all""",
        measures=list(measures),
    )


def _size_of(rows: pl.DataFrame) -> list[str]:
    rows = rows.filter(measure=rows["measure"][0])
    known = total(rows.drop_nulls("value"), "papers")
    return [f"n = {counted(known, 'paper')}{left_out(total(rows, 'papers') - known)}"]


def _paper_figures(view: StudyView) -> Iterator[Figure]:
    years = _distribution(view, "year").with_columns(year="value")
    if known := years["year"].drop_nulls().to_list():
        caption = "Papers without a date are left out."
        spec = charts.papers_by_year(min(known), max(known))
        yield figure(
            "Papers by year", caption, spec, years, "year papers", _size_of, value="year", table="corpus_distributions"
        )
    yield from _ranges(
        view,
        "Citation counts",
        "As the sources give them, from papers inside the corpus or not. Papers without a count are left out.",
        "Citation count",
        {"citation_count": "Citation count"},
    )


def _graph_figures(view: StudyView) -> Iterator[Figure]:
    yield from _ranges(view, "Degrees", "Only citations between papers of the corpus count.", "Degree", _DEGREES)
    yield from _ranges(
        view,
        "Papers by the size of their component",
        "A component is a group of papers joined by citations in either direction. An isolated paper is one of size 1.",
        "Papers in the component",
        {"component_size": "Component size"},
    )


def _ranges(view: StudyView, title: str, caption: str, axis_title: str, series: dict[str, str]) -> Iterator[Figure]:
    """Values are summed in ranges that double: 0, 1, 2 to 3, 4 to 7."""
    rows = _distribution(view, *series)
    if not rows["value"].count():
        return
    least = [value and 2 ** (value.bit_length() - 1) for value in rows["value"]]
    ranges = (
        rows.with_columns(value=pl.Series(least, dtype=pl.Int64))
        .group_by("measure", "value", maintain_order=True)
        .agg(pl.col("papers").sum())
    )
    names = [f"{low:,}–{2 * low - 1:,}" if low and low > 1 else str(low) for low in ranges["value"]]
    ranges = ranges.with_columns(series=pl.col("measure").replace(series), least="value", range=pl.Series(names))
    spec = charts.papers_by_range(axis_title, list(series.values()))
    yield figure(
        title, caption, spec, ranges, "series least range papers", _size_of, value="least", table="corpus_distributions"
    )


def _titles(view: StudyView, ids: list[str]) -> dict[str, str]:
    found = view.query("select paper_id, title from papers where study = $study and paper_id in $ids", ids=ids)
    return {
        name: f"{title[:_TITLE_CHARACTERS]}{'…' * (len(title) > _TITLE_CHARACTERS)} ({name})"
        for name, title in found.rows()
    }


def _central(view: StudyView) -> Iterator[Grid]:
    if not view.has("paper_centrality"):
        return
    top = view.query(
        """select paper_id, pagerank * (select count(*) from paper_centrality where study = $study) as relative,
                  times_cited, papers_cited
           from paper_centrality where study = $study and times_cited > 0
           order by pagerank desc, paper_id limit $top""",
        top=_TOP,
    )
    titles = _titles(view, top["paper_id"].to_list())
    yield Grid(
        "The most central papers. PageRank is given as a multiple of the average paper's.",
        ["Paper", "PageRank", "Cited by", "Cites"],
        [[titles[name], number(rank, 1), *map(whole, degrees)] for name, rank, *degrees in top.rows()],
    )


def _cocited(view: StudyView) -> Iterator[Grid]:
    if not view.has("cocitations"):
        return
    top = view["cocitations"].sort("rank").head(_TOP).select("paper_id", "other_id", "shared_citers", "jaccard")
    titles = _titles(view, [*top["paper_id"], *top["other_id"]])
    yield Grid(
        "The pairs most often cited together. The share is of the papers that cite either.",
        ["Paper", "Cited with", "Citing both", "Share"],
        [[titles[one], titles[other], whole(both), percent(share)] for one, other, both, share in top.rows()],
        labels=2,
    )
