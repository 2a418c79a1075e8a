"""The tables of matched comparisons, and of where ideas lie against their literature."""

from ..declaration import Check, Column, Table, known
from .analysis import BOOTSTRAP, GENERATOR_OR_ALL, REASON, TEST, count, figure


def label(name: str, description: str) -> Column:
    return Column(name, "VARCHAR", description, nullable=True)


def interval_of(of: str) -> tuple[Column, ...]:
    return (
        figure("low", f"The lower end of the 95% interval of `{of}` over topics; null for the `reason` given."),
        figure("high", "Its upper end; null likewise."),
        REASON,
        *BOOTSTRAP,
    )


IDEA_DISTANCES = Table(
    "idea_distances",
    "One row per idea asked for with papers, and embedder: the cosine distance from its `full` view to those papers. "
    "Top-ups stay out.",
    (
        *known("idea_id", "generator", "topic", "strategy", "set_id", "embedder"),
        count("papers", "The papers in its set."),
        figure("centroid", "To the mean of their unit vectors; null if the idea or any paper has no vector."),
        figure("nearest", "To the closest of them; null likewise."),
        figure("mean", "The mean of the distances to each; null likewise."),
    ),
    key=("idea_id", "embedder"),
    rules=(
        Check(
            "distances_are_in_range",
            "Every distance lies between 0 and 2, and the nearest paper is no further than the mean.",
            "from idea_distances where not (centroid between 0 and 2 and nearest between 0 and mean + 1e-9)",
        ),
    ),
)

STRATEGY_DISTANCES = Table(
    "strategy_distances",
    "One row per generator, strategy with papers, embedder and measure, and one pooled over generators: "
    "the mean distance from an idea to its papers. Families and topics weigh equally.",
    (
        GENERATOR_OR_ALL,
        *known("strategy", "embedder"),
        Column("measure", "VARCHAR", "`centroid`, `nearest` or `mean`, as in `idea_distances`."),
        count("topics", "The topics in the mean: the n of the intervals."),
        count("ideas", "The ideas measured."),
        count("left_out", "The ideas asked for that have no distance."),
        figure("value", "The mean; null without ideas."),
        *interval_of("value"),
    ),
    key=("generator", "strategy", "embedder", "measure"),
)

SET_SEPARATION = Table(
    "set_separation",
    "One row per cell with papers and embedder, and one pooled over generators: how far apart its literature sets "
    "lie, beside the diversity of the `full` view of its ideas.",
    (
        GENERATOR_OR_ALL,
        *known("topic", "strategy", "embedder"),
        count("cells", "The cells in which all three figures were measured."),
        count("cells_left_out", "The others."),
        figure(
            "separation",
            "The mean cosine distance between the centroids of the sets that gave a usable idea; null below two "
            "sets. Where pooled, all three figures are means over `cells`, and null without any.",
        ),
        figure("overall", "The overall diversity; null below two ideas."),
        figure("gap", "Overall minus within-set diversity; null if no group has two ideas."),
    ),
    key=("generator", "topic", "strategy", "embedder"),
)

SEPARATION_CORRELATIONS = Table(
    "separation_correlations",
    "One row per generator, embedder, measure and adjustment, and one pooled over generators: the correlation of "
    "set separation with diversity, each topic and strategy being one point.",
    (
        GENERATOR_OR_ALL,
        *known("embedder"),
        Column("measure", "VARCHAR", "`overall` or `gap`, as in `set_separation`."),
        Column("adjusted", "BOOLEAN", "True where additive effects of topic and strategy were first taken from both."),
        count("points", "The points correlated."),
        count("left_out", "Those that lack either figure."),
        count("topics", "The topics of the correlated points: the n of the interval."),
        figure("r", "Pearson's r; null for the `reason` given."),
        figure("low", "The lower end of its 95% jackknife interval over topics; null for the `reason` given."),
        figure("high", "Its upper end; null likewise."),
        REASON,
    ),
    key=("generator", "embedder", "measure", "adjusted"),
)

SET_DIRECTIONS = Table(
    "set_directions",
    "One row per two generators, strategy and embedder, and pooled over either: whether a literature set moves both "
    "generators' ideas the same way from their `none` means. "
    "A family of tests is one embedder, each way of pooling apart.",
    (
        label("generator", "The first of the two by name; null for all pairs pooled."),
        label("other_generator", "The second; null likewise."),
        label("strategy", "The retrieval strategy; null for the mean over strategies."),
        *known("embedder"),
        count("topics", "The topics compared: the n of the intervals."),
        count("cells", "The combinations of pair, topic and strategy compared."),
        count("cells_left_out", "Those without two sets in which both generators have a direction."),
        figure("same_set", "The mean cosine similarity of their directions for one set; null without cells."),
        figure("different_sets", "That for two sets of one topic and strategy; null likewise."),
        figure("difference", "`same_set` minus `different_sets`: the part that is the set's own; null likewise."),
        *interval_of("difference"),
        *TEST,
    ),
    key=("generator", "other_generator", "strategy", "embedder"),
)

COMPARISON_CHANGES = Table(
    "comparison_changes",
    "One row per comparison, pair of generators, strategy and quantity, and pooled over pairs and over strategies: "
    "after minus before, on the cells that both sides have. "
    "A family of tests is one comparison and one embedder and view, judge or `proxy`, each way of pooling apart.",
    (
        Column("comparison", "VARCHAR", "Its `name` in the study file."),
        label("before_generator", "The pair's generator under `before`; null for all pairs pooled."),
        label("after_generator", "Its generator under `after`; null likewise."),
        label("strategy", "The retrieval strategy; null for the mean over all but `none`."),
        Column("kind", "VARCHAR", "`level` for the quantity itself; `effect` for the strategy minus its baseline."),
        Column("measure", "VARCHAR", "A measure of `diversity_effects`, or `score`, `leaders` or `reuse`."),
        label("embedder", "The model that made the embeddings; null unless diversity was measured."),
        label("view", "The text that was embedded; null except for diversity."),
        label("judge", "The model that judged; null except for a score."),
        label("metric", "What it judged; null likewise."),
        label("format", "The judge's `format` in `judge_scores`; null likewise."),
        label("component", "The component whose leading paper is reused; null except for `reuse`."),
        Column("proxy", "BOOLEAN", "Whether a proxy scored either side; null except for attribution.", nullable=True),
        count("topics", "The topics with a matched cell: the n of the intervals."),
        count("pairs", "The pairs with one."),
        count("cells", "The combinations of pair, topic and strategy that both sides have."),
        count("cells_left_out", "Those in which either side has no value."),
        figure("before", "The mean under `before`, over the matched cells; null without any."),
        figure("after", "The mean under `after`; null likewise."),
        figure("change", "`after` minus `before`; null likewise."),
        *interval_of("change"),
        *TEST,
    ),
    key=(
        *("comparison", "before_generator", "after_generator", "strategy", "kind", "measure"),
        *("embedder", "view", "judge", "metric", "component", "proxy"),
    ),
)
