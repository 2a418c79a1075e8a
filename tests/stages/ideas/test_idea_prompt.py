from fakes.tiny_model import tiny_tokenizer
from ideatrace.models.interface import Sampling
from ideatrace.models.local.chat_tokens import ChatTokens
from ideatrace.models.local.draft import ReplyDraft
from ideatrace.stages.ideas import IdeaPrompt
from ideatrace.studies.model_spec import ModelSpec
from ideatrace.studies.schema import Study

LOCAL = ModelSpec(model="hf/a/b")


def test_a_local_model_is_told_only_the_problems_of_liked_ideas_and_only_from_their_set_on():
    marks = [
        {"from_set": 2, "liked": liked, "idea": f"Idea {liked}", "problem": f"Problem {liked}"}
        for liked in (True, False)
    ]
    prompt = IdeaPrompt(Study(name="a", retrieval={"marks": marks}), LOCAL)
    first, second = (prompt.for_set(f"t/semantic/{number}").showing("t", []) for number in (1, 2))
    assert first == IdeaPrompt(Study(name="a"), LOCAL).showing("t", [])
    assert second.endswith("- Problem True") and "False" not in second and "Idea True" not in second


def test_a_reply_can_go_on_from_any_short_notes():
    chat = ChatTokens(tiny_tokenizer())
    notes = "# Title: **no** `GPU`, n < 5\n\n- a__b | c\x1b"
    form = IdeaPrompt(Study(name="a", ideas={"form": "testable", "context": notes}), LOCAL).form([])
    draft = ReplyDraft(chat, form, Sampling())
    for token in [*chat.following(" work."), chat.tokenizer.eos_token_id]:
        draft.take([token])
    assert draft.text.startswith(
        "Notes: The researcher wrote (Title no GPU , n < 5 - a b c) So my idea must work.\nGap: These"
    )
