"""Are the ideas of `ideate` preferred to those of the same model simply asked, and to those of a bare set-up?

    python benchmarks/ideation.py [PAPERS FOLDER]

With no arguments, it counts the verdicts in ideation.jsonl, which are model-labelled. With them, it writes ideas anew,
and FOLDER/pairs.jsonl. That has the same form without verdicts. FOLDER/order-1.jsonl and order-2.jsonl have each pair
in one order and in the other, shuffled and without their origins, for different judges. Each judge is asked:

    Which of the two ideas would a researcher on this topic rather keep? Weigh whether it is about the topic, makes
    technical sense, is specific enough to start on, and goes beyond what is standard. Length and form earn nothing.
"""

import argparse
import json
import random
import sys
from pathlib import Path
from typing import Any

import polars as pl
from on_topic import TOPICS, study_of
from scipy import stats

from ideatrace.assets.graph import recipes
from ideatrace.models.asking import ask
from ideatrace.models.interface import Request, Sampling
from ideatrace.orchestration.commands.ideate_begin import begin
from ideatrace.orchestration.commands.ideate_run import calls_of, ranked_library, read_corpus
from ideatrace.stages.ideate.listing import list_ideas
from ideatrace.studies.ideation import IdeationRequest
from ideatrace.studies.loading import load_study
from ideatrace.studies.schema import Study
from ideatrace.studies.sections.ideas import COMPONENTS, Shortlist
from ideatrace.warehouse.home import Home

IDEAS, LEAST_SHARE = 3, 0.7
PLAIN = "Propose one new research idea on this topic: {}\nGive a title, and describe the idea in one paragraph."


def default_study(home: Home, papers: Path, topic: str) -> Study:
    request = IdeationRequest(topic=topic, library=papers, form="testable")
    if not (path := home.saved_study(request.name)).exists():
        begin(home, request)
    return load_study(path)


def listed(home: Home, study: Study) -> list[str]:
    """The first ideas of its list, as prose: the names of the parts would tell a judge where each is from."""
    with calls_of(home, study) as calls:
        library = ranked_library(calls, study, *read_corpus(home, study, freeze=False, notes=[]))
        for sets in range(2, 20):
            listing = list_ideas(study, recipes(), calls, library, sets)
            if len(found := listing.shortlist.filter(pl.col("number") <= IDEAS)) == IDEAS:
                break
    print(study.name, study.topics[0], listing.shortlist["dropped"].to_list(), file=sys.stderr, flush=True)
    ideas = found.join(listing.ideas, on="idea_id", maintain_order="left")
    return [f"{idea['title']}\n{' '.join(idea[name] for name in COMPONENTS)}" for idea in ideas.to_dicts()]


def simply_asked(home: Home, study: Study) -> dict[str, list[str]]:
    """With the study's model and sampling. A reply that reaches the cap is asked for again."""
    sampling = Sampling(study.ideas.temperature, study.ideas.top_p, max_tokens=500)
    requests = [Request(PLAIN.format(topic), (), sampling, (draw,)) for topic in TOPICS for draw in range(IDEAS)]
    with calls_of(home, study) as calls:
        texts = iter(one.answer.values["text"] for one in ask(calls, study.generators[0], requests, 5) if one.answer)
        return {topic: [next(texts) for _ in range(IDEAS)] for topic in TOPICS}


def write_pairs(papers: Path, folder: Path) -> None:
    home, draw, pairs = Home(folder), random.Random(0), list[dict[str, Any]]()
    studies = {topic: default_study(home, papers, topic) for topic in TOPICS}
    plain = simply_asked(home, studies[TOPICS[0]])
    for topic, study in studies.items():
        bare = study_of(papers, topic, "guided").model_copy(update={"shortlist": Shortlist()})
        ours = listed(home, study)
        for rival, others in (("simply asked", plain[topic]), ("bare set-up", listed(home, bare))):
            pairs += [
                {"topic": topic, "rival": rival, "ours": one, "theirs": other, "ours_first": draw.random() < 0.5}
                for one, other in zip(ours, others, strict=True)
            ]
    draw.shuffle(pairs)
    table = pl.DataFrame(pairs).with_row_index("pair", 1)
    table.write_ndjson(folder / "pairs.jsonl")
    for order, first in enumerate((pl.col("ours_first"), ~pl.col("ours_first")), 1):
        sides = {
            "a": pl.when(first).then("ours").otherwise("theirs"),
            "b": pl.when(first).then("theirs").otherwise("ours"),
        }
        table.select("pair", "topic", **sides).write_ndjson(folder / f"order-{order}.jsonl")


def count_verdicts() -> None:
    """`verdicts` has "ours", "theirs" or "neither" for each order. A pair is won only in both."""
    lines = Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    pairs = pl.DataFrame(map(json.loads, lines)).with_columns(
        won=pl.col("verdicts").list.count_matches("ours") == 2,
        lost=pl.col("verdicts").list.count_matches("theirs") == 2,
    )
    for (rival,), own in pairs.sort("rival").group_by("rival", maintain_order=True):
        won, lost = own["won"].sum(), own["lost"].sum()
        low, high = stats.binomtest(int(won), len(own)).proportion_ci()
        print(
            f"against {rival}: {won} of {len(own)} won ({won / len(own):.0%}; exact 95% interval {low:.0%} to "
            f"{high:.0%}), {lost} lost, {len(own) - won - lost} undecided"
        )
    sys.exit(bool((pairs.group_by("rival").agg(pl.mean("won"))["won"] < LEAST_SHARE).any()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("papers", "folder"):
        parser.add_argument(name, type=lambda path: Path(path).resolve(), nargs="?")
    options = parser.parse_args()
    write_pairs(options.papers, options.folder) if options.folder else count_verdicts()


if __name__ == "__main__":
    main()
