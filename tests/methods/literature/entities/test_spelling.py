import pytest

from ideatrace.methods.literature.entities.spelling import agreed, definitions, fold


@pytest.mark.parametrize(
    "forms",
    [
        "network Networks NETWORKS",
        "loss losses",
        "bias biases",
        "corpus corpora",
        "analysis analyses",
        "hypothesis hypotheses",
        "policy policies",
        "movie movies",
        "cache caches",
        "search searches",
        "curve curves",
        "matrix matrices",
        "GAN GANs gans",
        "GPU GPUs gpus",
        "NAS nas",
        "naive naïve",
        "optimization optimisations",
        "regularized regularised",
        "modeling modelling",
        "neighbor neighbours",
    ],
)
def test_forms_of_a_word_fold_to_the_first(forms):
    assert {fold(form) for form in forms.split()} == {forms.split()[0].lower()}


@pytest.mark.parametrize("word", ["supervised", "noise", "pairwise", "continuous", "series", "Bayes", "precise"])
def test_words_that_only_look_plural_or_british_stay(word):
    assert fold(word) == word.lower()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We study Large Language Models (LLMs).", {"llm": "large language model"}),
        ("A new neural-network normaliser (NNN) helps", {"nnn": "neural network normalizer"}),
        ("use chain-of-thought (CoT) prompts", {"cot": "chain of thought"}),
        ("with low-rank adaptation (LoRA)", {"lora": "low rank adaptation"}),
        ("on a large benchmark (GLUE)", {}),
        ("the BERT model (BERT)", {}),
        ("a simple test (see) of it", {}),
    ],
)
def test_only_an_abbreviation_of_the_words_before_it_is_a_definition(text, expected):
    assert definitions(text) == expected


def test_an_abbreviation_that_papers_disagree_on_is_not_shared():
    papers = [{"rl": "reinforcement learning", "ml": "machine learning"}, {"ml": "maximum likelihood"}]
    assert agreed(papers) == {"rl": "reinforcement learning"}
