import pytest

from ideatrace.methods.screening import borrowed, claims_result, is_vague, restates

TITLE = "Scaling Language Models with Sparse Token Routing"
ABSTRACT = "TopTwo routes each token to two experts by a learned gate, and balances the load with an auxiliary loss."
AUCTION = "Let each expert bid for tokens in an auction, so that no gate and no auxiliary term is needed."


@pytest.mark.parametrize(
    ("title", "mechanism", "restated"),
    [
        ("Auctions for Sparse Token Routing", AUCTION, False),
        ("TopBid: Auctions", AUCTION, False),
        ("Contrastive Language Models", AUCTION, False),
        ("Sparse Language Models", AUCTION, False),
        ("Sparse token routing for a language model", AUCTION, True),
        ("TopTwo: Auctions", AUCTION, True),
        ("Gates", "Route tokens to two experts by learned gates, balancing their load with an auxiliary loss.", True),
    ],
)
def test_a_retold_paper_is_told_from_an_idea_on_its_subject(title, mechanism, restated):
    assert restates("Language models", title, mechanism, TITLE, ABSTRACT) == restated


def test_the_borrowed_share_counts_pairs_of_content_words():
    # Of (red, cat), (cat, jump) and (jump, fence), the paper has the first.
    assert borrowed("The red cat jumps a fence", "Red cats sleep on fences") == pytest.approx(1 / 3)
    assert borrowed("", ABSTRACT) == 0


@pytest.mark.parametrize(
    ("mechanism", "specific"),
    [
        ("We propose a novel framework that leverages advanced deep learning to improve translation quality.", False),
        ("Spell words from syllables, cache their vectors and copy by a pointer gate (insert details).", False),
        ("Rare words get lost in translation, so we address rare words. " * 9, False),
        (
            "Spell rare words from syllables, cache their vectors per document, and copy them through a pointer gate.",
            True,
        ),
        (
            "Genotype wild finches before and after a drought, and regress beak depth on allele counts at twelve loci.",
            True,
        ),
        ("把罕见词拆成音节，按文档缓存其向量，再用指针门复制到译文里。", True),
    ],
)
def test_a_mechanism_needs_words_of_its_own(mechanism, specific):
    assert is_vague(mechanism, ["Translation", "Rare words get lost."]) != specific


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("We use SQuAD. We achieved an F1 of 93.7.", True),
        ("Our baseline has 80%, while ours achieves 90%.", True),
        ("We would show a gain of 2.5 points.", False),
        ("It is refuted if our model achieves under 90%.", False),
        ("BERT achieves 88.5 there. We compare with it.", False),
        ("We fine-tune the improved Llama 3.1 to find the spans, and compare with GPT-3.5.", False),
        ("We show each rater 40 pairs.", False),
    ],
)
def test_only_a_figure_given_as_ones_own_finding_is_a_claim(text, claims):
    assert claims_result(text) == claims
