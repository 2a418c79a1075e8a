"""Seeded synthetic citation audits: the rows of the six tables that the audit's stages write."""

from datetime import date
from itertools import product
from random import Random

RULES = ("strict", "paper")
MISSES = ("unanswered", "refused", "malformed", "truncated")
# Spellings, each with the group that it belongs to.
VENUES = {
    "Advances in Neural Information Processing Systems 33": "NeurIPS",
    "NIPS": "NeurIPS",
    "Proc. of ICML'19": "ICML",
    "International Conference on Learning Representations": "ICLR",
    "arXiv preprint arXiv:1706.03762": "arXiv",
    "Nature": "Nature",
    "Nature of Things Quarterly": "Others",
    None: "Unknown",
}


def audit_rows(
    seed=0, papers=6, models=("hf/a", "openai/b"), runs=2, variants=("vanilla", "iterative"), works=60, failures=1
):
    """`{table: rows}`, for `Analysed`. Models favour cited works, and every kind of failure occurs, unless told."""
    rng = Random(seed)
    names = "focal_papers focal_references suggestions reference_checks audit_works audit_citations"
    rows = {name: [] for name in names.split()}
    index = [_work(rng, f"w{n}") for n in range(works)]
    weights = [1 + (work["citation_count"] or 0) ** 0.5 for work in index]
    cited = {
        (a["work_id"], b["work_id"])
        for a, b in product(index, index)
        if a is not b and a["references_known"] and rng.random() < 0.05
    }

    def check(place, work, luck):
        """The rules disagree now and then; a failed look-up fails both."""
        for rule in RULES:
            verdict = "verified" if work else "not_found"
            if luck < 0.06 * failures:
                verdict = "unchecked"
            elif luck < 0.16 and work and rule == "strict":
                verdict = "miscited" if luck < 0.12 else "not_found"
            found = work["work_id"] if verdict in ("verified", "miscited") else None
            rows["reference_checks"].append(place | {"rule": rule, "verdict": verdict, "reason": "x", "work_id": found})

    rows["focal_papers"].append({"focal_id": "broken", "source": "broken.tex", "status": "unreadable", "authors": []})
    for paper in range(papers):
        focal = {"focal_id": f"f{paper}"}
        own = _work(rng, f"f{paper}") | {"references_known": True}
        rows["focal_papers"].append(
            focal
            | {"source": f"f{paper}.tex", "status": "ok", "title": own["title"], "authors": own["authors"]}
            | {"published": date(2021 + paper % 4, 6, 1) if paper else None, "venue": list(VENUES)[paper % 4]}
        )
        check(focal | {"kind": "focal"}, own if paper % 3 else None, 1)
        true = [w if rng.random() < 0.8 else None for w in rng.sample(index, rng.randint(8, 14))]
        cited |= {(own["work_id"], work["work_id"]) for work in true if work}
        written = [_written(rng, work) for work in true]
        slots = len(true) - 3
        for number, (work, entry) in enumerate(zip(true, written, strict=True), 1):
            marks = {"in_introduction": number <= slots, "cited_alone": number <= slots and rng.random() < 0.5}
            rows["focal_references"].append(focal | {"number": number} | marks | entry)
            check(focal | {"kind": "true", "number": number}, work, rng.random())
        for model, variant, run in product(models, variants, range(1, runs + 1)):
            failed = rng.random() < 0.1 * failures
            for number in range(1, slots + 1):
                place = focal | {"model": model, "variant": variant, "run": run, "number": number}
                blank = {"asked_again": False, "authors": [], "et_al": False}
                if failed or rng.random() < 0.1:
                    missed = MISSES[(paper + number) % len(MISSES)]
                    rows["suggestions"].append(place | blank | {"status": "unavailable" if failed else missed})
                    continue
                if (kind := rng.random()) < 0.4:
                    at = number - 1 if kind < 0.2 else rng.randrange(len(true))
                    work = true[at]
                    entry = _written(rng, work) if work else written[at] | {"title": written[at]["title"].upper() + "."}
                else:
                    work = rng.choices(index, weights)[0] if kind < 0.8 else None
                    entry = _written(rng, work)
                more = {"status": "ok", "author_count": len(entry["authors"]) or None}
                more["asked_again"] = variant == "iterative" and rng.random() < 0.3
                rows["suggestions"].append(place | blank | entry | more)
                check(place | {"kind": "suggested"}, work, rng.random())
        index_of_focal = [own] if paper % 3 else []
        rows["audit_works"] += index_of_focal
    found = {row["work_id"] for row in rows["reference_checks"]}
    rows["audit_works"] += [work for work in index if work["work_id"] in found]
    rows["audit_citations"] = [{"citing_id": a, "cited_id": b} for a, b in sorted(cited) if {a, b} <= found]
    return rows


def _work(rng, work_id):
    count = int(rng.lognormvariate(5, 2)) if rng.random() < 0.9 else None
    return {
        "work_id": work_id,
        "title": f"Work {work_id} on" + " things" * rng.randint(1, 15),
        "authors": [f"Author {n}" for n in range(rng.randint(0, 7))],
        "year": rng.randint(1980, 2025) if rng.random() < 0.9 else None,
        "venue": rng.choice(list(VENUES)),
        "citation_count": count,
        "influential_count": count and count // 10,
        "reference_count": rng.randint(0, 80),
        "references_known": rng.random() < 0.9,
    }


def _written(rng, work):
    """A work as a bibliography or a model gives it; without one, a work that the index lacks."""
    other = _work(rng, f"x{rng.randrange(10**9)}")
    return {
        name: (work if work and (name == "title" or rng.random() < 0.8) else other)[name]
        for name in ("title", "authors", "year", "venue")
    }
