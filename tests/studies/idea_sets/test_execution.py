"""The `execution` section: off unless asked for, and every mistake named."""

import pytest

from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.loading import load_study

CARDS = """
name: trial
corpus: {sources: [{starter: true}]}
instances: {}
idea_sets: {generators: [hf/org/writer], modes: [set]}
"""


def load(tmp_path, text):
    (tmp_path / "study.yaml").write_text(text)
    return load_study(tmp_path / "study.yaml")


@pytest.mark.parametrize("section", ["", "execution:", "execution:\n  # command: [agent]"])
def test_it_is_off_without_settings(tmp_path, section):
    assert load(tmp_path, CARDS + section).execution is None


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("{}", "execution.command: required"),
        ("{command: []}", "execution.command: must not be empty"),
        ("{command: agent --task}", "execution.command: must be a list"),
        ("{command: [agent, {task}]}", r"execution.command\[2\]: must be text; put it in quotes"),
        ("{command: [agent, '{claim}']}", "{claim} is no placeholder"),
        ("{command: ['{task}']}", "must begin with the program"),
        ("{command: [agent], time_limit: 0}", "execution.time_limit"),
        ("{command: [agent], time_limit: yes}", "execution.time_limit: must be a number of seconds"),
        ("{command: [agent], environment: [KEY=hunter2]}", r"environment\[1\]: must be a variable's name$"),
        ("{command: [agent], generators: hf/org/writter}", 'did you mean "hf/org/writer"'),
        ("{command: [agent], modes: sampled}", "idea_sets.modes lacks sampled"),
    ],
)
def test_a_mistake_names_its_field(tmp_path, section, message):
    with pytest.raises(IdeatraceError, match=message):
        load(tmp_path, f"{CARDS}execution: {section}")


def test_it_needs_cards_and_refuses_a_study_that_runs_unasked(tmp_path):
    with pytest.raises(IdeatraceError, match="idea_sets: execution needs cards"):
        load(tmp_path, "name: trial\nexecution: {command: [agent]}")
    following = CARDS.replace("corpus: {", "corpus: {follow: true, budget: 0, ")
    assert load(tmp_path, following).corpus.follow
    with pytest.raises(IdeatraceError, match="would start it unasked"):
        load(tmp_path, following + "execution: {command: [agent]}")


def test_a_programs_path_starts_at_the_study_file_and_stays_out_of_the_command(tmp_path):
    execution = load(tmp_path, CARDS + "execution: {command: [./bin/agent]}").execution
    assert (execution.program, execution.command) == (str(tmp_path.resolve() / "bin/agent"), ("./bin/agent",))
