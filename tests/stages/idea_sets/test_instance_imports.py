import json
from datetime import date

import pytest

from fakes.instance_corpus import Built, write_lines
from ideatrace.models.idea_sets.cards import Card, Instance, SourcePaper
from ideatrace.sources.datasets import instances as instance_files
from ideatrace.stages.idea_sets.instances.building import instances_of
from ideatrace.studies.errors import IdeatraceError

SEED = {"sources": ["A seed."]}
WHOLE = {
    "id": "a",
    "title": "Target",
    "published": "2024-03",
    "split": "train",
    "domain": "cs.LG",
    "sources": [{"id": "arXiv:1706.03762v5", "title": "One", "abstract": "Its text.", "published": "2017"}],
    "gold": {"gap": "G.", "claim": "C.", "method": "M."},
}


def read(calls, file, **settings):
    built = Built(calls, {"files": [file], **settings})
    return instances_of(built.instances, built.sources)


def test_a_card_an_insight_or_nothing_may_be_the_gold(calls, tmp_path):
    parents = {"id": "b", "sources": [{"summary": "First."}, {"summary": "Second."}], "insight": "Join them."}
    whole, insight, seed = read(calls, write_lines(tmp_path / "bench.jsonl", WHOLE, parents, SEED))
    sources = (SourcePaper(1, "One", "Its text.", "1706.03762"),)
    assert whole == Instance("a", sources, Card("G.", "C.", "M."), "a", "train", date(2024, 3, 1), "cs.LG")
    assert (insight.gold, [one.abstract for one in insight.sources]) == (
        Card("", "Join them.", ""),
        ["First.", "Second."],
    )
    assert (seed.gold, seed.split) == (None, "test")
    assert read(calls, write_lines(tmp_path / "other.jsonl", SEED)) == [seed]


def test_a_file_as_people_save_it_gives_the_same_instances(calls, tmp_path):
    untidy = {key.upper(): value for key, value in WHOLE.items()} | {"SPLIT": " Training", "PUBLISHED": "March 2024"}
    untidy["SOURCES"] = [WHOLE["sources"][0] | {"published": 2017, "abstract": " Its\n text. "}]
    file = tmp_path / "untidy.jsonl"
    file.write_bytes(
        f"\ufeff\r\n{json.dumps(untidy)}\r\n\r\n{json.dumps(SEED | {'gold': ' ', 'split': None})}".encode()
    )
    assert read(calls, file) == read(calls, write_lines(tmp_path / "clean.jsonl", WHOLE, SEED))


def test_caps_apply_to_imported_instances(calls, tmp_path):
    file = write_lines(tmp_path / "bench.jsonl", *(SEED | {"id": number} for number in range(20)))
    few, more = (set(read(calls, file, test=cap)) for cap in (3, 6))
    assert (len(few), len(more), few < more) == (3, 6, True)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ({"id": "b"}, "sources: "),
        ({"sources": []}, "sources: needs at least one"),
        ({"sources": ["One.", {}]}, r"sources\[2\]: needs a `title`"),
        ({"sources": ["One.", "One."]}, r"sources\[2\]: repeats"),
        ({"sources": [{"id": "x"}]}, r"sources\[1\]: .* not in the corpus"),
        ({"sources": [str(number) for number in range(101)]}, "sources: .*100"),
        ({"sources": ["a" * 100_001]}, r"sources\[1\].abstract: .*100000"),
        (SEED | {"id": "a"}, "id: repeats the instance of bench.jsonl, line 1"),
        (SEED | {"id": 1706.1}, "id: "),
        (SEED | {"split": "tset"}, 'split: unknown "tset"'),
        (SEED | {"published": "01/02/2024"}, "published: .* day or the month first"),
        (SEED | {"gold": {"gap": "Only."}}, "gold: give one text"),
        (SEED | {"claim": "Astray."}, "claim: put it"),
    ],
)
def test_a_mistake_names_its_line_and_field(calls, tmp_path, line, complaint):
    with pytest.raises(IdeatraceError, match=f"bench.jsonl, line 2: {complaint}"):
        read(calls, write_lines(tmp_path / "bench.jsonl", WHOLE, line))


def test_a_file_that_is_empty_too_long_or_would_show_nothing_is_refused(calls, tmp_path, monkeypatch):
    file = tmp_path / "bench.jsonl"
    with pytest.raises(IdeatraceError, match="holds no instance"):
        read(calls, write_lines(file))
    with pytest.raises(IdeatraceError, match="shows only titles"):
        read(calls, write_lines(file, SEED), source_words=0)
    monkeypatch.setattr(instance_files, "MOST_INSTANCES", 1)
    with pytest.raises(IdeatraceError, match="more than 1 instances"):
        read(calls, write_lines(file, SEED, WHOLE))
