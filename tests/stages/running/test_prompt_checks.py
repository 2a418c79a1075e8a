import pytest

from fakes.lab import served_study


@pytest.mark.parametrize(
    ("name", "template", "message"),
    [
        ("idea", "Think of {{ topic }}.", "does not show `papers`"),
        ("quality", "Rate {{ idea.titel }}.", "titel"),
        ("local_novelty", "Rate it.", "does not show `idea`"),
        ("entities", "Name some.", "does not show `text`"),
    ],
)
def test_a_mistake_in_a_template_shows_before_anything_is_paid(lab, server, name, template, message):
    (lab.folder / "mine.j2").write_text(template)
    path = lab.write(served_study(server, prompts={name: "mine.j2"}))
    for command in ("plan", "run"):
        ended = lab.command(command, path)
        assert ended.code == 1 and "mine.j2" in ended.err and message in ended.err
    assert server.requests == []
