import pytest
from hypothesis import given
from hypothesis import strategies as st

from ideatrace.models.idea_sets.cards import Card
from ideatrace.stages.idea_sets.instances.gold_cards import card_from_abstract, cut, sentences

ABSTRACT = (
    "Parsers are in wide use. However, they fail on long sentences. To address this problem, we propose a parser that "
    "reads each sentence in both directions at once. It achieves 93.5% accuracy. Specifically, it merges two charts by "
    "voting. Code is available on request."
)


def test_each_field_is_the_sentence_that_its_cues_mark():
    assert card_from_abstract(ABSTRACT, None) == Card(
        "They fail on long sentences.",
        "We propose a parser that reads each sentence in both directions at once.",
        "It merges two charts by voting.",
    )
    assert card_from_abstract(ABSTRACT, 9).claim == "We propose a parser that reads each sentence."


def test_a_gap_is_found_after_an_opening_claim():
    abstract = "We present a faster sampler. It reuses the earlier steps. Current samplers remain far too slow."
    assert card_from_abstract(abstract, None).parts == (
        "Current samplers remain far too slow.",
        "We present a faster sampler.",
        "It reuses the earlier steps.",
    )


def test_a_short_field_keeps_the_point_rather_than_the_lead_up():
    abstract = ABSTRACT.replace("However,", "Although they have grown much better in recent years,")
    assert card_from_abstract(abstract, 6).gap == "They fail on long sentences."


def test_abbreviations_and_numbers_end_no_sentence():
    text = "See Fig. 2 and Li et al. For 3.5 hours, e.g. Mondays. But which?It works "
    assert sentences(text) == ["See Fig. 2 and Li et al. For 3.5 hours, e.g. Mondays.", "But which?", "It works"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("We train a model (a very small one) here.", "We train a model."),
        (
            "Extraordinarily longwinded introductory phrases abound, all of them idle.",
            "Extraordinarily longwinded introductory phrases abound.",
        ),
        ("Six words are left as written", "Six words are left as written"),
    ],
)
def test_a_cut_leaves_nothing_open(text, kept):
    assert cut(text, 6) == kept


@given(st.lists(st.sampled_from([*ABSTRACT.split(), "(", ",", "However,", "."]), max_size=80), st.integers(3, 15))
def test_a_card_has_three_fields_within_the_cap_or_is_none(words, cap):
    card = card_from_abstract(" ".join(words), cap)
    assert card is None or all(1 <= len(part.split()) <= cap for part in card.parts)
