"""Families and q values."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from statsmodels.stats.multitest import multipletests

from fakes.study_tables import ROUGH, Analysed, analysed, by, mean, synthesize
from ideatrace.methods.statistics.topic_means import estimate_effects
from ideatrace.warehouse.tables.diversity import DIVERSITY_EFFECTS
from ideatrace.warehouse.tables.judging import SCORE_EFFECTS

POOLED = pl.col("generator").is_null()


@pytest.mark.parametrize(
    ("table", "family"), [("diversity_effects", ("embedder", "view")), ("score_effects", ("judge",))]
)
def test_q_is_benjamini_hochberg_within_its_family(table, family):
    effects = analysed("rough")[table].with_columns(pooled=POOLED)
    assert effects["low"].null_count()
    assert all(effects[name].is_null().equals(effects["low"].is_null()) for name in ("boot_low", "boot_high", "p", "q"))
    for rows in by(effects.drop_nulls("p").to_dicts(), *family, "pooled").values():
        assert [row["q"] for row in rows] == pytest.approx(
            multipletests([row["p"] for row in rows], method="fdr_bh")[1]
        )


def test_adding_a_judge_moves_no_digit_of_anothers_effects():
    contrasts = analysed("rough")["score_contrasts"]
    alone = estimate_effects(contrasts.filter(judge="openai/judge"), SCORE_EFFECTS.schema)
    assert_frame_equal(
        alone, estimate_effects(contrasts, SCORE_EFFECTS.schema).filter(judge="openai/judge"), check_exact=True
    )


def test_families_weigh_equally_in_means_effects_and_topics():
    families = {"hf/large": "open", "hf/small": "open"}
    listed = [{"generator": generator, "family": family} for generator, family in families.items()]
    study = Analysed(synthesize(ROUGH) | {"generator_families": listed})
    where = {"strategy": "chain", "view": "full"}

    def by_topic(rows, value):
        kin = by([row | {"family": families.get(row["generator"])} for row in rows.to_dicts()], "topic", "family")
        return [mean(mean(row[value] for row in kin[topic, name]) for name in ("open", None)) for topic in ROUGH.topics]

    level = study["strategy_diversity"].filter(POOLED, measure="overall", **where)["value"].item()
    assert level == pytest.approx(mean(by_topic(study["diversity"].filter(**where), "overall")))
    where["measure"] = "overall"
    differences = by_topic(study["diversity_contrasts"].filter(**where), "difference")
    assert study["topic_effects"].filter(**where)["difference"].to_list() == pytest.approx(differences)
    weighted, plain = (
        estimate_effects(study["diversity_contrasts"], DIVERSITY_EFFECTS.schema, 0, given).filter(POOLED, **where)
        for given in (families, {})
    )
    assert weighted["effect"].item() == pytest.approx(mean(differences)) != plain["effect"].item()
