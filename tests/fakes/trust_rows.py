"""Shuffles, decoys, float32 scores and reported sources for a synthetic study's attributed ideas."""

import numpy as np

from ideatrace.methods.attribution import balanced_orders
from ideatrace.studies.sections.ideas import COMPONENTS


def add_trust_rows(rows, design):
    rng = np.random.default_rng(design.seed + 1)
    ideas = {row["idea_id"]: row for row in rows["ideas"]}
    papers = {(row["set_id"], row["position"]): row["paper_id"] for row in rows["literature_sets"]}
    places = range(1, design.papers + 1)

    def scoring(attributed, order, **labels):
        idea, failed = ideas[attributed["idea_id"]], rng.random() < design.failures / 8
        same = attributed | {"generator": idea["generator"], "set_id": idea["set_id"]} | labels
        for component in COMPONENTS:
            for position, at, share in zip(places, order, rng.dirichlet(4 / np.array(places)), strict=True):
                ending = {"status": "unavailable"} if failed else {"jsd": share / 20, "share": share}
                place = {"component": component, "position": position, "paper_id": papers[idea["set_id"], at + 1]}
                yield same | place | ending

    for number, attributed in enumerate(row for row in rows["attributed_ideas"] if row["status"] == "ok"):
        for shuffle, order in enumerate(balanced_orders(design.papers, design.papers, 0), 1):
            rows["shuffled_attributions"] += scoring(attributed, order, design="rescored", shuffle=shuffle)
        rows["decoy_attributions"] += scoring(attributed, range(design.papers))
        if number % 3 == 0:
            rows["float32_attributions"] += scoring(attributed, range(design.papers))
        for asked, usable in (("during", True), ("after", rng.random() >= design.failures)):
            for component in COMPONENTS:
                named = [place for place in places if rng.random() < 0.4]
                ending = {"status": "ok", "positions": named} if usable else {"status": "malformed"}
                rows["reported_sources"].append(attributed | {"asked": asked, "component": component} | ending)
