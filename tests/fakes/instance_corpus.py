"""Small made-up corpora and files of instances, and the instances stage run on them as plain functions."""

import json
import random
from datetime import date

import polars as pl

from ideatrace.stages.idea_sets.instances.building import build_instances, instance_sources_table, source_roles_table
from ideatrace.studies.schema import Study
from ideatrace.warehouse.tables.corpus import CITATIONS, PAPERS


def prose(seed, words):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("bcdfghklmnprstvz", k=6)) for _ in range(words))


def paper(name, year, **changes):
    gap, claim, method = (prose(f"{name}{part}", 9) for part in range(3))
    return {
        "paper_id": name,
        "title": f"On {prose(name, 4)}",
        "abstract": f"However, {gap}. We propose {claim}. It uses {method}.",
        "authors": ["A. Author"],
        "published": year and date(year, 1, 1),
        "source": "papers.csv",
    } | changes


def corpus(papers, links):
    return pl.DataFrame(papers, PAPERS.schema), pl.DataFrame(links, CITATIONS.schema, orient="row")


def yearly(count=30, cites=5):
    """p00 is of 1990, and each later year has one paper, which cites the few before it."""
    papers = [paper(f"p{at:02}", 1990 + at) for at in range(count)]
    return papers, [(f"p{at:02}", f"p{cited:02}") for at in range(count) for cited in range(max(0, at - cites), at)]


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def study_with(instances, **sections):
    return Study.model_validate(
        {"name": "trial", "corpus": {"sources": [{"starter": True}]}, "instances": instances} | sections
    )


class Built:
    def __init__(self, calls, settings, papers=(), links=(), **sections):
        study, tables = study_with(settings, **sections), corpus(list(papers), list(links))
        self.roles = source_roles_table(study, calls, *tables)
        self.instances, self.sources, self.leaking = build_instances(study, calls, *tables, self.roles)
        assert instance_sources_table(study, *tables, self.roles, self.instances).equals(self.sources)

    def column(self, name):
        return dict(self.instances.select("instance_id", name).iter_rows())

    def split(self, name):
        return self.instances.filter(split=name, status="ok")["instance_id"].to_list()

    def shown(self, name):
        return self.sources.filter(instance_id=name).sort("position")["paper_id"].to_list()
