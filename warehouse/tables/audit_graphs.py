"""The tables of the audit's citation graphs, and of popularity along an ideation study."""

from ..declaration import Check, Column, Table, known
from .analysis import BOOTSTRAP, GENERATOR_OR_ALL, REASON, TEST, count, figure

GRAPH = ("focal_id", "model", "variant", "run", "rule")
SUGGESTED_CLASSES = ("in_introduction", "in_paper", "linked", "isolated", "unknown")
CLASSES = (*SUGGESTED_CLASSES, "missed")

_CLASS = Column(
    "node_class",
    "VARCHAR",
    "For a suggestion `in_introduction`, `in_paper`, `linked`, `isolated`, or `unknown` where it has no edge and the "
    "index does not say what it cites; `missed` for a reference of the introduction that was not suggested.",
)
_CLUSTERING = "null below two works whose references are known."
MEASURES = (
    figure("true_clustering", f"The true graph's average clustering, directed; {_CLUSTERING}"),
    figure("suggested_clustering", f"The suggested graph's, directed; {_CLUSTERING}"),
    figure("true_clustering_undirected", f"The true graph's, undirected; {_CLUSTERING}"),
    figure("suggested_clustering_undirected", f"The suggested graph's, undirected; {_CLUSTERING}"),
    figure(
        "clustering_gap",
        "The suggested graph's minus the true one's, undirected, with the larger subsampled to the size of the "
        "smaller; null where either is.",
    ),
    figure(
        "edge_density",
        "The share of the linked suggestions with known references that have an edge to a true reference; null "
        "without such suggestions, or without true references.",
    ),
    figure("edge_expansion", "Those edges for each such suggestion; null likewise."),
)

GRAPH_NODES = Table(
    "graph_nodes",
    "One row per graph of `graph_measures` that is `ok` and work in it: an existing suggestion, or a reference of "
    "the introduction that the index has. The focal paper has no row, and is drawn at the origin.",
    (
        *known(*GRAPH),
        Column("work_id", "VARCHAR", "The work in `audit_works`."),
        _CLASS,
        count("slots", "The slots for which it was suggested."),
        figure("x", "Its place in the drawing, from -1 to 1; null in the graphs that the report does not draw."),
        figure("y", "The other coordinate; null likewise."),
    ),
    key=(*GRAPH, "work_id"),
    rules=(
        Check(
            "only_missed_works_have_no_slot",
            "A work is `missed` exactly when it was suggested for no slot.",
            "from graph_nodes where (node_class = 'missed') <> (slots = 0)",
        ),
    ),
)

GRAPH_MEASURES = Table(
    "graph_measures",
    "One row per focal paper, model, variant, run and rule: the measures of its citation graph.",
    (
        *known(*GRAPH),
        Column(
            "status",
            "VARCHAR",
            "`ok`, also for a refusal; `no_reply` where a call gave none; or `unchecked` where a look-up failed. "
            "Only `ok` graphs have nodes and measures.",
        ),
        count("true_works", "The distinct works that the introduction cites and the index has."),
        count("true_left_out", "The introduction's references that were not found, unchecked, or the focal paper."),
        count("suggested_works", "The distinct existing suggestions, without the focal paper."),
        count("slots_left_out", "The slots with no existing suggestion."),
        count("self_suggestions", "The slots for which the focal paper itself was suggested."),
        count("unknown_references", "The works of either kind for which the index does not say what they cite."),
        *MEASURES,
    ),
    key=GRAPH,
)

GRAPH_MEANS = Table(
    "graph_means",
    "One row per model, variant, rule and measure: its mean over runs, then over focal papers.",
    (
        *known("model", "variant", "rule"),
        Column("measure", "VARCHAR", "A measure of `graph_measures`."),
        count("papers", "The focal papers that have it: the n of the interval."),
        count("graphs", "The graphs that have it."),
        count("left_out", "The graphs that do not."),
        figure("value", "The mean; null without papers."),
        figure("low", "The lower end of its 95% interval over focal papers; null for the `reason` given."),
        figure("high", "Its upper end; null likewise."),
        REASON,
    ),
    key=("model", "variant", "rule", "measure"),
)

GRAPH_CLASSES = Table(
    "graph_classes",
    "One row per model, variant, rule and class of node: its size, and how often its works are cited. A work counts "
    "once for each graph that it is in.",
    (
        *known("model", "variant", "rule"),
        _CLASS,
        count("nodes", "The nodes of the class."),
        figure("share", "Their share of the suggested nodes; null for `missed`, or without any."),
        figure(
            "share_low", "The lower end of its 95% interval; null likewise, and below three papers with such nodes."
        ),
        figure("share_high", "Its upper end; null likewise."),
        count("papers", "The focal papers with such a node that has a citation count: the n of the median's interval."),
        count("uncounted", "The nodes left out for want of a count."),
        figure("median_citations", "The median citation count; null without one."),
        figure("low", "The lower end of its 95% interval over focal papers; null below five papers."),
        figure("high", "Its upper end; null likewise."),
        figure("median_references", "The median reference count, where known; null without one."),
    ),
    key=("model", "variant", "rule", "node_class"),
)

POPULARITY_STEPS = Table(
    "popularity_steps",
    "One row per generator, strategy, basis and step, and pooled over generators and strategies: the mean citation "
    "percentile at that step, and its change from the step before on the same ideas.",
    (
        GENERATOR_OR_ALL,
        Column("strategy", "VARCHAR", "The retrieval strategy; null for all of them pooled.", nullable=True),
        Column("basis", "VARCHAR", "As in `idea_popularity`."),
        Column("step", "VARCHAR", "A percentile column of `idea_popularity`, from `pool` on."),
        Column("baseline_step", "VARCHAR", "The step before it."),
        Column("proxy", "BOOLEAN", "Whether the scorer is a proxy; null where neither step needs one.", nullable=True),
        count("topics", "The topics in which both steps were measured: the n of the interval."),
        count("ideas", "The ideas for which they were."),
        count("left_out", "The other ideas that reached the step."),
        count("uncounted", "The places in the measured ideas' sets whose paper has no count."),
        figure("value", "The mean percentile at the step, from 0 to 100; null without ideas."),
        figure("baseline", "That at the step before; null likewise."),
        figure("effect", "`value` minus `baseline`, in percentile points; null likewise."),
        figure("low", "The lower end of its 95% paired t interval over topics; null for the `reason` given."),
        figure("high", "Its upper end; null likewise."),
        REASON,
        *BOOTSTRAP,
        *TEST,
    ),
    key=("generator", "strategy", "basis", "step", "baseline_step", "proxy"),
)
