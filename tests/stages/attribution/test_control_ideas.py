import pytest

from fakes.study_tables import frame, idea
from ideatrace.stages.attribution.control_ideas import choose_controls
from ideatrace.stages.ideas import NO_TOPIC
from ideatrace.stages.literature import ShownPaper

TEXT = "Desert ants count their steps with an internal pedometer, as ants on stilts overshoot the nest."
UNLIKE = "Salmon recognise the stream of their birth by the smell of its water."


@pytest.mark.parametrize(
    ("topic", "other", "pairs"), [("t", UNLIKE, 1), ("t", TEXT.replace("count", "tally"), 0), (NO_TOPIC, UNLIKE, 0)]
)
def test_a_control_is_on_the_topic_and_saw_no_version_of_a_paper_of_the_set(topic, other, pairs):
    shown = {f"{topic}/imported/{n}": [ShownPaper(1, "", text, str(n))] for n, text in enumerate([TEXT, other])}
    ideas = frame("ideas", [idea(f"{name}{n}", name, n) for name in shown for n in range(7)])
    assert len(choose_controls(0, [("g", name, 7) for name in shown], ideas, shown)) == pairs
