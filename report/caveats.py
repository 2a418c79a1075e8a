"""What a reader must know before trusting a study's numbers."""

from collections.abc import Iterator

import duckdb
import polars as pl

from ..warehouse.subjects import ANALYSIS
from . import leaderboard_findings
from .prompts_used import unlike_conditions
from .study_view import StudyView, distinct, total
from .wording import SMALL_JUDGE, STARTER, counted, listed, percent


def caveats(connection: duckdb.DuckDBPyConnection, study: str) -> list[str]:
    view = StudyView(connection, study)
    sentences = [
        *([STARTER] if view.uses_starter else []),
        *_unfinished_tables(view),
        *unlike_conditions(view),
        *_mixed_formats(view),
        *_held_reasoning(view),
        *_single_sets(view),
        *_left_out(view),
        *_set_aside_ratings(view),
        *_stand_ins(view),
        *leaderboard_findings.caveats(view),
        *view["notes"]["note"],
        *_fillers(view),
    ]
    return list(dict.fromkeys(sentences))


def _unfinished_tables(view: StudyView) -> Iterator[str]:
    stages = view["stages"]
    if view.is_outdated:
        yield (
            "An earlier release made these tables, so their intervals are withheld, and other figures may change: "
            "run the study again, which rebuilds them from the stored replies."
        )
    for table, reason in stages.filter(state="failed").select("table_name", "reason").rows():
        yield f"The table {table} failed and is published empty: {reason.rstrip('.')}."
    if len(stale := stages.filter(state="stale")):
        yield f"Stale, and so published empty until the study is run in full: {listed(stale['table_name'])}."
    if len(waiting := stages.filter(state="fresh", complete=False)):
        # Every analysis table below an incomplete one is incomplete too, and naming them all would bury the cause.
        causes = waiting.filter(pl.col("stage") != ANALYSIS)
        names = listed((causes if len(causes) else waiting)["table_name"])
        yield f"Model calls are outstanding for {names}, so figures may change when the study is run again."


def _mixed_formats(view: StudyView) -> Iterator[str]:
    formats = view.query(
        """select format, list(distinct generator order by generator) from ideas
           where study = $study and status = 'ok' group by format order by format"""
    )
    if len(formats) > 1:
        kinds = "; ".join(f"{name}: {listed(generators)}" for name, generators in formats.rows())
        yield (
            f"The generators wrote in different formats ({kinds}), "
            "so a difference between them may come from the format and not the model."
        )


def _held_reasoning(view: StudyView) -> Iterator[str]:
    generators = view.settings.get("generators", ())
    thinking = {spec["label"] or spec["model"] for spec in generators if spec.get("reasoning") not in (None, "off")}
    if names := sorted(thinking & set(view["idea_leaders"]["generator"])):
        yield (
            f"Attribution holds the reasoning of {listed(names)} fixed, so it misses what a paper gave through that "
            "reasoning, and does not compare like for like with ideas written without."
        )


def _single_sets(view: StudyView) -> Iterator[str]:
    cells = view["diversity"].filter(view="full").drop_nulls("overall")
    if single := cells["between_set"].null_count():
        yield (
            f"In {single:,} of {counted(len(cells), 'cell')} all usable ideas come from one set, "
            "so overall diversity there is the same number as within-set diversity."
        )


def _left_out(view: StudyView) -> Iterator[str]:
    ideas = view.query(
        "select generator, status, count(*) as n from ideas where study = $study group by all order by all"
    )
    for generator in distinct(ideas, "generator"):
        if failures := _failures(ideas.filter(generator=generator), "idea"):
            yield f"Left out of every figure, as unusable, from {generator}: {failures}."

    usable = view.row("select count(*) as n from ideas where study = $study and status = 'ok' and not top_up")["n"]
    embedded = view["diversity"].filter(view="full").group_by("embedder").agg(pl.col("ideas").sum()).sort("embedder")
    for embedder, count in embedded.rows():
        if count < usable:
            by = f" by {embedder}" if embedder else ""
            yield f"Left out of diversity, as not embedded{by}: {usable - count:,} of {counted(usable, 'usable idea')}."

    attributed = view.query(
        "select status, count(*) as n from attributed_ideas where study = $study group by all order by all"
    )
    if failures := _failures(attributed, "chosen idea"):
        yield f"Left out of attribution, as unscored: {failures}."
    unled = view.row(
        """select count(distinct idea_id) as n from attributions where study = $study and share is null"""
    )["n"]
    if unled:
        yield f"In {counted(unled, 'scored idea')}, a component has no leader: it is empty, or no paper moves it."
    if ties := view.row("select count(*) as n from leading_papers where study = $study and tied")["n"]:
        yield f"Papers tied for the lead in {counted(ties, 'component')}; the earlier in the prompt was counted."

    verdicts = view.query(
        """select judge, metric, status, count(*) as n from judge_scores
           where study = $study and metric in $metrics group by all order by all""",
        metrics=[scale.name for scale in view.scales],
    )
    for (judge, metric), rows in verdicts.group_by("judge", "metric", maintain_order=True):
        if failures := _failures(rows, "judged idea"):
            yield f"Left out of {metric}, as unscored by {judge}: {failures}."


def _set_aside_ratings(view: StudyView) -> Iterator[str]:
    for table, verb in (("human_ratings", "rated"), ("human_rankings", "ranked the papers of")):
        if view.has(table) and len(rows := view[table].remove("is_current")):
            yield (
                f"People {verb} {counted(rows['idea_id'].n_unique(), 'idea')} whose text, papers or scale the study no "
                f"longer has. Those answers stay in {table} with the text that was shown, and count in no figure."
            )


def _failures(statuses: pl.DataFrame, noun: str) -> str | None:
    failed = statuses.filter(pl.col("status") != "ok")
    if failed.is_empty():
        return None
    causes = ", ".join(f"{count:,} {status}" for status, count in failed.select("status", "n").rows())
    return f"{total(failed, 'n'):,} of {counted(total(statuses, 'n'), noun)} ({causes})"


def _stand_ins(view: StudyView) -> Iterator[str]:
    proxied = view["idea_leaders"].filter(proxy=True, status="ok")
    for scorer in distinct(proxied, "scorer"):
        generators = listed(distinct(proxied.filter(scorer=scorer), "generator"))
        yield f"Attribution for {generators} was scored by the proxy {scorer}, and shows what the proxy depends on."
    small = view.query("select distinct judge from judge_scores where study = $study and format = 'probabilities'")
    if len(small):
        judges = listed(distinct(small, "judge"))
        yield f"Scores from {judges} are expected values of token probabilities. {SMALL_JUDGE}"


def _fillers(view: StudyView) -> Iterator[str]:
    filled = view["filler_shares"].filter(pl.col("fillers") > 0)
    if len(filled):
        shares = listed(f"{percent(share)} for {name}" for name, share in filled.select("strategy", "share").rows())
        yield f"Fillers, taken where a strategy ran dry, make up this share of its papers: {shares}."
