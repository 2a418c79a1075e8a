import polars as pl

from ideatrace.methods.literature.entities import keyphrases as module
from ideatrace.methods.literature.entities.keyphrases import keyphrases

PAPERS = pl.DataFrame(
    [
        ("Machine translation", "We propose pre-training for machine translation (MT). It is robust."),
        ("Robust MT", "We propose pretraining, and a zebra."),
        ("Reward models", "A reward model is robust. Pre-training too."),
        ("On rewards, models", "We propose a reward model."),
    ],
    schema=["title", "abstract"],
    orient="row",
)


def test_phrases_are_normalised_shared_with_another_paper_and_ordered_by_weight():
    # The first scores (1 + ln 4) ln 3 √2, then ln(7/3) √2, then ln(7/3).
    assert keyphrases([], PAPERS, 5, 12)[1].to_list() == [
        ["machine translation", "pre training", "robust"],
        ["machine translation", "robust", "pre training"],
        ["reward model", "pre training", "robust"],
        ["model", "reward", "reward model"],
    ]


def test_a_topic_gets_the_phrases_that_papers_have():
    topics = ["MT and pretraining", "Reward models for zebras", "The"]
    assert keyphrases(topics, PAPERS, 5, 12)[0].to_list() == [
        ["machine translation", "pre training"],
        ["reward model"],
        [],
    ]


def test_counts_cap_the_lists():
    topics, papers = keyphrases(["MT and reward models"], PAPERS, 1, 2)
    assert topics.list.len().to_list() == [1]
    assert papers.list.len().to_list() == [2] * 4


def test_batches_and_row_order_change_nothing(monkeypatch):
    whole = keyphrases([], PAPERS, 5, 12)[1]
    monkeypatch.setattr(module, "_BATCH", 3)
    assert keyphrases([], PAPERS.reverse(), 5, 12)[1].reverse().to_list() == whole.to_list()


def test_collisions_in_the_tally_change_nothing(monkeypatch):
    apart = [phrases.to_list() for phrases in keyphrases(["Robust MT"], PAPERS, 5, 12)]
    monkeypatch.setattr(module, "_SLOTS_PER_TOKEN", 0)
    assert [phrases.to_list() for phrases in keyphrases(["Robust MT"], PAPERS, 5, 12)] == apart


def test_a_corpus_without_recurring_phrases_has_none():
    assert [phrases.to_list() for phrases in keyphrases(["MT"], PAPERS.clear(), 5, 12)] == [[[]], []]
    assert [phrases.to_list() for phrases in keyphrases(["MT"], PAPERS[1], 5, 12)] == [[[]], [[]]]
