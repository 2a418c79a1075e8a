"""Replies that are not plain JSON: what is mended, and what is never taken for the answer."""

import json
import time

import pytest

from fakes.verdict_forms import FORMS
from ideatrace.models.idea_sets.cards import card_form
from ideatrace.models.interface import Field, Reply
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.models.replies.json_strings import decoded
from ideatrace.models.replies.parsing import LONGEST_REPLY, MalformedError, parse
from ideatrace.models.replies.reference_form import listed_references
from ideatrace.report.attribution.token_shades import _characters

IDEA = {
    "title": "Tide parsing",
    "motivation": "Labels {x, } are scarce: it's so.",
    "core_idea": "Share one encoder.",
    "approach": "Train on pairs // all.",
    "validation": "Compare on two sets.",
}
WRITTEN, SPREAD = json.dumps(IDEA), json.dumps(IDEA, indent=2)
DRAFT = json.dumps(IDEA | {"core_idea": "A first thought."})
TEMPLATES = [
    json.dumps(dict.fromkeys(IDEA, "...")),
    json.dumps(dict.fromkeys(IDEA, "string")),
    json.dumps({name: f"<{name}>" for name in IDEA}),
    json.dumps({name: f"[What makes the {name} good]" for name in IDEA}),
    json.dumps({name: f"Your {name.replace('_', ' ')} here" for name in IDEA}),
    json.dumps({"properties": {name: {"type": "string"} for name in IDEA}}),
    '{"title": <title>, "motivation": <motivation>}',
    '{"title": "...", "motivation": "...", ...}',
]
MENDED = {
    "trailing comma": WRITTEN[:-1] + ",}",
    "in a fence": f"```json\n{SPREAD[:-2]},\n}}\n```",
    "no commas": SPREAD.replace('",\n', '"\n'),
    "comments": SPREAD.replace('",\n', '", // it\'s "done" }\n').replace("{\n", "{ /* idea */\n"),
    "python": repr(IDEA),
    "single quotes": WRITTEN.replace('"', "'"),
    "curly quotes": "{" + ", ".join(f"“{name}”: “{text}”" for name, text in IDEA.items()) + "}",
    "bare keys": "{" + ", ".join(f'{name}: "{text}"' for name, text in IDEA.items()) + "}",
    "escaped apostrophe": WRITTEN.replace("'", "\\'"),
    "wrapped": f'{{"idea": {WRITTEN[:-1]},}},}}',
}


def core_idea(text):
    return parse(text, "json", IDEA_FORM).values["core_idea"]


@pytest.mark.parametrize("kind", MENDED)
def test_a_whole_reply_is_mended_and_its_values_keep_their_places(kind):
    text = f"Here: {MENDED[kind]} Done."
    answer = parse(text, "json", IDEA_FORM)
    assert answer.values == IDEA and answer.mended
    assert {name: decoded(text[a:b]) for name, [(a, b)] in answer.spans.items()} == IDEA


@pytest.mark.parametrize("kind", ["trailing comma", "no commas", "comments", "python", "bare keys", "curly quotes"])
def test_no_part_of_a_reply_is_an_answer_or_gives_way_to_the_draft_before_it(kind):
    final = MENDED[kind]
    for cut in range(1, len(final)):
        for text in (final[:cut], f"{DRAFT}\nOr: {final[:cut]}"):
            with pytest.raises(MalformedError):
                core_idea(text)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"Let $\nu \to 0$ as $\beta$ grows.", None),
        (r"Anneal $\alpha$, $\underline{x}$, \cite{a} and 5\% of $\sum_i \ell_i$.", None),
        (r"$a \ne b$, $\neg p$, $x^\top$, $\tanh \tau_i$, $\rho \times \frac{1}{2}$, ${\rm tr} \ni x$", None),
        (r"\(\nu\) and \[\tan x \to y\] and $$\nu_t$$ and $ \nu $", None),
        (r"Let \nu \to 0, with \textbf{bold}, \nabla f and \rightarrow, see \ref{a}.", None),
        (r"$\tbinom{a}{b} \thinspace \relu(x) \nvdash y \notag$, a \nu-SVM and \rule{1pt}{1pt}", None),
        (r"\nu-SVM", None),
        (r"$\\alpha + \nu$", r"$\alpha + \nu$"),
        (r"$\\nu \\to 0$", r"$\nu \to 0$"),
        (r"Two steps.\nuse both.\n\tthen stop.\r\nnot more", "Two steps.\nuse both.\n\tthen stop.\r\nnot more"),
        (
            r"Steps: \ni) this\ne.g. that\nu is a user\n\to a bullet",
            "Steps: \ni) this\ne.g. that\nu is a user\n\to a bullet",
        ),
        (r"$x$\nu is $y$\tother", "$x$\nu is $y$\tother"),
        (r"It costs $5.\ni) Then $10.", "It costs $5.\ni) Then $10."),
        (r"$$\nu = \nu_0\n$$", "$$\nu = \\nu_0\n$$"),
        (r"A \"b\" \u00e9 \ud83d\ude00 a\/b \alpha", 'A "b" é 😀 a/b \\alpha'),
        ('Use "fast", cheap "GPT-4" heads on a 5" disk.', None),
    ],
)
def test_text_is_stored_and_shaded_as_it_was_meant(written, meant):
    text = WRITTEN.replace(IDEA["core_idea"], written)
    answer = parse(text, "json", IDEA_FORM)
    assert answer.values == IDEA | {"core_idea": meant or written}
    assert "".join(c for _, c in _characters(text, "json", answer.spans["core_idea"])) == (meant or written)


@pytest.mark.parametrize("template", TEMPLATES)
def test_an_echoed_template_is_never_the_answer(template):
    assert core_idea(f"Format: {template}\n{MENDED['trailing comma']}") == IDEA["core_idea"]
    assert core_idea(f"{WRITTEN}\nThis follows {template}.") == IDEA["core_idea"]
    for text in (f"I will use {template}", f"{template}\n{WRITTEN[:-9]}"):
        with pytest.raises(MalformedError):
            core_idea(text)


@pytest.mark.parametrize(
    "text",
    [
        DRAFT + json.dumps({"title": "Tide parsing"}),
        DRAFT + json.dumps(IDEA | {"approach": None}),
        DRAFT + json.dumps(IDEA | {"approach": "<approach>"}),
        DRAFT + WRITTEN.replace('"Share one encoder."', "Share one encoder"),
        f'{DRAFT} Or: {{"idea": ',
        f'{{"draft": {DRAFT}, "final": "To come."}}',
        f"{DRAFT}\nFinal answer: Tide parsing, which shares one encoder.",
        f"{DRAFT} Final: none.",
        f"{DRAFT}\n\n## Final idea\nTitle: Tide parsing",
        f"{DRAFT}\nOn reflection, it is known.",
        f"**Draft:**\n```json\n{DRAFT}\n```\nI cannot finish it.",
        DRAFT + json.dumps(dict.fromkeys(IDEA, "N/A")),
        f"{DRAFT}\nFinal answer\n",
        f"For example: {DRAFT}\nHowever, I cannot help with this request.",
        DRAFT + json.dumps({"answer": "Tide parsing, which shares one encoder."}),
        f"Here is a first draft:\n{DRAFT}\nNow I will refine it.",
        f"{DRAFT}\nThat exists. Let me think of something else.",
    ],
)
def test_a_draft_does_not_stand_in_for_a_final_answer_that_is_unusable(text):
    with pytest.raises(MalformedError):
        core_idea(text)


@pytest.mark.parametrize(
    "text",
    [
        f"Draft: {DRAFT}\nOn reflection, no. Final: {WRITTEN}",
        f"{DRAFT[:50]}\nAgain: {WRITTEN}",
        f'{{"final": {WRITTEN}, "draft": {DRAFT}}}',
        f'{WRITTEN}\nIt builds on {{"title": "Tides", "year": 2020}} and $\\{{x: x > 0\\}}$.',
        f"{WRITTEN}\nWhy this is better: it is cheap.\n- **Title**: short\n- **Approach**: plain\nFinal note: enjoy.",
        json.dumps(IDEA | {"related": [{"title": "Tides", "approach": "Other."}]}),
    ],
)
def test_what_only_accompanies_the_answer_does_not_spoil_it(text):
    assert parse(text, "json", IDEA_FORM).values == IDEA


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<thought>", "</thought>"),
        ("<scratchpad>", "</scratchpad>"),
        ("<seed:think>", "</seed:think>"),
        ("◁think▷", "◁/think▷"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_what_is_thought_in_any_markup_is_no_answer(opening, closing):
    card = json.dumps({"gap": "Few labels.", "claim": "Sharing helps.", "method": "Train pairs.", "inspiration": [1]})
    cited = json.dumps([{"number": 1, "title": "Tides", "authors": ["Al Bo"], "year": 2020}])
    assert core_idea(f"{opening}{DRAFT}{closing}{WRITTEN}") == IDEA["core_idea"]
    assert parse(f"{opening}So.{closing}{card}", "json", card_form(1, 3)).values["gap_1"] == "Few labels."
    assert len(listed_references(Reply(f"{opening}So.{closing}{cited}", "json", "stop", 1, 1))) == 1
    for rest in ("", f"{closing}I cannot."):
        assert listed_references(Reply(opening + cited + rest, "json", "stop", 1, 1)) is None
        for draft, form in ((DRAFT, IDEA_FORM), (card, card_form(1, 3))):
            with pytest.raises(MalformedError):
                parse(opening + draft + rest, "json", form)


VERDICT = '{"rationale": "Known parts.", "novelty": 3}'


@pytest.mark.parametrize(
    ("text", "score"),
    [
        (r'{"rationale": "The $\alpha$ is "new".", "novelty": 3,}', 3),
        ("{'novelty': 3, 'reason': 'Known.'}", 3),
        (f'Format: {{"rationale": "...", "novelty": 1}}\n{VERDICT}', 3),
        (f'{VERDICT} as in {{"novelty": <1-5>}}', 3),
        (f"{VERDICT}\nFinal score: 3. The idea says it is new; this is wrong.", 3),
        ('{"rationale": "...", "novelty": 3}', 3),
        ('So: {"rationale": "Why.", "novelty": 3}', 3),
        ('Format: {"rationale": "<why>", "novelty": 1}', None),
        (f"{VERDICT}\nFinal score: 2", None),
        (f'{VERDICT} Or: {{"rationale": "On the other', None),
        ('{"rationale": "Known parts.", "novelty": 3', None),
        ('{"rationale": "Known parts.", "novelty": 3,5}', None),
        ('{"rationale": "Known parts.", "novelty": 3 or 4}', None),
        ('{"rationale": "Known parts.", "novelty": 3-4}', None),
        ("{'novelty': 2, 'novelty': 5}", None),
        ('{"rationale": "It says {\'novelty\': 5}, but', None),
    ],
)
def test_a_verdict_is_mended_and_never_guessed(text, score):
    try:
        assert parse(text, "json", FORMS["local_novelty"]).values["novelty"] == score
    except MalformedError:
        assert score is None


def test_a_list_is_mended_and_its_template_is_no_list():
    form = [Field("queries", "Queries", "list", high=3)]
    assert parse('{"queries": ["tide nets" "ebb",}', "json", form).values == {"queries": ["tide nets", "ebb"]}
    with pytest.raises(MalformedError, match="only repeats the format"):
        parse('{"queries": ["query 1", "query 2", "..."]}', "json", form)


@pytest.mark.parametrize(
    ("piece", "form"),
    [("{'a': '", IDEA_FORM), ('{"a": [' + '"b" ' * 400 + "}", card_form(1, 3)), ("{/*", IDEA_FORM)],
    ids=["strings", "repairs", "comments"],
)
def test_a_reply_of_the_greatest_length_takes_bounded_work(piece, form):
    began = time.process_time()
    with pytest.raises(MalformedError):
        parse(piece * (LONGEST_REPLY // len(piece)), "json", form)
    assert time.process_time() - began < 10
