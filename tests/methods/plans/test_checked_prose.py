import pytest

from ideatrace.methods.plans.checked_prose import ProseCheck

KNOWN = "FoldNet beats BERT and GPT-3 on the Penn Treebank and WMT-14. Natural language has questions, math and a race."


def checked(text):
    check = ProseCheck(KNOWN, papers=3, own="a contrastive loss on FakeSet", plain={"QA"})
    written = "".join(part if isinstance(part, str) else f" <{','.join(map(str, part))}>" for part in check(text))
    return written, check.removed


@pytest.mark.parametrize(
    "text",
    [
        "Train BERT-based QA models on the Penn Treebank and WMT14, with 3 seeds and 7B parameters.",
        "Compare FoldNet/BERT with GPT-3. Report BLEU, F1 and top-k accuracy, e.g. for English-German (p < 0.05).",
        "Add a Contrastive Loss (CL) to a contextualized BERT (cBERT). Then ablate CL and cBERT.",
        "Step 1: Add the Contrastive Loss. If LLMs fail, use two GPUs and a weight in [0, 1].",
    ],
)
def test_what_the_papers_name_stays(text):
    assert checked(text) == (text, 0)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("As in [2] and [1, 7].", "As in <2> and <1>."),
        ("Follow paper 3, not reference 12.", "Follow paper <3>, not reference […]."),
        ("Beat papers 1, 3 and 4.", "Beat papers <1,3>."),
        ("Use the data (TD2).", "Use the data ([…])."),
        ("It works [0].", "It works […]."),
        ("Smith et al. (2020) showed this. We test it.", "We test it."),
        ("We test it. Unlike Smith and Li (2020a), we prune.", "We test it."),
        ("We prune (Smith, 2020; Li, 2021).", "We prune."),
        ("We prune [Smith20].", "We prune."),
        ("Smith showed this.", "[…] showed this."),
        ("Smith's method is slow.", "[…]'s method is slow."),
        ("We follow Smith 2020.", "We follow […]."),
        ("Compare with GPT-4.", "Compare with […]."),
        ("RoBERTa is strong.", "[…] is strong."),
        ("Flores is our main benchmark.", "[…] is our main benchmark."),
        ("Use Natural Questions.", "Use […]."),
        ("Test on MATH.", "Test on […]."),
        ("Test on FakeSet.", "Test on […]."),
        ("Test on enwik8.", "Test on […]."),
        ("Compare with T5.", "Compare with […]."),
        ("Split the training corpus and the squad dataset.", "Split the training corpus and the […] dataset."),
        ("Use a baseline called fasttext.", "Use a baseline called […]."),
        ('See "attention is all you need".', "See […]."),
        ("See arXiv:1706.03762.", "See […]."),
        ("See https://example.org/paper.", "See […]."),
    ],
)
def test_what_they_do_not_is_left_out_and_counted(text, left):
    assert checked(text) == (left, 1)


def test_an_unknown_name_does_not_pass_as_its_abbreviation():
    assert checked("Use Natural Questions (NQ), and split NQ.") == ("Use […] ([…]), and split […].", 3)
