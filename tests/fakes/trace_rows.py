"""Traces and controls for a synthetic study's attributed ideas."""

import numpy as np

from ideatrace.models.replies.idea_form import component_spans
from ideatrace.studies.sections.ideas import COMPONENTS


def add_trace_rows(rows, design):
    rng = np.random.default_rng(design.seed + 2)
    ideas = {row["idea_id"]: row for row in rows["ideas"]}
    papers = {(row["set_id"], row["position"]): row["paper_id"] for row in rows["literature_sets"]}
    places, hosts = range(1, design.papers + 1), {}
    for attributed in (row for row in rows["attributed_ideas"] if row["status"] == "ok"):
        idea = ideas[attributed["idea_id"]] | attributed | {"threshold": 4.0}
        hosts[idea["generator"], idea["set_id"]] = idea
        if rng.random() < design.failures / 4:
            rows["traced_ideas"].append(idea | {"status": "unavailable", "threshold": None})
            continue
        evidence = rng.normal(0, 0.3, (design.papers, 4)) + 6 * (rng.random((design.papers, 4)) < 0.08)
        traced, whole = (evidence > 3) & (evidence.sum(axis=1, keepdims=True) > 4), evidence.sum(axis=1)
        rows["traced_ideas"].append(idea | {"evidence": whole.max(), "sources": int(traced.any(axis=1).sum())})
        for part, (component, [(start, _)]) in enumerate(component_spans(idea["reply"], idea["format"]).items()):
            for at in places:
                source = idea | {"component": component, "position": at, "paper_id": papers[idea["set_id"], at]}
                source |= {"evidence": evidence[at - 1, part], "traced": bool(traced[at - 1, part])}
                rows["idea_sources"].append(source | {"idea_evidence": whole[at - 1]})
                token = {"number": 10 * part + at, "span_start": start + at - 1, "span_end": start + at, "text": "x"}
                rows["traced_tokens"] += [source | token] * source["traced"]
    for host in [*hosts.values()][::2]:
        for number in range(2):
            control = host | {"idea_id": f"control {number} of {host['idea_id']}", "kind": "other_set"}
            rows["control_traces"].append(control | {"evidence": 1.0, "traced": rng.random() < 0.05, "factor": 1.0})
            for component in COMPONENTS:
                rows["control_attributions"] += [
                    control
                    | {"component": component, "position": at, "paper_id": papers[host["set_id"], at]}
                    | {"jsd": share / 50, "share": share}
                    for at, share in zip(places, rng.dirichlet(np.array(places)), strict=True)
                ]
