import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ideatrace.models.idea_sets.cards import Card, card_form, cards_of
from ideatrace.models.replies.idea_form import IDEA_FORM, sources_form
from ideatrace.models.replies.parsing import MalformedError, parse

CARDS = [
    Card("Parsers fail on tweets.", "Noise helps: a lot.", "Train with 3 kinds of noise.", (1, 3)),
    Card("Nobody measures drift.", "Drift is linear.", "Track it monthly.", (2,)),
]
NAMES = ("gap", "claim", "method", "sources")
OBJECTS = [dict(zip(NAMES, (*card.parts, list(card.inspiration)), strict=True)) for card in CARDS]
FLAT = {f"{name}_{n}": value for n, one in enumerate(OBJECTS, 1) for name, value in one.items()}


def laid_out(line, heading="", between="\n"):
    cards = []
    for n, card in enumerate(CARDS, 1):
        values = (*card.parts, ", ".join(f"[{position}]" for position in card.inspiration))
        lines = (line.format(label=name.title(), n=n, value=value) for name, value in zip(NAMES, values, strict=True))
        cards.append(heading.format(n=n) + "\n".join(lines))
    return between.join(cards)


PLAIN = laid_out("{label} {n}: {value}")
DRAFT = PLAIN.replace("Parsers", "Drafts")
TEMPLATE = json.dumps({key: [1] if "sources" in key else f"<{key}>" for key in FLAT})
LAYOUTS = {
    "as asked": PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "headings": "Sure!\n\n" + laid_out("{label}: {value}", "Idea {n}\n", "\n\n") + "\n\nThey differ in 2 ways.",
    "bold": laid_out("**{label}:** {value}", "### Idea {n}: A title\n\n", "\n\n---\n\n"),
    "bullets": laid_out("   - **{label}**: {value}", "{n}. **A title**\n"),
    "sections": laid_out("#### {label}\n\n{value}\n", "## Idea {n}\n"),
    "prefixed": laid_out("Idea {n} - {label}: {value}"),
    "other names": laid_out("{label} — {value}").replace("Gap", "Problem gap").replace("Sources", "Inspiration"),
    "one number throughout": laid_out("{label} 1: {value}"),
    "by field": "\n".join(sorted(PLAIN.splitlines())),
    "one too many": PLAIN + "\nGap 3: More.\nClaim 3: More.",
    "after thinking": f"<think>\n{DRAFT}\n</think>\n{PLAIN}",
    "after thinking that the prompt opened": f"Perhaps\n{DRAFT}\n</think>\n{PLAIN}",
    "flat json": json.dumps(FLAT),
    "spaced keys": json.dumps({key.replace("_", " ").title(): value for key, value in FLAT.items()}),
    "nested json": f"Here:\n```json\n{json.dumps({'ideas': OBJECTS}, indent=2)}\n```",
    "array": json.dumps(OBJECTS),
    "keyed objects": json.dumps({f"idea_{n}": one | {"title": "T"} for n, one in enumerate(OBJECTS, 1)}),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
    "trailing comma": json.dumps({"ideas": OBJECTS})[:-2] + ",]}",
    "json after a draft": json.dumps(FLAT | {"gap_1": "Draft."}) + " Better: " + json.dumps(FLAT),
    "flat json with a trailing comma": json.dumps(FLAT)[:-1] + ",}",
    "python": repr({"ideas": OBJECTS}),
    "json after a template": f"Format: {TEMPLATE}\n{json.dumps(FLAT)}",
    "json before a template": f"{json.dumps(FLAT)}\nThis follows {TEMPLATE}",
    "json lines after a draft": json.dumps(OBJECTS[::-1]) + "\nFinal:\n" + "\n".join(map(json.dumps, OBJECTS)),
    "lines after a template": "Gap 1: <gap>\nClaim 1: <claim>\nMethod 1: <method>\nSources 1: 1\n\n" + PLAIN,
    "lines after a draft": f"{DRAFT}\n\n{PLAIN}",
    "lines after a draft in json": json.dumps(OBJECTS[::-1]) + f"\nFinal answer:\n{PLAIN}",
    "unnumbered lines after a draft": "Gap: A.\nClaim: B.\nMethod: C.\n\n**Final ideas:**\n"
    + laid_out("{label}: {value}"),
}


@pytest.mark.parametrize("format", ["json", "fields"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_cards_and_their_places(layout, format):
    text = LAYOUTS[layout]
    answer = parse(text, format, card_form(2, 3))
    assert cards_of(answer) == CARDS
    assert [text[a:b] for n in (1, 2) for a, b in answer.spans[f"claim_{n}"]] == [card.claim for card in CARDS]


def test_a_field_keeps_its_paragraphs_and_loses_its_emphasis_but_not_its_arithmetic():
    method = "Steps:\n\n**Data**\n- Take 2*3*4 runs.\n\nThen a * b * c."
    text = f"Gap: A **wide** gap.\nSources: 1\nMethod: {method}\nClaim: It holds\nacross lines.\n\nGood luck!"
    [card] = cards_of(parse(text, "json", card_form(1, 3)))
    assert card == Card("A wide gap.", "It holds\nacross lines.", method.replace("**", ""), (1,))


@pytest.mark.parametrize(
    ("written", "positions"),
    [
        ("[1], [3]", (1, 3)),
        ("[1], 3", (1, 3)),
        ("Papers 3 and 1.", (1, 3)),
        ("[1] GPT-2 at scale; [3] Llama 4", (1, 3)),
        ("1 (GPT-2), 3 (Llama 4)", (1, 3)),
        ("Papers 1 and 3, which study GPT-2", (1, 3)),
        ("\n- [1] - 2 stages\n- [3] Other", (1, 3)),
        ("1-3", (1, 2, 3)),
        ("[2]–[4]", (2, 3, 4)),
        ("None", ()),
        ("N/A", ()),
        ("[1], [9]", None),
        ("the GPT-2 one", None),
        pytest.param("1" * 5000, None, id="a loop"),
    ],
)
def test_sources_are_read_without_the_numbers_in_their_titles(written, positions):
    prose = f"Gap: A.\nClaim: B.\nMethod: C.\nSources: {written}"
    for text in (prose, json.dumps(OBJECTS[0] | {"sources": written}), json.dumps(OBJECTS[0] | {"sources": [written]})):
        assert cards_of(parse(text, "json", card_form(1, 4)))[0].inspiration == positions


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I cannot help.", "no gap_1"),
        (json.dumps(OBJECTS[:1]), "no gap_2"),
        (PLAIN.replace("Claim 1", "Note"), "no claim_1"),
        (laid_out("{label}: {value}").replace("Method: Train", "Train"), "no method_1"),
        (PLAIN.replace("Drift is linear.", "..."), "claim_2 is empty"),
        (PLAIN.replace("Drift is linear.", ""), "no claim_2"),
        (PLAIN.rpartition("\n")[0], "no sources_2"),
        (f"<think>\n{PLAIN}", "no gap_1"),
        (f"<think>{json.dumps(FLAT)}</think> I give up.", "no gap_1"),
        (f"Format: {TEMPLATE}", "no gap_1"),
        (f"{json.dumps(FLAT)} or {json.dumps(FLAT)[:60]}", "no gap_1"),
        (f"{json.dumps(FLAT)} or {json.dumps(OBJECTS[:1])}", "no gap_2"),
        (f"{json.dumps(OBJECTS)} or {json.dumps(OBJECTS)[:-30]}", "no gap_1"),
        (f"{json.dumps(FLAT)}\nFinal answer: none of these.", "no gap_1"),
        (f"{DRAFT}\n\nGap 1: Parsers fail on", "no claim_1"),
        (f"{DRAFT}\n\nFinal answer:", "no gap_1"),
        pytest.param('{"a":' * 2000, "too much broken or nested JSON", id="deep"),
        pytest.param(" " * 400_000, "no gap_1", id="blank"),
    ],
)
def test_a_set_that_lacks_a_part_is_malformed(text, cause):
    with pytest.raises(MalformedError, match=cause):
        parse(text, "fields", card_form(2, 3))


def test_a_card_may_speak_of_a_final_answer_and_keeps_its_tex():
    method = "Steps:\n- Sample.\n- Final answer: take the vote."
    text = f"Gap: A.\nClaim: B.\nMethod: {method}"
    assert [card.method for card in cards_of(parse(f"{text}\n{text}", "json", card_form(2, 3)))] == [method] * 2
    [card] = cards_of(
        parse(r'{"gap": "$\nu$ is fixed.", "claim": "$\alpha$ helps.", "method": "C."}', "json", card_form(1, 3))
    )
    assert card.parts == (r"$\nu$ is fixed.", r"$\alpha$ helps.", "C.")


def test_other_forms_are_read_no_more_leniently():
    with pytest.raises(MalformedError, match="no JSON object"):
        parse("\n".join(f"{field.label}: Text." for field in IDEA_FORM), "json", IDEA_FORM)
    with pytest.raises(MalformedError, match="not a list of numbers"):
        parse(json.dumps({field.name: "1-2" for field in sources_form(3)}), "json", sources_form(3))


@given(st.lists(st.text().map(lambda text: f"a{text}z"), min_size=3, max_size=3), st.booleans())
def test_any_text_in_json_reads_as_it_does_in_an_idea(texts, nested):
    one = dict(zip(NAMES, (*texts, []), strict=True))
    idea = parse(json.dumps({f.name: text for f, text in zip(IDEA_FORM, texts * 2, strict=False)}), "json", IDEA_FORM)
    [card] = cards_of(parse(json.dumps({"ideas": [one]} if nested else one), "json", card_form(1, 3)))
    assert card.parts == tuple(idea.values.values())[:3]


@given(
    st.lists(st.sampled_from([*PLAIN.split(" "), *json.dumps(OBJECTS).split(" "), "\n", "**", "</think>", "Gap 0:"]))
)
def test_any_reply_gives_its_cards_or_is_malformed(pieces):
    try:
        assert len(cards_of(parse(" ".join(pieces), "json", card_form(2, 3)))) == 2
    except MalformedError as error:
        assert str(error)
