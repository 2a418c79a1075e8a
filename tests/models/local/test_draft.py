"""A scripted model that wants to write a given text, and then to stop."""

import pytest

from ideatrace.models.interface import Field, Sampling
from ideatrace.models.local.draft import ReplyDraft
from ideatrace.models.local.sentences import ends_sentence

FORM = (Field("motivation", "Motivation", "sentences"),)


def written(chat, wish, **sampling):
    draft = ReplyDraft(chat, FORM, Sampling(**sampling))
    for token in [*chat.following(wish), chat.tokenizer.eos_token_id]:
        if not draft.finish:
            draft.take([token])
    return chat.decode(draft.tokens), draft.finish


@pytest.mark.parametrize(
    ("wish", "sentences", "kept"),
    [
        (" Models fail. We fix them. It works.", 2, " Models fail. We fix them."),
        (" Models fail.\nTitle: Again", 3, " Models fail."),
        (
            " It gains 3.5 points, e.g. BLEU, as Li et al. Show. More.",
            1,
            " It gains 3.5 points, e.g. BLEU, as Li et al. Show.",
        ),
        (" Models fail. And then", 3, " Models fail."),
        (" Models fail. We use **bold** words.", 3, " Models fail."),
        (" Naïve 模型 fail.", 1, " Naïve 模型 fail."),
    ],
)
def test_a_field_ends_at_a_sentences_end(chat, wish, sentences, kept):
    assert written(chat, wish, sentences=sentences) == (f"Motivation:{kept}", "stop")


def test_at_its_limit_a_field_goes_back_to_its_last_whole_sentence_or_is_truncated(chat):
    endless = " The" + " model" * 50
    assert written(chat, " Models fail." + endless, field_tokens=20) == ("Motivation: Models fail.", "stop")
    assert written(chat, endless, field_tokens=20)[1] == "length"


def test_a_cut_field_ends_after_its_last_content_word_unless_it_has_a_whole_sentence(chat):
    endless = " Models fail in the" + " very" * 50
    assert written(chat, endless, field_tokens=20, cut_fields=True) == ("Motivation: Models fail.", "stop")
    assert written(chat, " It is so." + endless, field_tokens=30, cut_fields=True) == ("Motivation: It is so.", "stop")
    assert written(chat, " The" + " very" * 50, field_tokens=20, cut_fields=True)[1] == "length"


@pytest.mark.parametrize("ending", [" Models", "\n", None])
def test_a_field_with_openings_has_one_sentence_for_each(chat, ending):
    form = (Field("gap", "Gap", "sentences", openings=("The model", "We test")), Field("title", "Title", "line"))
    draft, end = ReplyDraft(chat, form, Sampling(sentences=1)), chat.tokenizer.eos_token_id
    for wish in (" fails.", " it.", " Tests"):
        for token in [*chat.following(wish), chat.following(ending)[0] if ending and "." in wish else end]:
            draft.take([token])
    assert (chat.decode(draft.tokens), draft.finish) == ("Gap: The model fails. We test it.\nTitle: Tests", "stop")


def test_an_opening_whose_sentence_does_not_end_in_time_is_taken_back(chat):
    form = (Field("gap", "Gap", "sentences", openings=("The model", "We test", "Then")),)
    draft = ReplyDraft(chat, form, Sampling(field_tokens=20))
    for token in [*chat.following(" fails."), chat.tokenizer.eos_token_id, *chat.following(" model" * 50)]:
        if not draft.finish:
            draft.take([token])
    assert (chat.decode(draft.tokens), draft.finish) == ("Gap: The model fails.", "stop")


def test_a_field_cannot_be_empty(chat):
    draft = ReplyDraft(chat, FORM, Sampling())
    draft.take([chat.tokenizer.eos_token_id, *chat.following("\n"), *chat.following(" model")])
    assert (chat.decode(draft.tokens), draft.finish) == ("Motivation: model", None)


@pytest.mark.parametrize(
    ("text", "following", "ends"),
    [
        ("It is so.", " We", True),
        ('He said "no."', " We", True),
        ("It ran in 2020.", " We", True),
        ("See Fig.", " 2", False),
        ("Steps: 1.", " Train", False),
        ("By A.", " Vaswani", False),
        ("Cats, dogs, etc.", " and", False),
    ],
)
def test_sentence_ends(text, following, ends):
    assert ends_sentence(text, following) == ends
