"""Scores, ratings and rankings of made-up ideas, numbered from 0, in three topics."""

import polars as pl

from ideatrace.warehouse.tables.judging import JUDGE_SCORES
from ideatrace.warehouse.tables.ratings import HUMAN_RANKINGS, HUMAN_RATINGS

IDEAS = pl.DataFrame([{"idea_id": f"i{number}", "topic": f"t{number % 3}"} for number in range(40)])


def judged(judge, scores, **more):
    about = {"judge": judge, "metric": "local_novelty", "format": "json"} | more
    return pl.DataFrame([about | {"idea_id": f"i{n}", "score": s} for n, s in enumerate(scores)], JUDGE_SCORES.schema)


def rated(rater, scores, first=0, **more):
    about = {"rater": rater, "metric": "local_novelty", "is_current": True} | more
    rows = [about | {"idea_id": f"i{n}", "score": score} for n, score in enumerate(scores, first)]
    return pl.DataFrame(rows, HUMAN_RATINGS.schema)


def ranked(rater, idea, ranks, **more):
    about = {"rater": rater, "idea_id": f"i{idea}", "component": "approach", "is_current": True, "shown": "x"} | more
    rows = [about | {"paper_id": f"p{n}", "rank": rank} for n, rank in enumerate(ranks)]
    return pl.DataFrame(rows, HUMAN_RANKINGS.schema)


def shares(idea, parts, **more):
    about = {"idea_id": f"i{idea}", "component": "approach", "scorer": "m", "proxy": False} | more
    rows = [about | {"paper_id": f"p{n}", "position": n + 1, "share": share} for n, share in enumerate(parts)]
    return pl.DataFrame(rows, schema_overrides={"share": pl.Float64})
