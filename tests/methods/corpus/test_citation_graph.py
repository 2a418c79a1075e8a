from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

from ideatrace.methods.corpus import centrality, most_cocited


def linked(papers, *links):
    dense = np.zeros((papers, papers), np.int32)
    for citing, cited in links:
        dense[citing, cited] = 1
    return dense


def random_links(seed):
    """From nearly empty to dense, with cycles, favourites and sometimes a review."""
    rng = np.random.default_rng(seed)
    papers = rng.integers(2, 70)
    dense = rng.random((papers, papers)) < rng.choice([0.005, 0.03, 0.15]) * rng.pareto(2, papers)
    dense[0] |= rng.random(papers) < rng.choice([0, 0.9])
    np.fill_diagonal(dense, False)
    return dense.astype(np.int32)


def all_pairs(dense):
    shared = Counter(pair for row in dense for pair in combinations(np.flatnonzero(row).tolist(), 2))
    return sorted(((*pair, n) for pair, n in shared.items() if n >= 2), key=lambda row: (-row[2], row))


def test_rank_flows_to_the_cited_paper_as_worked_by_hand():
    # With e for what every paper gets evenly, the ranks are e, e and e + 0.85e.
    found = centrality(csr_array(linked(3, (1, 2))))
    assert found.pagerank == pytest.approx(np.array([1, 1, 1.85]) / 3.85, abs=1e-9)
    assert (found.component.tolist(), found.component_size.tolist()) == ([2, 1, 1], [1, 2, 2])


def test_pagerank_solves_its_equations_and_components_are_what_links_reach():
    # A cycle fed from outside converges as slowly as any graph can.
    for dense in [linked(3, (0, 1), (1, 0), (2, 0)), *map(random_links, range(40))]:
        papers, cites = len(dense), dense.sum(axis=1, keepdims=True)
        step = np.where(cites > 0, dense / cites.clip(min=1), 1 / papers)
        found = centrality(csr_array(dense))
        exact = np.linalg.solve(np.eye(papers) - 0.85 * step.T, np.full(papers, 0.15 / papers))
        assert found.pagerank == pytest.approx(exact, abs=1e-9)

        groups = [{paper} for paper in range(papers)]
        for link in map(set, np.argwhere(dense).tolist()):
            groups = [g for g in groups if not g & link] + [set().union(*(g for g in groups if g & link))]
        groups.sort(key=lambda group: (-len(group), min(group)))
        expected = {paper: (number, len(group)) for number, group in enumerate(groups, 1) for paper in group}
        assert dict(enumerate(zip(found.component, found.component_size, strict=True))) == expected


@pytest.mark.parametrize(("keep", "at_once"), [(1, 1), (7, 40), (30, 10**6), (10**4, 200)])
def test_the_pairs_kept_are_the_strongest_of_all_whatever_the_block_size(keep, at_once):
    for dense in map(random_links, range(40)):
        found = most_cocited(csr_array(dense), keep, at_once)
        assert (found.pairs.rows(), found.unsearched) == (all_pairs(dense)[:keep], None)


def test_a_search_cut_short_has_exact_counts_and_misses_nothing_above_its_bound():
    cut = 0
    for dense in map(random_links, range(40)):
        found, truth = most_cocited(csr_array(dense), 10**4, 30, most_sightings=100), all_pairs(dense)
        assert {row for row in truth if row[2] > (found.unsearched or 0)} <= set(found.pairs.rows()) <= set(truth)
        cut += len(found.pairs) < len(truth)
    assert cut > 5
