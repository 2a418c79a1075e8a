from datetime import date

import polars as pl

from ideatrace.stages.ideas.generator_checks import check_generators
from ideatrace.studies.schema import Study


def test_a_late_release_and_a_judge_of_its_own_ideas_are_warned_of():
    study = Study(
        name="trial",
        corpus={"sources": [{"starter": True}]},
        topics=["Parsing"],
        generators=[
            {"model": "hf/lab/Writer", "released": "2026-02-01", "label": "late"},
            {"model": "openai/early", "released": "2025-01-01", "family": "e"},
            "openai/undated",
        ],
        judging={
            "judges": ["openai/writer"],
            "metrics": ["quality", {"name": "local_novelty", "judges": [{"model": "openai/kin", "family": "e"}]}],
        },
    )
    published, notes = pl.Series([date(2026, 1, 31), date(2026, 2, 1), None]), []
    assert check_generators(study, published, notes).select("earlier", "own_judges", "related_judges").rows() == [
        (1, ["openai/writer"], []),
        (0, [], ["openai/kin"]),
        (None, [], []),
    ]
    assert notes == [
        "late was released by 2026-02-01, after 1 of the corpus's 2 dated papers, and may have seen them in training.",
        "The judge openai/writer rates its own ideas, as late, and may favour them.",
        "The judge openai/kin is of the family of openai/early, and may favour it.",
    ]
