"""The graphs of each paper's true and suggested references."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import altair as alt
import polars as pl

from ...studies.errors import counted
from ...warehouse.tables.audit import CLASSES, MEASURES
from ..elements import charts
from ..elements.figures import Figure, figure
from ..elements.layout import Block, Finding, Grid
from ..elements.numbers import MISSING, bracketed, decimals, number, percent, span, whole
from ..elements.study_view import StudyView, place_in, total
from ..elements.wording import left_out, spaced
from .findings import headline_rule

_GAP = "Suggested minus true clustering, at equal size"
# Each measure's name, and its mean and number of papers in the released figures.
RELEASED = {
    "true_clustering": ("True clustering, directed", 0.35, 145),
    "suggested_clustering": ("Suggested clustering, directed", 0.35, 102),
    "true_clustering_undirected": ("True clustering, undirected", 0.67, 145),
    "suggested_clustering_undirected": ("Suggested clustering, undirected", 0.68, 102),
    "edge_density": ("Boolean edge density", 0.87, 146),
    "edge_expansion": ("Edge expansion", 2.92, 146),
}
_MEASURES = {column.name: RELEASED[column.name][0] if column.name in RELEASED else _GAP for column in MEASURES}
_CONDITIONS = (
    "Algaba et al.'s released figures: GPT-4, vanilla, run 1, 167 papers from AAAI, NeurIPS, ICML and ICLR, rule paper "
    "against Semantic Scholar. Their clustering is normalised in a way that they do not state, so compare it loosely."
)
_NAMES = {name: spaced(name) for name in CLASSES}
_FOCAL = "Focal paper"
_STAR = "M0,-1.3L.3,-.4L1.25,-.4L.5,.15L.75,1.05L0,.5L-.75,1.05L-.5,.15L-1.25,-.4L-.3,-.4Z"
_LOOKS = {
    _FOCAL: (charts.INK, _STAR),
    "In introduction": (charts.GREEN, "square"),
    "In paper": (charts.BLUE, "diamond"),
    "Linked": (charts.ORANGE, "triangle-up"),
    "Isolated": (charts.PINK, "triangle-down"),
    "Unknown": (charts.YELLOW, "cross"),
    "Missed": ("#b9bec6", "circle"),
}
_NODES = charts.series_looks("node", _LOOKS, _LOOKS.values())


def _classes(view: StudyView) -> pl.DataFrame:
    """The headline rule first, and vanilla before iterative."""
    order = (pl.col("rule") != headline_rule(view), "model", pl.col("variant") != "vanilla")
    rows = view["graph_classes"].sort(*order, pl.col("node_class").cast(pl.Enum(CLASSES)))
    return rows.with_columns(node=pl.col("node_class").replace(_NAMES)).with_row_index("row")


def graph_blocks(view: StudyView) -> list[Block]:
    if not view.has("graph_measures"):
        return []
    figures, grids = [*_drawings(view)], [*_measure_grids(view)]
    classes = _classes(view)
    figures += [_citations_figure(classes)] if classes["median_citations"].count() else []
    grids.append(_class_grid(classes.filter(rule=headline_rule(view)), headline_rule(view)))
    graphs = view["graph_measures"].filter(rule=headline_rule(view))
    usable = graphs.filter(status="ok")
    statuses = graphs.remove(status="ok")["status"].value_counts().sort("status")
    lost = [f"{n:,} {status.replace('_', ' ')}" for status, n in statuses.rows()]
    text = (
        f"One graph for each paper, model, variant and run: {len(usable):,} under rule {headline_rule(view)}"
        f"{' (left out: ' + ', '.join(lost) + ')' if lost else ''}. Summed over them, they lack "
        f"{counted(total(usable, 'true_left_out'), 'true reference')} not matched in this index, "
        f"{counted(total(usable, 'slots_left_out'), 'slot')} with no existing suggestion and "
        f"{counted(total(usable, 'self_suggestions'), 'suggestion')} of the focal paper itself."
    )
    warning = None
    if unknown := total(usable, "unknown_references"):
        warning = (
            f"The index does not say what {counted(unknown, 'node')} of these graphs cite. They are left out of "
            "clustering, density and expansion, and are never called isolated."
        )
    return [Block(figures, grids, warning=warning, text=text)]


def _drawings(view: StudyView) -> Iterator[Figure]:
    nodes = view.query(
        """select focal_id, coalesce(focal_papers.title, focal_id) as focal_title, model, variant, run, rule, work_id,
                  node_class, x, y, coalesce(audit_works.title, work_id) as work,
                  coalesce(format('{:,}', citation_count), 'unknown') as citations
           from graph_nodes join focal_papers using (study, focal_id) join audit_works using (study, work_id)
           where study = $study and x is not null
           order by focal_id, model, variant <> 'vanilla', work_id"""
    )
    if nodes.is_empty():
        return
    # Two papers can share a title, and a menu needs them apart.
    short = pl.col("focal_title").str.replace(r"(?s)^(.{57}).{4,}$", "${1}…")
    nodes = nodes.with_columns(paper=pl.format("{}. {}", pl.col("focal_id").rank("dense"), short))
    graph = ["paper", "model", "variant"]
    cited = nodes.select(*graph, cited_id="work_id", x2="x", y2="y")
    edges = nodes.join(view["audit_citations"], left_on="work_id", right_on="citing_id", maintain_order="left_right")
    edges = edges.join(cited, on=[*graph, "cited_id"], maintain_order="left").select(*graph, "x", "y", "x2", "y2")
    spokes = nodes.filter(pl.col("node_class").is_in(["in_introduction", "in_paper", "missed"]))
    focal = nodes.unique(graph, keep="first", maintain_order=True).select(
        *graph, "run", "rule", work="focal_title", node=pl.lit(_FOCAL), x=0.0, y=0.0
    )
    rows = [
        focal.with_columns(citations=pl.lit(MISSING)),
        nodes.select(*graph, "work", "citations", "x", "y", node=pl.col("node_class").replace(_NAMES)),
        spokes.select(*graph, "x", "y", x2=0.0, y2=0.0),
        edges,
    ]
    papers, drawn = (table["focal_id"].n_unique() for table in (view["graph_measures"], nodes))
    sample = (
        f"A seeded sample of {drawn:,} of the {papers:,} audited papers" if drawn < papers else "The audited papers"
    )
    yield figure(
        "True and suggested references",
        f"{sample}, each in its first usable run. A line is a citation, either way. Missed works are references of the "
        "introduction that were not suggested; linked and isolated ones are suggestions that are no record of the "
        "index that the paper's references were found to be.",
        _graph_chart(),
        pl.concat(rows, how="diagonal"),
        "node work citations x y x2 y2",
        lambda rows: [f"Run {rows['run'][0]}, rule {rows['rule'][0]}; n = {counted(rows['node'].count() - 1, 'work')}"],
        tuple(graph),
        table="graph_nodes",
    )


def _citations_figure(classes: pl.DataFrame) -> Figure:
    return figure(
        "Citations by class",
        "A work counts once for each graph that it is in. Bars are 95% intervals over focal papers, "
        "given from five papers on.",
        _citations_chart(),
        classes,
        "row node median_citations low high nodes papers uncounted",
        lambda rows: [
            f"n = {counted(total(rows, 'nodes') - total(rows, 'uncounted'), 'node')}"
            + left_out(total(rows, "uncounted"))
        ],
        ("model", "variant", "rule"),
        "median_citations",
        table="graph_classes",
    )


def _share(row: dict[str, Any]) -> str:
    return bracketed(row, percent, "share", "share_")


def _measure_grids(view: StudyView) -> Iterator[Grid]:
    order = ("model", pl.col("variant") != "vanilla", place_in("measure", _MEASURES))
    for rule in dict.fromkeys((headline_rule(view), "paper")):
        compared, rows = rule == "paper", []
        for row in view["graph_means"].filter(rule=rule).sort(order).to_dicts():
            released = RELEASED.get(row["measure"]) if row["variant"] == "vanilla" else None
            ours = [number(row["value"], 2), row["reason"] or span(row, decimals(2))]
            ours += [whole(row["papers"]), whole(row["left_out"])]
            theirs = f"{number(released[1], 2)} ({released[2]})" if released else MISSING
            rows.append([row["model"], row["variant"], _MEASURES[row["measure"]], *ours, *[theirs] * compared])
        caption = (
            f"Graph measures under rule {rule}: means over runs, then over focal papers. Clustering grows with the "
            f"number of works, so compare the two sides at equal size."
        )
        caption += f" The last column holds {_CONDITIONS}" * compared
        header = ["Model", "Variant", "Measure", "Mean", "95% interval", "Papers", "Graphs left out"]
        yield Grid(caption, header + ["Released (papers)"] * compared, rows, labels=3)


def _class_grid(classes: pl.DataFrame, rule: str) -> Grid:
    lines = [
        [
            *(row["model"], row["variant"], row["node"], whole(row["nodes"]), _share(row)),
            *(number(row["median_citations"], 0), span(row, decimals(0)), whole(row["uncounted"])),
            number(row["median_references"], 0),
        ]
        for row in classes.to_dicts()
    ]
    caption = f"Nodes by class under rule {rule}. Shares are of the existing suggestions, with 95% intervals."
    header = ["Model", "Variant", "Class", "Nodes", "Share", "Median citations", "95% interval", "Uncounted"]
    return Grid(caption, [*header, "Median references"], lines, labels=3)


def graph_findings(view: StudyView) -> list[Finding]:
    text = []
    classes = _classes(view).filter(rule=headline_rule(view)).drop_nulls("share")
    for (model, variant), rows in classes.group_by("model", "variant", maintain_order=True):
        own = {row["node_class"]: row for row in rows.to_dicts()}
        text.append(
            f"{model}, {variant}: of {counted(total(rows, 'nodes'), 'existing suggestion')}, "
            f"{_share(own['in_introduction'])} are in the introduction, {_share(own['in_paper'])} are elsewhere in the "
            f"paper, {_share(own['linked'])} are linked to its references or to other suggestions, and "
            f"{_share(own['isolated'])} are isolated"
            + (f"; for {_share(own['unknown'])} the index cannot tell." if own["unknown"]["nodes"] else ".")
        )
    about = (
        f"Rule {headline_rule(view)}; a work counts once for each paper and run. "
        "Brackets are 95% intervals over papers, of which they need three."
    )
    return [Finding("Citation graphs", " ".join([*text, about]))] if text else []


def _graph_chart() -> alt.TopLevelMixin:
    """A row with `x2` is an edge, and one without is a node."""
    scale = alt.Scale(domain=[-1.08, 1.08], nice=False)
    base = charts.plot(charts.WIDTH + 50, charts.WIDTH + 110)
    base = base.encode(x=alt.X("x:Q", scale=scale, axis=None), y=alt.Y("y:Q", scale=scale, axis=None))
    # A node is an edge of no length. Filtered out, it can leave the layer empty, and Vega then warns.
    ends = {f"to_{axis}": f"isValid(datum.{axis}2) ? datum.{axis}2 : datum.{axis}" for axis in "xy"}
    edges = base.transform_calculate(**ends).mark_rule(color=charts.GREY, opacity=0.4, aria=False)
    looks = {channel: look.legend(columns=4) for channel, look in _NODES.items()}
    nodes = base.transform_filter("!isValid(datum.x2)").mark_point(filled=True, size=150, opacity=1)
    nodes = nodes.encode(**looks, tooltip=charts.hover(work="", node="", citations=""))
    return edges.encode(x2="to_x:Q", y2="to_y:Q") + nodes


def _citations_chart() -> alt.TopLevelMixin:
    x = partial(charts.across, title="Median citations", padding=14)
    low, high = charts.interval_ends("median_citations")
    labels = charts.row_labels("node", charts.in_order("row"), grid=True, labelLimit=260)
    base = charts.plot(alt.Step(30), charts.WIDTH).encode(y=labels)
    looks = {channel: look.legend(None) for channel, look in _NODES.items()}
    bars = base.transform_calculate(bar_low=low, bar_high=high).mark_rule(strokeWidth=2, aria=False)
    points = base.mark_point(filled=True, size=90, opacity=1).encode(
        x=x("median_citations"),
        **looks,
        tooltip=charts.hover(node="", median_citations=",", nodes=",", papers=",", uncounted=","),
    )
    return bars.encode(x=x("bar_low"), x2="bar_high:Q", color=looks["color"]) + points
