"""The whole graph: the Python assets, and one asset per SQL model."""

from functools import cache
from graphlib import TopologicalSorter

from ..sql.catalogue import load_models
from ..warehouse.recipe import Recipe
from . import (
    agreement,
    analysis,
    attribution,
    audit_graphs,
    bias,
    cards,
    corpus,
    execution,
    focal,
    ideas,
    inference,
    instances,
    judging,
    leaderboard,
    literature,
    network,
    ratings,
    robustness,
    set_ratings,
    shortlist,
    suggestions,
    training,
)


@cache
def recipes() -> tuple[Recipe, ...]:
    """Every table's recipe, after those of its inputs."""
    modules = (
        corpus,
        literature,
        ideas,
        attribution,
        judging,
        ratings,
        analysis,
        network,
        inference,
        agreement,
        robustness,
    )
    modules += (shortlist, focal, suggestions, bias, audit_graphs)
    modules += (instances, cards, leaderboard, set_ratings, execution, training)
    found = [recipe for module in modules for recipe in module.RECIPES]
    found += [Recipe(m.table, m.query, m.inputs, optional=m.optional) for m in load_models(r.table for r in found)]
    by_name = {recipe.name: recipe for recipe in found}
    order = TopologicalSorter({recipe.name: recipe.inputs for recipe in found}).static_order()
    return tuple(by_name[name] for name in order)
