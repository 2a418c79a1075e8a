"""The subjects that divide the code and the tables, and the stages that divide a run."""

from enum import StrEnum

SUBJECTS = {
    "corpus": "Which papers are there, and who cites whom?",
    "literature": "Which papers is a model shown?",
    "ideas": "What did it write?",
    "diversity": "How different are the ideas?",
    "attribution": "Which papers did an idea draw on?",
    "judging": "How good and how new are the ideas?",
    "comparisons": "What changes between two methods, and does a finding hold for other topics, embedders and judges?",
    "ratings": "What do people think, and do the judges agree?",
    "audit": "Which references does a model suggest, and do they exist?",
    "idea_sets": "Is a set of ideas both good and varied?",
    "training": "Can a model be trained to write such sets?",
}
# Their results differ between a pilot and the full study.
PILOTED = ("ideas", "diversity", "attribution", "judging", "comparisons", "ratings")
# Stands for the subject of the tables that describe the other tables.
RUNS = "runs"
# The ledger books these calls of `ideate` under names that no table has, so that `prune` keeps their results.
IDEATE_SEARCHES, IDEATE_PLANS = "ideate_searches", "ideate_plans"


class Stage(StrEnum):
    """The values of `run --until`, in their order. A stage is what needs the same models at hand."""

    corpus = "corpus"
    literature = "literature"
    ideas = "ideas"
    attribution = "attribution"
    judging = "judging"
    audit = "audit"
    instances = "instances"
    cards = "cards"
    evaluation = "evaluation"
    execution = "execution"


STAGES = tuple(stage.value for stage in Stage)
# The stage of the tables that call no model. They are built as far as their inputs allow.
ANALYSIS = "analysis"
