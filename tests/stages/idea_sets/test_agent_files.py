"""What an agent leaves behind: its verdict and its output."""

import io
import os
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ideatrace.stages.idea_sets.execution import agent_log
from ideatrace.stages.idea_sets.execution.agent_log import AgentLog, Mask
from ideatrace.stages.idea_sets.execution.agent_verdict import MOST_BYTES, AgentVerdict, read_verdict

GOOD = '{"verdict": "supports", "evidence": "é 0.9"}'


@pytest.fixture
def read(tmp_path):
    folder = os.open(tmp_path, os.O_RDONLY)

    def reading(content=None, **environment):
        if content is not None:
            (tmp_path / "verdict.json").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_verdict(folder, Mask(environment))

    yield reading
    os.close(folder)


@pytest.mark.parametrize(
    "content",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        '\r\n{"Verdict": " Supports",\r\n "evidence": "\\u00e9 0.9\n", "runs": [{"verdict": "refutes"}]}\r\n',
    ],
)
def test_a_verdict_may_be_spelled_in_several_ways(read, content):
    assert read(content) == AgentVerdict("supports", evidence="é 0.9")


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("", "not valid JSON"),
        (GOOD + GOOD, "not valid JSON"),
        (f"[{GOOD}]", "one object"),
        ('{"verdict": "refutes", "verdict": "supports", "evidence": "x"}', 'one "verdict"'),
        ('{"verdict": "partly supports", "evidence": "x"}', "must be supports"),
        ('{"verdict": "supports", "evidence": " "}', 'no "evidence"'),
        (GOOD.encode("latin-1"), "not UTF-8"),
        pytest.param("[" * MOST_BYTES, "verdict.json: ", id="nested"),
        pytest.param(GOOD + " " * MOST_BYTES, "larger than 100,000", id="large"),
    ],
)
def test_any_other_file_is_no_verdict_and_names_its_fault(read, content, fault):
    found = read(content)
    assert (found.verdict, found.cause) == (None, "malformed") and fault in found.detail


def test_a_link_is_not_followed_nor_a_pipe_waited_on(read, tmp_path):
    (tmp_path / "other").write_text(GOOD)
    (tmp_path / "verdict.json").symlink_to(tmp_path / "other")
    assert read().detail == "verdict.json: it is a symbolic link"
    (tmp_path / "verdict.json").unlink()
    os.mkfifo(tmp_path / "verdict.json")
    assert read().detail == "verdict.json: it is not a plain file"


def test_masking_reaches_the_evidence_and_never_changes_the_verdict(read):
    found = read('{"verdict": "supports", "ok": true, "evidence": "a\\/key \\ud800"}', A="true", B="a/key", C="port")
    assert found == AgentVerdict("supports", evidence="[$B] ?")


@given(st.lists(st.sampled_from(["secret", "secret-two", "sec", "-", "\n"])), st.lists(st.integers(0, 80)))
def test_a_value_is_masked_wherever_the_output_is_cut(words, cuts):
    text, file = "".join(words), io.BytesIO()
    log = AgentLog(file, Mask({"A": "secret", "B": "secret-two"}))
    for start, end in pairwise([0, *sorted(cuts), None]):
        log.write(text[start:end].encode())
    assert log.finish() == file.getvalue().decode() == text.replace("secret-two", "[$B]").replace("secret", "[$A]")


@pytest.mark.parametrize("text", ["abcd", "abcdef", "abcdefg"])
def test_output_within_the_limits_is_kept_whole(monkeypatch, text):
    monkeypatch.setattr(agent_log, "HEAD_BYTES", 4)
    monkeypatch.setattr(agent_log, "TAIL_BYTES", 3)
    file = io.BytesIO()
    log = AgentLog(file, Mask({}))
    log.write(text.encode())
    log.finish()
    assert file.getvalue().decode() == text
