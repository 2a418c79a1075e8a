"""The analysis tables that SQL cannot build: those that need vectors, eigenvalues or quantile functions."""

from dataclasses import replace

from ..declaration import GLOSSARY, Check, Column, Table, known


def figure(name: str, description: str) -> Column:
    return Column(name, "DOUBLE", description, nullable=True)


def count(name: str, description: str) -> Column:
    return Column(name, "BIGINT", description)


GENERATOR_OR_ALL = Column(
    "generator", "VARCHAR", "The model that wrote the ideas; null for all of them pooled.", nullable=True
)
EMBEDDER_IF_ANY = replace(
    GLOSSARY["embedder"], description="The model that made the embeddings; null if there are none.", nullable=True
)
REASON = Column("reason", "VARCHAR", "Why there is no interval; null where there is one.", nullable=True)

PAIR_DISTANCES = Table(
    "pair_distances",
    "One row per pair of usable ideas from one group, embedder and view. Top-ups are included.",
    (
        Column("idea_id", "VARCHAR", "The idea with the lower sample number."),
        Column("other_id", "VARCHAR", "The idea with the higher one."),
        *known("embedder", "view"),
        Column("distance", "DOUBLE", "Their cosine distance, from 0 to 2."),
    ),
    key=("idea_id", "other_id", "embedder", "view"),
    rules=(
        Check(
            "distances_are_in_range",
            "Every distance lies between 0 and 2.",
            "from pair_distances where distance not between 0 and 2",
        ),
    ),
)

CELL_DISTANCES = Table(
    "cell_distances",
    "One row per cell with embedded ideas, embedder and view: the measures that need all its pairs. "
    "Query `diversity`, which adds the rest.",
    (
        *known("generator", "topic", "strategy", "embedder", "view"),
        count("ideas", "The ideas measured. Top-ups stay out."),
        figure("between_set", "The mean cosine distance between ideas of different groups; null below two groups."),
        figure("overall", "The mean cosine distance over all pairs; null below two ideas."),
        figure("nearest_neighbour", "The mean cosine distance to the closest other idea; null below two ideas."),
        figure("vendi", "The Vendi score; null below two ideas."),
    ),
    key=("generator", "topic", "strategy", "embedder", "view"),
)

SUBSAMPLED_DIVERSITY = Table(
    "subsampled_diversity",
    "One row per cell, embedder, view and size at which it is compared with another cell: "
    "the measures that move with the number of ideas, averaged over subsamples of that size.",
    (
        *known("generator", "topic", "strategy", "embedder", "view"),
        count("size", "The ideas in a subsample: at least two, and at most all of the cell's."),
        Column("nearest_neighbour", "DOUBLE", "As in `diversity`: the exact mean over all subsamples."),
        Column("vendi", "DOUBLE", "As in `diversity`: the mean over seeded subsamples."),
    ),
    key=("generator", "topic", "strategy", "embedder", "view", "size"),
)

IDEA_MAP = Table(
    "idea_map",
    "One row per usable idea and embedder: its place on the first two principal components of its topic's ideas. "
    "For pictures only; top-ups stay out.",
    (
        *known("idea_id", "topic", "embedder"),
        Column("x", "DOUBLE", "The first component of the `full` view."),
        Column("y", "DOUBLE", "The second."),
        figure("x_variance", "The share of the topic's variance along x; null if its ideas coincide."),
        figure("y_variance", "The share along y; null if its ideas coincide."),
    ),
    key=("idea_id", "embedder"),
)

GENERATOR_FAMILIES = Table(
    "generator_families",
    "One row per generator of the study file: its family. Families weigh equally wherever generators are pooled.",
    (*known("generator"), Column("family", "VARCHAR", "Its `family` setting, or else its own name.")),
    key=("generator",),
)

BOOTSTRAP = (
    figure("boot_low", "The 2.5th percentile of the paper's bootstrap, which is too narrow; null where `low` is."),
    figure("boot_high", "Its 97.5th percentile; null likewise."),
)
TEST = (
    figure("p", "The two-sided p value of the test that goes with the interval; null where `low` is."),
    figure("q", "`p` after Benjamini-Hochberg correction within the row's family of tests; null likewise."),
)

EFFECT = (
    count("topics", "The topics in which both conditions were measured: the n of the interval."),
    count("generators", "The generators for which they were."),
    count("cells", "The strategy's cells that were paired with their baseline."),
    count("cells_left_out", "Those that were not, because either side has no value."),
    count("ideas", "The ideas in the paired cells."),
    count("baseline_ideas", "The ideas in their baselines."),
    figure("value", "The strategy's mean over the paired cells; null without any."),
    figure("baseline", "The baseline's mean over the same generators and topics; null without any."),
    figure("effect", "`value` minus `baseline`; null without paired cells."),
    figure("relative", "`effect` over `baseline`, so that -0.1 is 10% lower; null if the baseline is null or 0."),
    figure("low", "The lower end of the 95% interval of `effect` over topics; null for the `reason` given."),
    figure("high", "Its upper end; null likewise."),
    REASON,
    *BOOTSTRAP,
    *TEST,
)

DIVERSITY_EFFECTS = Table(
    "diversity_effects",
    "One row per generator, strategy, embedder, view and measure, and one pooled over generators: "
    "the strategy's diversity minus that of `none`, paired by topic. "
    "A family of tests is one embedder and view, pooled rows apart.",
    (
        GENERATOR_OR_ALL,
        *known("strategy"),
        EMBEDDER_IF_ANY,
        *known("view"),
        Column("measure", "VARCHAR", "`within_set`, `between_set`, `overall`, `nearest_neighbour` or `vendi`."),
        *EFFECT,
    ),
    key=("generator", "strategy", "embedder", "view", "measure"),
)

SCORE_EFFECTS = Table(
    "score_effects",
    "One row per generator, strategy, judge and metric, and one pooled over generators: "
    "the strategy's mean score minus the baseline's, paired by topic. "
    "A family of tests is one judge, pooled rows apart.",
    (
        GENERATOR_OR_ALL,
        *known("strategy", "judge", "metric"),
        Column("format", "VARCHAR", "The judge's `format` in `judge_scores`."),
        Column("baseline_strategy", "VARCHAR", "`none`; or `semantic` for a metric judged against the papers."),
        *EFFECT,
    ),
    key=("generator", "strategy", "judge", "metric"),
)

VARIATION_CORRELATIONS = Table(
    "variation_correlations",
    "One row per generator, scorer, embedder and centring, and one pooled over generators: the correlation of "
    "source variation with diversity across groups. Proxy-scored groups are pooled apart.",
    (
        GENERATOR_OR_ALL,
        Column("scorer", "VARCHAR", "The model that scored; null if pooled, or if there is none.", nullable=True),
        *known("proxy"),
        EMBEDDER_IF_ANY,
        Column("centred", "BOOLEAN", "True where each cell's mean was first taken from both quantities."),
        count("groups", "The groups correlated."),
        count("left_out", "The attributed groups with fewer than two scored and embedded ideas."),
        count("cells", "The cells that the correlated groups come from."),
        count("topics", "Their topics: the n of the interval."),
        figure("r", "Pearson's r; null for the `reason` given."),
        figure("low", "The lower end of its 95% jackknife interval over topics; null for the `reason` given."),
        figure("high", "Its upper end; null likewise."),
        REASON,
    ),
    key=("generator", "scorer", "proxy", "embedder", "centred"),
)
