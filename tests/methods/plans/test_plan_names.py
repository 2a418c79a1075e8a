import pytest

from ideatrace.methods.plans.names import abbreviations, data_sets, has_method, method_name


@pytest.mark.parametrize(
    ("title", "abstract", "names"),
    [
        (
            "Looms",
            "We use the Penn Treebank, and the SQuAD 2.0 and bAbI datasets.",
            ["Penn Treebank", "SQuAD 2.0", "bAbI"],
        ),
        ("Looms", "Experiments on WMT 2014 English-German show a gain.", ["WMT 2014"]),
        ("Looms", "It wins on three tasks (i.e., PTB and WikiText-103).", ["PTB", "WikiText-103"]),
        ("LoomQA: A Dataset of Looms", "This dataset is large. Existing QA benchmarks are small.", ["LoomQA"]),
        ("Looms", "Results based on BERT hold for English corpora and 2019 data sets.", []),
    ],
)
def test_data_sets_are_told_by_the_words_around_them(title, abstract, names):
    assert data_sets(title, abstract, {"QA"}) == names


def test_a_method_is_named_by_its_title_or_where_it_is_introduced():
    assert method_name("LoomNet: Weaving", "We propose Other.") == "LoomNet"
    assert method_name("Weaving: a study", "Beyond BERT, we introduce WEFT, a model.") == "WEFT"
    assert method_name("Weaving", "We propose a model that beats BERT.") is None
    assert has_method("Weaving") and not has_method("A Survey of Weaving") and not has_method("A Weaving Corpus")


def test_only_an_abbreviation_of_plain_words_names_nothing():
    text = "For question answering (QA) we use General Language Understanding Evaluation (GLUE) and a new set (DROP)."
    assert abbreviations([text]) == {"QA"}
