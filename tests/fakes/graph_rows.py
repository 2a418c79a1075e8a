"""The graph tables of a synthetic audit, and ideation studies with a bias planted at one step."""

from datetime import date

import numpy as np

from fakes.study_tables import Analysed, frame, idea
from ideatrace.stages.attribution.popularity import follow_popularity
from ideatrace.stages.audit import graphs as audit_graphs
from ideatrace.studies.sections.ideas import COMPONENTS


def graph_tables(rows, rule="strict"):
    """The audit's own tables, and those of its graphs."""
    tables = {name: frame(name, table) for name, table in rows.items()}
    inputs = [tables[name] for name in ("focal_references", "suggestions", "reference_checks")]
    links = audit_graphs.read_links(tables["audit_works"], tables["audit_citations"])
    nodes = audit_graphs.class_nodes(audit_graphs.read_graphs(*inputs), links, rule, 0)
    measures = audit_graphs.measure_graphs(audit_graphs.read_graphs(*inputs), links, 0)
    return tables | {
        "graph_nodes": nodes,
        "graph_measures": measures,
        "graph_means": audit_graphs.average_measures(measures),
        "graph_classes": audit_graphs.describe_classes(nodes, tables["audit_works"]),
    }


def planted_study(biased, seed=0):
    """Each step draws from the one before, blind to citations unless it is the `biased` one.

    `order` sorts each set by citations and favours its first paper, which balanced orders undo.
    """
    rng, size = np.random.default_rng(seed), 400
    names = "topic_pools literature_sets ideas attributed_ideas attributions corrected_attributions reported_sources"
    rows = {name: [] for name in names.split()}
    rows["papers"] = [
        {"paper_id": f"p{n}", "title": "T", "authors": [], "published": date(2024, 1, 1), "source": "file"}
        | {"citation_count": n}
        for n in range(size)
    ]

    def tilted(step, papers, weights=1):
        weights = weights * np.exp(6 * (step == biased) * papers / size)
        return weights / weights.sum()

    for topic in (f"t{n}" for n in range(10)):
        pool = rng.choice(size, 60, replace=False, p=tilted("pool", np.arange(size)))
        rows["topic_pools"] += [
            {"topic": topic, "paper_id": f"p{n}", "rank": rank, "similarity": 1.0} for rank, n in enumerate(pool, 1)
        ]
        for number in range(8):
            papers, name = rng.choice(pool, 5, replace=False, p=tilted("offered", pool)), f"{topic}/semantic/{number}"
            papers = np.sort(papers)[::-1] if biased == "order" else papers
            places = [{"position": at, "paper_id": f"p{n}"} for at, n in enumerate(papers, 1)]
            drawn = {"topic": topic, "strategy": "semantic", "set_id": name, "reason": "similar"}
            rows["literature_sets"] += [drawn | place for place in places]
            rows["ideas"].append(idea(name, name))
            scored = {"idea_id": name, "scorer": "g", "proxy": False}
            rows["attributed_ideas"].append(scored | {"status": "ok"})
            for component in COMPONENTS:
                fair = tilted("leaned_on", papers, rng.dirichlet([4] * 5))
                shares = (fair + np.eye(5)[0]) / 2 if biased == "order" else fair
                for place, share, corrected in zip(places, shares, fair, strict=True):
                    row = scored | place | {"component": component, "share": share}
                    rows["attributions"].append(row | {"tokens": 1})
                    rows["corrected_attributions"].append(row | {"orders": 5, "corrected_share": corrected})
                for asked in ("during", "after"):
                    named = rng.choice(5, p=tilted(f"reported_{asked}", papers, shares)) + 1
                    report = {"asked": asked, "component": component, "status": "ok", "positions": [int(named)]}
                    rows["reported_sources"].append({"idea_id": name} | report)
    return rows | {"popularity_steps": follow_popularity(Analysed(rows)["idea_popularity"])}
