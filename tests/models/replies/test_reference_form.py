import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ideatrace.models.interface import Field, Reply
from ideatrace.models.local.draft import begins_whole
from ideatrace.models.replies.reference_form import listed_references

TEMPLATE = '{"references": [{"number": 1, "title": "<title>"}]}'
DRAFT = '{"references": [{"number": 1, "title": "Early"}, {"number": 2, "title": "Guess"}]}'
FINAL = '{"references": [{"number": 1, "title": "Real"}]}'


def titles(text):
    found = listed_references(Reply(text, "json", "stop", 1, 1))
    return found if found is None else [(entry.number, entry.title) for entry in found]


@given(st.lists(st.text('ab {}[]",:', max_size=12), min_size=1, max_size=5), st.integers(0, 300))
def test_a_cut_reply_keeps_exactly_its_whole_entries(tails, cut):
    entries = [json.dumps({"number": n, "title": f"T{tail}."}) for n, tail in enumerate(tails, 1)]
    text = ('{"references": [' + ", ".join(entries) + "]}")[:cut]
    whole = [(n, " ".join(f"T{tail}.".split())) for n, tail in enumerate(tails, 1) if entries[n - 1] in text]
    assert titles(text) == (whole or None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Sure:\n```json\n[{"Number": "[2]", "Title": "\\beta-VAE"}]\n```', [(2, "\\beta-VAE")]),
        ('<think>{"number": 1, "title": "Draft"}</think>{"number": 1, "title": "Final"}', [(1, "Final")]),
        ('<think>{"number": 1, "title": "Draft"}', None),
        ('[{"number": 1, "title": "A "b" c"}, {"number": 2, "title": "N/A"}]', [(1, 'A "b" c'), (2, None)]),
        ('[{"number": 1, "title": oh dear}, {"number": 2, "title": "B"}]', [(2, "B")]),
        ('{"references": [{"number": 1, "title": "The $\\alpha$ net",},],}', [(1, "The $\\alpha$ net")]),
        (f"Format: {TEMPLATE}", None),
        (f"Format: {TEMPLATE}\n{FINAL}", [(1, "Real")]),
        (f"{FINAL} as in {TEMPLATE}", [(1, "Real")]),
        (f"{DRAFT}\nOr rather {FINAL}", [(1, "Real")]),
        (f"{DRAFT}\nOr rather {FINAL[:-2]}, {{", [(1, "Real")]),
        (f"{DRAFT}\nOr rather {FINAL[:30]}", None),
        (f"{DRAFT}\nOr rather {FINAL[:6]}", None),
        (f"{DRAFT}\nFinal answer: I do not know.", None),
        (f'{DRAFT}\nFinal answer: {{"references": []}}', []),
        (f"{FINAL}\n{FINAL.replace('1', '2')}", [(1, "Real"), (2, "Real")]),
        ('{"number": 1, "title": "B"}\n{"number": 2, "title": "C"}\n{"num', [(1, "B"), (2, "C")]),
        ('{"references": []}', []),
    ],
)
def test_entries_are_found_wherever_the_answer_stands(text, expected):
    assert titles(text) == expected


def test_a_number_may_begin_only_as_one_in_its_range_does():
    field = Field("year", "Year", "whole", 1500, 2099)
    starts = {f" {year}"[:length] for year in range(1500, 2100) for length in range(1, 6)}
    assert {text for text in [" ", " 02", *(f" {n}" for n in range(30_000))] if begins_whole(text, field)} == starts
