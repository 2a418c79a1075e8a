"""A small published study of idea sets for people to mark, written without a run."""

from datetime import datetime
from itertools import product

import numpy as np

from fakes.rated_study import SECRET, publish_rows
from ideatrace.stages.ratings.pages import stored_value
from ideatrace.warehouse.records.ratings import Answer

MODES = ("set", "sampled")


def set_rows(generators=("secret-a", "secret-b"), text="Plain words", instances=6, cards=3):
    """A set's id is `generator/mode/instance`. The first generator's second sampled card fails on instance 0."""
    rows = {"cards": [], "instance_sources": []}
    for number in range(instances):
        instance = {"instance_id": f"{SECRET}-i{number}"}
        rows["instance_sources"] += [
            instance
            | {"position": at, "paper_id": f"{SECRET}-p{at}", "title": f"Paper {number}.{at}", "abstract": text}
            for at in (1, 2)
        ]
        for generator, mode, place in product(generators, MODES, range(1, cards + 1)):
            name = f"{generator}/{mode}/{number}"
            card = {"card_id": f"{name}/{place}", "card_set_id": name, "generator": generator, "mode": mode}
            words = {"gap": text, "claim": f"Claim {len(rows['cards'])}", "method": text, "status": "ok"}
            failed = (generator, mode, number, place) == (generators[0], "sampled", 0, 2)
            rows["cards"].append(instance | card | {"place": place} | ({"status": "malformed"} if failed else words))
    return rows


def publish_sets(lab, rows, **changes):
    (lab.folder / "instances.jsonl").touch()
    sections = {"instances": {"files": ["instances.jsonl"]}, "idea_sets": {"generators": ["hf/some/writer"]}}
    return publish_rows(lab, rows, **sections | {"generators": [], "rating": {}} | changes)


def mark_rows(cards, raters=("ann", "bo", "cy"), seed=0):
    """Rows of `set_marks` at random, on the complete sets. One page in five is not current."""
    rng, sets = np.random.default_rng(seed), {}
    for card in cards:
        sets.setdefault(card["card_set_id"], []).append(card)
    rows = []
    for own, rater in product(sets.values(), raters):
        standing = "current" if rng.random() < 0.8 else "other_sources"
        page = {
            "rater": rater,
            "shown": own[0]["card_set_id"],
            "standing": standing,
            "is_current": standing == "current",
        }
        page |= {"rated_at": datetime(2026, 1, 2), "shown_at": 1, "card_text": "Text"}
        if all(card["status"] == "ok" for card in own):
            rows += [c | page | {"promising": bool(rng.random() < 0.5), "idea": int(rng.integers(1, 4))} for c in own]
    return rows


def marked(rater, page, *letters):
    """Answers to the page's first questions, each as a string of letters."""
    given = zip(page.task.questions, letters, strict=False)
    return [Answer(rater, page, question, stored_value(page, list(own), question)) for question, own in given]
