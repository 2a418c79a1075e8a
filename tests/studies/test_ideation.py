import pytest
import yaml

from ideatrace.studies.ideation import save_marks
from ideatrace.studies.sections.literature import Mark

MARKS = [
    Mark(from_set=2, liked=True, idea="A: [b], {c} # 'd' \"e\" \x1b 模型 " + "long " * 60 + "end", papers=("10.1/x",)),
    Mark(from_set=3, liked=False, idea="no", listed=4),
]


@pytest.mark.parametrize(
    "section",
    [
        "retrieval:\n  sets: 1  # mine\n",
        "retrieval:  # mine\n    # more\n    sets: 1\n",
        "retrieval: {sets: 1}  # mine\n",
        "retrieval: {  # mine\n  sets: 1}\n",
        "retrieval:\n  marks:\n  - {from_set: 1, liked: true, idea: x}\n  # mine\n  sets: 1\n",
        "retrieval:\n  sets: 1\n  marks:\n    - from_set: 1\n      liked: true\n      idea: x\n\n# mine\n",
        "retrieval:\n  marks: []  # mine\n  sets: 1\n",
    ],
)
def test_marks_are_saved_in_any_layout_and_the_rest_stays(tmp_path, section):
    (path := tmp_path / "study.yaml").write_text(f"name: a\n{section}seed: 0\n", encoding="utf-8")
    for marks in (MARKS[:1], MARKS):
        save_marks(path, marks)
        saved = yaml.safe_load(text := path.read_text(encoding="utf-8"))
        assert [Mark(**one) for one in saved["retrieval"].pop("marks")] == marks
        assert saved == {"name": "a", "retrieval": {"sets": 1}, "seed": 0} and "# mine" in text
