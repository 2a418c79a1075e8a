"""The tables of the subject `judging` that Python builds."""

from functools import partial

from ...studies.model_spec import ModelSpec
from ...studies.schema import Study
from ..declaration import Check, Column, Table, known
from ..subjects import Stage
from .columns import DETAIL, EFFECT, GENERATOR_OR_ALL, JACKKNIFED, gaps_have_reasons

table = partial(Table, subject="judging")


def _calibrated_judges(study: Study) -> tuple[ModelSpec, ...]:
    assert study.calibration
    return tuple(judge for rubric in study.calibration.rubrics(study.judging).values() for judge in rubric.judges)


def _searchers(study: Study) -> list[ModelSpec | None]:
    assert study.judging
    return [study.judging.search.model, study.embedder if study.judging.search.is_local else None]


JUDGE_SCORES = table(
    "judge_scores",
    "One row per judged idea, judge and metric, scored or not.",
    (
        *known("idea_id", "judge", "metric"),
        Column(
            "score",
            "DOUBLE",
            "On the metric's scale in `metrics`; null if unscored.",
            nullable=True,
        ),
        Column(
            "status",
            "VARCHAR",
            "`ok`, or why it is unscored: in the words of `ideas.status`, or `search_failed` or `search_empty`.",
        ),
        Column("rationale", "VARCHAR", "The judge's reason, or an `hf` judge's probabilities.", nullable=True),
        Column("format", "VARCHAR", "`json` for a written verdict, `probabilities` for an expected score."),
        DETAIL,
    ),
    key=("idea_id", "judge", "metric"),
    rules=(
        Check(
            "scores_are_on_their_scale",
            "A row has a score exactly when its status is `ok`, and the score is on its metric's scale.",
            """from judge_scores left join metrics using (study, metric)
               where if(status = 'ok', not coalesce(score between low and high, false), score is not null)""",
        ),
    ),
    tier="result",
    stage=Stage.judging,
    settings=("seed", "judging", "prompts"),
    models=lambda study: study.judging.all_judges if study.judging else (),
    wanted=lambda study: study.judging is not None,
)

SCORE_EFFECTS = table(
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
    tier="result",
    settings=("seed", "generators"),
)

METRIC_SCALES = table(
    "metrics",
    "One row per metric that the study judges, and per dimension of one.",
    (
        *known("metric"),
        Column("part_of", "VARCHAR", "The metric that is the mean of this dimension; null for others.", nullable=True),
        Column("label", "VARCHAR", "Its name in the report."),
        Column("low", "INTEGER", "The lowest score."),
        Column("high", "INTEGER", "The highest score."),
        Column("against", "VARCHAR", "What a judge sees beside the idea: `nothing`, its `papers` or `prior_work`."),
        Column("baseline_strategy", "VARCHAR", "What effects are measured from: `none`, or `semantic` for `papers`."),
        Column("per_cell", "INTEGER", "The most ideas judged in a cell; null if all are.", nullable=True),
        Column("searched_in", "VARCHAR", "The only collection that a `prior_work` score speaks for.", nullable=True),
    ),
    key=("metric",),
    stage=Stage.judging,
    settings=("judging",),
    wanted=lambda study: study.judging is not None,
)

NOVELTY_SEARCHES = table(
    "novelty_searches",
    "One row per idea and query in the search for its prior work, whether or not that found any.",
    (
        *known("idea_id"),
        Column("number", "INTEGER", "The query's number for the idea, from 1."),
        Column("place", "VARCHAR", "`corpus`, `library`, `semantic_scholar`, `openalex` or `web`."),
        Column("query", "VARCHAR", "The query; on the web, the tool's, one a line. Null if none.", nullable=True),
        Column("cutoff", "DATE", "Hits had to be earlier than this day; null without `before`.", nullable=True),
        Column("status", "VARCHAR", "`ok`, `empty`, or why it failed, in the words of `ideas.status`."),
        Column("hits", "INTEGER", "The hits kept; null if it failed.", nullable=True),
        Column(
            "left_out",
            "INTEGER",
            "Hits not certain to be earlier than `cutoff`; in a local search, all such papers. Null if it failed.",
            nullable=True,
        ),
        Column("unreadable", "INTEGER", "Hits dropped for want of a title; null if it failed.", nullable=True),
        Column("own_sources", "INTEGER", "Hits dropped as the idea's own papers; null if it failed.", nullable=True),
        Column("searched", "INTEGER", "The papers in a local search, own ones included; else null.", nullable=True),
        Column("found", "VARCHAR", "The hits kept, best first, as a JSON array."),
        Column("detail", "VARCHAR", "What went wrong, where it failed.", nullable=True),
    ),
    key=("idea_id", "number"),
    rules=(
        Check(
            "only_hits_are_ok",
            "A search is `ok` exactly when it kept a hit.",
            "from novelty_searches where (status = 'ok') <> coalesce(hits > 0, false)",
        ),
    ),
    stage=Stage.judging,
    settings=("seed", "judging", "prompts", "embedder", "services"),
    models=_searchers,
    wanted=lambda study: study.judging is not None and study.judging.searches,
)

NOVELTY_EVIDENCE = table(
    "novelty_evidence",
    "One row per idea and work that its judges saw as prior work. An idea with a failed search has none.",
    (
        *known("idea_id"),
        Column("rank", "INTEGER", "Its place in the judges' prompt, from 1."),
        Column("title", "VARCHAR", "The title."),
        Column("abstract", "VARCHAR", "The abstract, or on the web the tool's snippet; null if none.", nullable=True),
        Column("published", "DATE", "The date; a bare month or year is its first day. Null if unknown.", nullable=True),
        Column("url", "VARCHAR", "Its address, as the source gave it; null if unknown.", nullable=True),
        Column("work_id", "VARCHAR", "Its id in the corpus, arXiv id, DOI, service's id or address."),
        Column("similarity", "DOUBLE", "Its cosine with the query; null unless the search is local.", nullable=True),
        Column("number", "INTEGER", "The query in `novelty_searches` that ranked it highest."),
    ),
    key=("idea_id", "rank"),
    stage=Stage.judging,
    settings=("judging",),
)
FORMAT = Column("format", "VARCHAR", "`json` for written verdicts, `probabilities` for expected scores.")
_DATASET = Column("dataset", "VARCHAR", "The labelled file's `name`, or its file name.")
_CALIBRATED = Column(
    "metric", "VARCHAR", "The metric that is labelled; `unaided_novelty` for novelty that comes without papers."
)

CALIBRATION_VERDICTS = table(
    "calibration_verdicts",
    "One row per sampled item of a labelled file, labelled metric and judge, scored or not.",
    (
        _DATASET,
        Column("item", "INTEGER", "The item's line in the file, or its number in Parquet or a JSON array."),
        Column("record_id", "VARCHAR", "Its own `id`, if it has one.", nullable=True),
        Column("topic", "VARCHAR", "Its `topic`, if it has one.", nullable=True),
        _CALIBRATED,
        *known("judge"),
        FORMAT,
        Column("label", "DOUBLE", "The file's label; 1 for `novel` and 0 for `not novel`.", nullable=True),
        Column("second_label", "DOUBLE", "A second rater's, where there is one.", nullable=True),
        Column("label_low", "INTEGER", "The lowest label on the file's scale."),
        Column("label_high", "INTEGER", "The highest."),
        Column("score", "DOUBLE", "The judge's score on the metric's own scale; null if unscored.", nullable=True),
        Column("predicted", "DOUBLE", "That score on the file's scale.", nullable=True),
        Column("status", "VARCHAR", "`ok`, `unlabelled`, `no_papers`, or a status of `judge_scores`."),
        Column("rationale", "VARCHAR", "The judge's reason, or an `hf` judge's probabilities.", nullable=True),
        Column("detail", "VARCHAR", "What went wrong with the call, if anything did.", nullable=True),
        Column("papers_shown", "INTEGER", "The related papers in the prompt."),
        Column("file_items", "INTEGER", "The items in the whole file."),
    ),
    key=("dataset", "item", "metric", "judge"),
    rules=(
        Check(
            "predictions_are_on_their_scale",
            "A row has a prediction exactly when its status is `ok`, and it is on the file's scale.",
            """from calibration_verdicts where (status = 'ok')
               <> coalesce(predicted between label_low - 1e-9 and label_high + 1e-9, false)""",
        ),
    ),
    stage=Stage.judging,
    settings=("seed", "calibration", "judging", "prompts"),
    models=_calibrated_judges,
    wanted=lambda study: study.calibration is not None,
)

CALIBRATION_RESULTS = table(
    "calibration_results",
    "One row per labelled file, metric, judge and statistic: how well the judge predicts the labels.",
    (
        _DATASET,
        _CALIBRATED,
        *known("judge"),
        FORMAT,
        Column("statistic", "VARCHAR", "`mae`, on the file's scale, `macro_f1` or `spearman`."),
        *JACKKNIFED,
        Column("constant", "DOUBLE", "The best that one label, given to all the same items, can do.", nullable=True),
        Column("second_rater", "DOUBLE", "The second rater's, on those of the items that have one.", nullable=True),
        Column("second_low", "DOUBLE", "The lower end of its interval.", nullable=True),
        Column("second_high", "DOUBLE", "The upper end.", nullable=True),
        Column("second_items", "INTEGER", "The items behind `second_rater`."),
        Column("items", "INTEGER", "The items that have a label and a score."),
        Column("unscored", "INTEGER", "Labelled items without a score, which are left out."),
        Column("unlabelled", "INTEGER", "Sampled items without this label."),
        Column("file_items", "INTEGER", "The items in the whole file."),
        Column("label_low", "INTEGER", "The lowest label on the file's scale."),
        Column("label_high", "INTEGER", "The highest."),
    ),
    key=("dataset", "metric", "judge", "statistic"),
    rules=gaps_have_reasons("calibration_results"),
    tier="result",
)
