import json
import re

import pytest

from ideatrace.sources.manuscripts.numbered_citations import expanded
from ideatrace.sources.manuscripts.written_references import parse_reference


@pytest.mark.parametrize(
    "raw",
    [
        "A. Byron and A. M. Turing. Engines that think. Mind, 59(2):433–460, 1950.",
        "A. Byron and A. M. Turing, Engines that think, Mind 59, 433 (1950).",
        "A. Byron and A. Turing, “Engines that think,” Mind, vol. 59, pp. 1901–1920, 1950.",
        "Byron, A., & Turing, A. M. (1950). Engines that think. Mind, 59, 433.",
        "Byron A , Turing AM , et al . ( 1950 ) Engines that think . Mind 59 : 433 – 460 .",
        "Byron A Turing A. M 1950 Engines that think. Mind 59 433 460",
        "Byron A, Turing AM. Engines that think. Mind. 1950; 59: 1999.",
        "Ada Byron and Alan M. Turing. 1950. Engines that think. In Mind, pages 1–2.",
    ],
)
def test_every_style_gives_the_same_fields(raw):
    work = parse_reference(raw)
    assert (work.title, work.year, work.venue) == ("Engines that think", 1950, "Mind")
    assert [re.findall("Byron|Turing", name) for name in work.authors] == [["Byron"], ["Turing"]]


@pytest.mark.parametrize(
    "raw", ["A. Byron, Phys. Rev. Lett. 59, 399 (1950)", "Byron, A. and Bee, C. and Dee, E., 1950, ApJ, 753, 148"]
)
def test_a_journal_is_not_taken_for_a_title(raw):
    work = parse_reference(raw)
    assert (work.title, work.year) == (None, 1950)


def test_a_known_citation_survives_unpaired_dollars():
    assert expanded("$x as Bee showed [2] for y$ and $z[2]$", 9, {2})[1] == [(2,)]


def test_an_accent_written_apart_is_part_of_its_name():
    work = parse_reference("C. De\u0301e. More work. Mind, 2002.")
    assert (work.authors, work.title) == (("C. D\u00e9e",), "More work")


def test_most_titles_that_publishers_marked_are_found_without_the_marks(shared_data):
    lines = (shared_data / "latex" / "introductions.jsonl").read_text(encoding="utf-8").splitlines()
    marked = [entry for line in lines for entry in json.loads(line)["references"] if entry["title"]]
    pairs = [(parse_reference(entry["raw"]).title or "", entry["title"]) for entry in marked]
    same = sum(re.sub(r"\W", "", ours).lower() == re.sub(r"\W", "", theirs).lower() for ours, theirs in pairs)
    assert same / len(pairs) > 0.92


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("a [4-6] b [1]", [(4, 5, 6), (1,)]),
        ("a [4]–[6], [9].", [(4, 5, 6, 9)]),
        ("a [1,3–4]", [(1, 3, 4)]),
        ("on [0, 1], $x \\in [1, 2]$, $y[3]$, the interval [2, 3] in [2020] or [6-4]", []),
    ],
)
def test_ranges_are_expanded_and_intervals_left_alone(written, expected):
    text, groups = expanded(written, 9)
    assert groups == expected
    assert all(str(list(group)) in text for group in groups) if groups else text == written
