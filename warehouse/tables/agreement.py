"""The tables of how far judges, people and attribution agree."""

from ..declaration import Check, Column, Table, known

JACKKNIFED = (
    Column("value", "DOUBLE", "The statistic; null where it is undefined.", nullable=True),
    Column("low", "DOUBLE", "The lower end of its 95% jackknife interval.", nullable=True),
    Column("high", "DOUBLE", "The upper end.", nullable=True),
    Column("reason", "VARCHAR", "Why there is no value, or no interval.", nullable=True),
    Column("unit", "VARCHAR", "What the jackknife leaves out: `topic`, or `idea` in a labelled file without topics."),
    Column("p", "DOUBLE", "Of the two-sided test against chance; null for MAE and macro-F1.", nullable=True),
    Column("q", "DOUBLE", "`p` after Benjamini-Hochberg correction over the study's rows.", nullable=True),
)
FORMAT = Column("format", "VARCHAR", "`json` for written verdicts, `probabilities` for expected scores.")
_DATASET = Column("dataset", "VARCHAR", "The labelled file's `name`, or its file name.")
_CALIBRATED = Column(
    "metric", "VARCHAR", "The metric that is labelled; `unaided_novelty` for novelty that comes without papers."
)


def gaps_have_reasons(table: str) -> tuple[Check, ...]:
    offenders = f"from {table} where not coalesce(isfinite(value) and value between low and high, reason is not null)"
    return (Check("gaps_have_reasons", "A row has a value inside its interval, or a reason.", offenders),)


_SCORES = (
    *known("metric"),
    Column(
        "comparison",
        "VARCHAR",
        "`judge_judge`, `human_human`, or `human_judge` for a judge against each idea's mean human rating.",
    ),
    Column(
        "pooling",
        "VARCHAR",
        "`pair`; `all`, for three raters or more on the ideas that all scored; or, for people, "
        "`mean_of_pairs`, each pair on the ideas that it shares and weighted by them.",
    ),
    Column("rater", "VARCHAR", "A judge or a person; null where raters are pooled.", nullable=True),
    Column("other_rater", "VARCHAR", "The second; null where pooled, and for the mean rating.", nullable=True),
    Column("statistic", "VARCHAR", "`kappa` (quadratic weights), `icc_a1`, `icc_c1`, `spearman` or `mae`."),
    *JACKKNIFED,
    Column(
        "boot_low",
        "DOUBLE",
        "For kappa and the ICCs, the percentile bootstrap of topics, which is too narrow on few.",
        nullable=True,
    ),
    Column("boot_high", "DOUBLE", "Its upper end.", nullable=True),
    Column("raters", "INTEGER", "The judges or people compared, the mean rating counting as one."),
    Column("topics", "INTEGER", "The topics of the ideas compared."),
    Column("ideas", "INTEGER", "The ideas compared."),
    Column("left_out", "INTEGER", "Ideas put to them that too few scored; in `human_judge`, of the rated ones."),
    Column("unscored", "INTEGER", "These judges' unscored verdicts; in `human_judge`, on the rated ideas."),
    Column("small_judge", "BOOLEAN", "True where a judge's scores are expected scores, as an `hf` judge's are."),
)
_SCORES_KEY = ("metric", "comparison", "pooling", "rater", "other_rater", "statistic")

JUDGE_AGREEMENT = Table(
    "judge_agreement",
    "One row per metric, judges compared and statistic: how far judges agree on the scores of ideas.",
    _SCORES,
    key=_SCORES_KEY,
    rules=gaps_have_reasons("judge_agreement"),
)

HUMAN_AGREEMENT = Table(
    "human_agreement",
    "One row per metric, raters compared and statistic: how far people agree with each judge and with each other.",
    (*_SCORES, Column("outdated", "INTEGER", "These people's ratings of what the study no longer shows; left out.")),
    key=_SCORES_KEY,
    rules=gaps_have_reasons("human_agreement"),
)

RANKING_AGREEMENT = Table(
    "ranking_agreement",
    "One row per scorer, comparison, component and statistic: people's rankings of the papers behind a component, "
    "against its shares and against each other.",
    (
        Column("scorer", "VARCHAR", "The scorer of the ideas compared; null for all ranked ideas.", nullable=True),
        Column("proxy", "BOOLEAN", "True where it stands in for a generator with closed weights.", nullable=True),
        Column("comparison", "VARCHAR", "`human_attribution` or `human_human`."),
        Column("component", "VARCHAR", "The component; null for all of them.", nullable=True),
        Column(
            "statistic",
            "VARCHAR",
            "`spearman`, the mean correlation over a component's papers, or `same_leader`, how often the first agree.",
        ),
        *JACKKNIFED,
        Column("chance", "DOUBLE", "What a random order of the papers would give.", nullable=True),
        Column("ideas", "INTEGER", "The ideas compared."),
        Column("compared", "INTEGER", "The rankings compared, or in `human_human` the pairs of rankings."),
        Column("left_out", "INTEGER", "Those in which one side sets no paper above another."),
        Column("unmatched", "INTEGER", "Rankings that no scorer's shares meet, or in `human_human` no other person."),
        Column("outdated", "INTEGER", "Rankings of what the study no longer shows, also left out."),
    ),
    key=("scorer", "proxy", "comparison", "component", "statistic"),
    rules=gaps_have_reasons("ranking_agreement"),
)

CALIBRATION_VERDICTS = Table(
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
)

CALIBRATION_RESULTS = Table(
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
)
