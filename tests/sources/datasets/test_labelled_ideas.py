import json

import polars as pl
import pytest

from ideatrace.sources.datasets.labelled_ideas import read_labelled
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.sections.judging import LabelledFile

SCALES = {"quality": (1, 10), "validity": (1, 10), "significance": (1, 10)}
SCALES |= {"local_novelty": (1, 5), "unaided_novelty": (1, 5)}
RINO = [
    {
        "source": f"s{score}",
        "research_idea": {
            "solution_approach": "Prune.",
            "problem_statement": "Slow.",
            "objective": "Be\nfast.",
            "x": "5",
        },
        "novelty_score": score,
        "novelty_reasoning": "Never shown.",
        "related_works": [
            {"title": "Pruning", "abstract": "We prune.", "year": 2020},
            {"title": "B", "abstract": None},
        ],
    }
    for score in (2, 5)
]


def read(path, text=None, **settings):
    if text is not None:
        path.write_text(text, encoding="utf-8")
    return read_labelled(LabelledFile(file=path, **settings), SCALES)


@pytest.mark.parametrize("name", ["test.json", "test.jsonl", "lines.json", "test.parquet"])
def test_rinobench_reads_the_same_in_every_format(tmp_path, name):
    if name.endswith("parquet"):
        pl.DataFrame(RINO).write_parquet(tmp_path / name)
    texts = {"test.json": "\ufeff" + json.dumps(RINO, indent=2), "test.parquet": None}
    items, [labels] = read(tmp_path / name, texts.get(name, "\n".join(map(json.dumps, RINO))))
    assert items[1].idea["text"] == "Objective: Be fast. Problem statement: Slow. Solution approach: Prune."
    assert (items[1].record_id, items[1].papers) == ("s5", (("Pruning", "We prune."), ("B", "")))
    assert (labels.metric, labels.scale, labels.first) == ("local_novelty", (1, 5), [2, 5])


def test_an_idea_may_have_the_five_fields_of_a_generated_one(tmp_path):
    fields = {"title": "T", "motivation": "M", "core_idea": "C", "approach": "A", "validation": "V"}
    lines = [json.dumps(idea | {"quality": 3}) for idea in (fields, {"idea": fields})]
    assert [item.idea for item in read(tmp_path / "own.jsonl", "\n".join(lines))[0]] == [fields | {"text": None}] * 2


def test_moose_rates_from_one_to_five_and_has_no_papers(tmp_path):
    text = "hypothesis,validness,novelty,helpfulness,novelty_second_rater\nAds work.,4,2,3,1.0\nNo.,5,3,1,\n"
    found = {own.metric: (own.scale, own.first, own.second) for own in read(tmp_path / "m.csv", text)[1]}
    assert found == {
        "validity": ((1, 5), [4, 5], [None, None]),
        "significance": ((1, 5), [3, 1], [None, None]),
        "unaided_novelty": ((1, 5), [2, 3], [1, None]),
    }


def test_a_spreadsheets_file_has_its_labels_and_lines(tmp_path):
    text = 'Our ratings\n\nIdea;Label\r\nOne.;7,5\r\n\r\n"Two; more.";NA\r\n'
    items, [labels] = read(tmp_path / "own.csv", text, metric="quality")
    assert [(item.line, item.idea["text"]) for item in items] == [(4, "One."), (6, "Two; more.")]
    assert (labels.scale, labels.first) == ((1, 10), [7.5, None])


def test_the_real_files_need_no_settings(shared_data):
    items, [labels] = read(shared_data / "human_ratings/idea_novelty_checker/ideas.parquet")
    assert (len(items), labels.metric, labels.binary, sum(labels.first)) == (67, "local_novelty", True, 39)
    items, labels = read(shared_data / "human_ratings/moose/hypotheses.parquet")
    assert (len(items), [own.second.count(None) for own in labels]) == (400, [192] * 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("idea,novelty\nA.,3\nB.,6\n", 'line 3: "6" is no novelty from 1 to 5'),
        ("idea,novelty\nA.,inf\n", 'line 2: "inf" is no novelty'),
        ("idea,label\nA.,novel\nB.,maybe\n", 'line 3: "maybe" is no label'),
        ("idea,label\nA.,0\nB.,1\n", "give the file's `scale`"),
        ("idea,label\n,3\n", "line 2: has no idea"),
        ("idea,stars\nA.,3\n", "holds no labels"),
        ("idea,label,novelty\nA.,3,3\n", "second column of labels"),
        ("idea,label,papers\nA.,3,Smith 2020\n", "line 2: its papers are not a list"),
        ("idea,label\n", "holds no idea"),
        ("", "holds no idea"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(IdeatraceError, match=message):
        read(tmp_path / "own.csv", text)
