"""Each model against plain loops over the token tensor, and against cases worked by hand."""

from functools import cache
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cosine

from fakes.study_tables import Analysed, all_tables, and_pooled, by, idea, mean
from ideatrace.studies.sections.ideas import COMPONENTS


@cache
def parts(study):
    """One dict per chosen idea and component, with its divergences, shares and leading position."""
    tokens = by(study.rows("token_attributions"), "idea_id", "component")
    sets = by(sorted(study.rows("literature_sets"), key=lambda row: row["position"]), "set_id")
    found = []
    for row, component in product(study.about_ideas("attributed_ideas"), COMPONENTS):
        own = [token["jsd"] for token in tokens.get((row["idea_id"], component), [])]
        jsd = [mean(paper) for paper in zip(*own, strict=True)]
        shares = [value / sum(jsd) for value in jsd] if sum(jsd) else None
        paper_ids = [paper["paper_id"] for paper in sets[row["set_id"],]]
        found.append(
            row
            | {"component": component, "tokens": len(own), "jsd": jsd, "shares": shares}
            | {"paper_ids": paper_ids, "papers": len(paper_ids), "leader": shares and shares.index(max(shares)) + 1}
        )
    return found


def led(rows):
    return [row for row in rows if row["leader"]]


def matches(pairs):
    return [one["leader"] == other["leader"] for one, other in pairs]


def by_hand(ideas, papers=2):
    """`ideas` holds, for each set, each idea's tokens as (component, divergences)."""
    rows = {name: [] for name in ("ideas", "literature_sets", "attributed_ideas", "token_attributions")}
    for number, group in enumerate(ideas, 1):
        draw = {"topic": "t", "strategy": "semantic", "set_id": f"t/semantic/{number}", "reason": "similar"}
        rows["literature_sets"] += [draw | {"position": n, "paper_id": f"p{n}"} for n in range(1, papers + 1)]
        for sample, tokens in enumerate(group, 1):
            scored = {"idea_id": f"{number}.{sample}", "scorer": "g", "proxy": False}
            rows["ideas"].append(idea(scored["idea_id"], draw["set_id"], sample))
            rows["attributed_ideas"].append(scored | {"status": "ok"})
            rows["token_attributions"] += [
                scored
                | {"token_index": index, "token_id": 0, "span_start": 0, "span_end": 1, "text": "x"}
                | {"component": component, "jsd": jsd}
                for index, (component, jsd) in enumerate(tokens)
            ]
    return Analysed(rows)


FIRST, SECOND = [("core_idea", [0.5, 0.25])], [("core_idea", [0.25, 0.5])]


def test_a_share_is_the_mean_divergence_over_its_sum_across_papers(study):
    expected = {
        (part["idea_id"], part["scorer"], part["component"], place + 1): {
            "proxy": part["proxy"],
            "paper_id": paper,
            "tokens": part["tokens"],
            "jsd": part["jsd"][place],
            "share": part["shares"] and part["shares"][place],
        }
        for part in parts(study)
        if part["status"] == "ok"
        for place, paper in enumerate(part["paper_ids"])
    }
    study.assert_holds("attributions", expected)


def test_the_leading_paper_has_the_largest_share(study):
    expected = {
        (part["idea_id"], part["scorer"], part["component"]): {
            "paper_id": part["paper_ids"][part["leader"] - 1],
            "position": part["leader"],
            "share": max(part["shares"]),
            "tied": False,
        }
        for part in led(parts(study))
    }
    study.assert_holds("leading_papers", expected)


def test_leaders_are_counted_only_where_all_four_components_have_one(study):
    expected = {
        key: {"status": own[0]["status"], "papers": own[0]["papers"], "components": len(led(own))}
        | {"leaders": len(by(own, "leader")) if len(led(own)) == 4 else None}
        for key, own in by(parts(study), "idea_id", "scorer").items()
    }
    study.assert_holds("idea_leaders", expected)


def test_a_groups_reuse_is_the_share_of_its_pairs_with_one_leader(study):
    expected = {}
    for key, group in by(parts(study), "generator", "set_id", "scorer", "proxy", "component").items():
        same = matches(combinations(led(group), 2))
        expected[key] = {
            "ideas": len(led(group)),
            "left_out": len(group) - len(led(group)),
            "leaders": len(by(led(group), "leader")) or None,
            "pairs": len(same),
            "same_leader": sum(same),
            "reuse": mean(same),
        }
    study.assert_holds("group_reuse", expected)


def test_reuse_pools_pairs_and_keeps_proxies_apart(study):
    chance = {
        key: mean(matches(pair for pair in combinations(led(own), 2) if pair[0]["set_id"] != pair[1]["set_id"]))
        for key, own in by(parts(study), "generator", "component").items()
    }
    rows = and_pooled([part | {"author": part["generator"]} for part in parts(study)], "generator", "scorer")
    expected = {}
    for key, own in by(rows, "generator", "scorer", "proxy", "component").items():
        groups = [group for group in by(led(own), "author", "set_id").values() if len(group) > 1]
        pairs = [pair for group in groups for pair in combinations(group, 2)]
        expected[key] = {
            "groups": len(groups),
            "ideas": sum(map(len, groups)),
            "left_out": len(own) - sum(map(len, groups)),
            "pairs": len(pairs),
            "same_leader": sum(matches(pairs)),
            "reuse": mean(matches(pairs)),
            "uniform_chance": mean(1 / one["papers"] for one, _ in pairs),
            "position_chance": mean(chance[one["author"], one["component"]] for one, _ in pairs),
            "leaders_per_group": mean(len(by(group, "leader")) for group in groups),
        }
    study.assert_holds("reuse", expected)


def test_mean_shares_by_position_and_by_rank(study):
    positions, ranks = {}, {}
    for key, own in by(parts(study), "generator", "scorer", "proxy", "papers", "component").items():
        counts = {"ideas": len(led(own)), "left_out": len(own) - len(led(own))}
        for place in range(1, own[0]["papers"] + 1):
            ranks[*key, place] = counts | {"share": mean(sorted(part["shares"])[-place] for part in led(own))}
            positions[*key, place] = counts | {
                "share": mean(part["shares"][place - 1] for part in led(own)),
                "leads": sum(part["leader"] == place for part in own),
            }
    study.assert_holds("position_shares", positions)
    study.assert_holds("share_profile", ranks)


def test_variation_and_diversity_are_over_the_same_pairs_top_ups_included(study):
    vectors = dict(study["idea_embeddings"].filter(view="full").select("idea_id", "embedding").rows())
    core = [part for part in parts(study) if part["component"] == "core_idea"]
    assert any(part["top_up"] for part in led(core))
    expected = {}
    for key, group in by(core, "generator", "set_id", "scorer", "proxy").items():
        pairs = list(combinations(led(group), 2))
        ideas = len(led(group)) if pairs else 0
        expected[*key, "hf/embedder"] = {
            "ideas": ideas,
            "left_out": len(group) - ideas,
            "pairs": len(pairs),
            "variation": mean(np.abs(np.subtract(a["shares"], b["shares"])).sum() / 2 for a, b in pairs),
            "diversity": mean(cosine(vectors[a["idea_id"]], vectors[b["idea_id"]]) for a, b in pairs),
        }
    study.assert_holds("source_variation", expected)


def test_tokens_are_averaged_before_normalising_and_labels_are_ignored():
    tokens = [(None, [0.0, 0.5]), ("core_idea", [0.5, 0.0]), ("core_idea", [0.125, 0.125]), ("approach", [0.0, 0.0])]
    assert by_hand([[tokens]])["attributions"].select("component", "tokens", "jsd", "share").rows() == [
        *[("approach", 1, 0, None)] * 2,
        ("core_idea", 2, 0.3125, pytest.approx(5 / 6)),
        ("core_idea", 2, 0.0625, pytest.approx(1 / 6)),
        *[("motivation", 0, None, None)] * 2,
        *[("validation", 0, None, None)] * 2,
    ]


def test_faint_divergences_keep_their_shares():
    study = by_hand([[[("core_idea", [1e-10, 3e-10])]]])
    assert study["attributions"]["share"].drop_nulls().to_list() == pytest.approx([0.25, 0.75], abs=1e-6)


def test_the_earlier_paper_wins_a_tie_which_is_flagged():
    study = by_hand([[[("core_idea", [0.1, 0.3, 0.3]), ("approach", [0.1, 0.1, 0.3])]]], papers=3)
    found = study["leading_papers"].select("component", "position", "tied").rows()
    assert found == [("approach", 3, False), ("core_idea", 2, True)]


def pooled_reuse(study):
    row = study["reuse"].filter(pl.col("generator").is_null(), component="core_idea")
    return row.select("pairs", "reuse", "uniform_chance", "position_chance").row(0)


def test_the_chance_from_position_counts_only_pairs_from_different_sets():
    # Within sets 1 pair of 3 and 1 of 1 match; across them 2 of 6 do.
    assert pooled_reuse(by_hand([[FIRST, FIRST, SECOND], [SECOND, SECOND]])) == pytest.approx((4, 0.5, 0.5, 1 / 3))


def test_one_set_gives_no_chance_from_position_and_one_idea_no_reuse():
    assert pooled_reuse(by_hand([[FIRST, FIRST]])) == (1, 1, 0.5, None)
    assert pooled_reuse(by_hand([[FIRST]])) == (0, None, None, None)


def test_a_generator_with_closed_weights_is_counted_as_left_out():
    sets = by_hand([[FIRST]])["literature_sets"]
    closed = [{"idea_id": name, "proxy": False, "status": "closed_weights"} for name in "ab"]
    study = Analysed({"ideas": [idea("a"), idea("b", sample=2)], "literature_sets": sets, "attributed_ideas": closed})
    for table, value in {"reuse": "reuse", "position_shares": "share", "source_variation": "variation"}.items():
        assert set(study[table].select("ideas", "left_out", value).rows()) == {(0, 2, None)}, table
    assert set(study["variation_correlations"].select("groups", "left_out", "r").rows()) == {(0, 1, None)}


@pytest.mark.parametrize("jsd", [[0.1], [0.1, 0.2, 0.3]])
def test_a_tensor_of_the_wrong_width_fails_a_check(jsd):
    study = by_hand([[[("core_idea", jsd)]]])
    with pytest.raises(AssertionError, match="attributions: "):
        study.build("attributions")
    checks = all_tables()["attributions"].checks
    failed = {check.name for check in checks if study.connection.sql(check.offenders).fetchall()}
    assert failed == {"shares_sum_to_one", "one_divergence_per_paper"}
