"""The report's sections on the audit's graphs, and on where popularity enters."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ..warehouse.tables.audit import CLASSES, MEASURES
from . import audit_graph_charts
from .audit_view import headline_rule, rate_words
from .figures import Figure, figure
from .layout import Block, Finding, Grid, Section
from .popularity_page import popularity_blocks, popularity_findings
from .study_view import StudyView, total
from .wording import MISSING, counted, left_out, number, spaced, whole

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


def sections(view: StudyView) -> list[Section]:
    return [
        Section("citation-graphs", "Citation graphs", _graph_blocks(view)),
        Section("popularity", "Popularity", popularity_blocks(view)),
    ]


def findings(view: StudyView) -> list[Finding]:
    return [*_graph_findings(view), *popularity_findings(view)]


def _classes(view: StudyView) -> pl.DataFrame:
    """The headline rule first, and vanilla before iterative."""
    order = (pl.col("rule") != headline_rule(view), "model", pl.col("variant") != "vanilla")
    rows = view["graph_classes"].sort(*order, pl.col("node_class").cast(pl.Enum(CLASSES)))
    return rows.with_columns(node=pl.col("node_class").replace(_NAMES)).with_row_index("row")


def _graph_blocks(view: StudyView) -> list[Block]:
    if not view.has("graph_measures"):
        return []
    figures, grids = [*_drawings(view)], [*_measure_grids(view)]
    if view.has("graph_classes"):
        classes = _classes(view)
        figures += [_citations_figure(classes)] if classes["median_citations"].count() else []
        grids.append(_class_grid(classes.filter(rule=headline_rule(view)), headline_rule(view)))
    graphs = view["graph_measures"].filter(rule=headline_rule(view))
    usable = graphs.filter(status="ok")
    lost = [
        f"{n:,} {status.replace('_', ' ')}"
        for status, n in graphs["status"].value_counts().sort("status").rows()
        if status != "ok"
    ]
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
    if not view.has("graph_nodes"):
        return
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
        *graph, "run", "rule", work="focal_title", node=pl.lit(audit_graph_charts.FOCAL), x=0.0, y=0.0
    )
    rows = [
        focal.with_columns(citations=pl.lit(MISSING)),
        nodes.select(*graph, "work", "citations", "x", "y", node=pl.col("node_class").replace(_NAMES)),
        spokes.select(*graph, "x", "y", x2=0.0, y2=0.0),
        edges,
    ]
    papers = view["graph_measures"]["focal_id"].n_unique()
    drawn = nodes["focal_id"].n_unique()
    sample = (
        f"A seeded sample of {drawn:,} of the {papers:,} audited papers" if drawn < papers else "The audited papers"
    )
    yield figure(
        "True and suggested references",
        f"{sample}, each in "
        "its first usable run. A line is a citation, either way. Missed works are references of the introduction that "
        "were not suggested; linked and isolated ones are suggestions that are no record of the index that the "
        "paper's references were found to be.",
        audit_graph_charts.citation_graph(),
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
        audit_graph_charts.class_citations(),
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


def _between(row: dict[str, Any], digits: int) -> str:
    return MISSING if row["low"] is None else f"{number(row['low'], digits)} to {number(row['high'], digits)}"


def _share(row: dict[str, Any]) -> str:
    # An earlier version published no ends.
    return rate_words({"value": row["share"], "low": row.get("share_low"), "high": row.get("share_high")})


def _means(view: StudyView, rule: str) -> pl.DataFrame:
    order = ("model", pl.col("variant") != "vanilla", pl.col("measure").cast(pl.Enum(list(_MEASURES))))
    return view["graph_means"].filter(rule=rule).sort(order)


def _measure_grids(view: StudyView) -> Iterator[Grid]:
    if not view.has("graph_means"):
        return
    for rule in dict.fromkeys((headline_rule(view), "paper")):
        compared, rows = rule == "paper", []
        for row in _means(view, rule).to_dicts():
            released = RELEASED.get(row["measure"]) if row["variant"] == "vanilla" else None
            ours = [
                number(row["value"], 2),
                row["reason"] or _between(row, 2),
                whole(row["papers"]),
                whole(row["left_out"]),
            ]
            theirs = f"{number(released[1], 2)} ({released[2]})" if released else MISSING
            rows.append([row["model"], row["variant"], _MEASURES[row["measure"]], *ours, *[theirs] * compared])
        yield Grid(
            f"Graph measures under rule {rule}: means over runs, then over focal papers. Clustering grows with the "
            "number of works, so compare the two sides at equal size."
            + f" The last column holds {_CONDITIONS}"
            * compared,
            ["Model", "Variant", "Measure", "Mean", "95% interval", "Papers", "Graphs left out"]
            + ["Released (papers)"] * compared,
            rows,
            labels=3,
        )


def _class_grid(classes: pl.DataFrame, rule: str) -> Grid:
    return Grid(
        f"Nodes by class under rule {rule}. Shares are of the existing suggestions, with 95% intervals.",
        [
            "Model",
            "Variant",
            "Class",
            "Nodes",
            "Share",
            "Median citations",
            "95% interval",
            "Uncounted",
            "Median references",
        ],
        [
            [
                *(row["model"], row["variant"], row["node"], whole(row["nodes"]), _share(row)),
                *(number(row["median_citations"], 0), _between(row, 0), whole(row["uncounted"])),
                number(row["median_references"], 0),
            ]
            for row in classes.to_dicts()
        ],
        labels=3,
    )


def _graph_findings(view: StudyView) -> list[Finding]:
    if not view.has("graph_classes"):
        return []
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
