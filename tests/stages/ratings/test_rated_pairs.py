import json
import re
from dataclasses import replace

import polars as pl
import pytest
from scipy import stats

from fakes.dry_run import dry_run
from fakes.openai_server import completion, prompt_of
from fakes.rated_study import write_rows
from fakes.study_tables import frame
from ideatrace.sources.datasets.rated_pairs import read_rated_pairs
from ideatrace.stages.ratings.set_agreement import compare_with_people, measure_rated_pairs
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.loading import load_study

FIELDS = ("gap", "claim", "method")
PEOPLE, JUDGE = (1, 2, 2.5, 4, 5, 3, 1.5), (1, 3, 2, 5, 4, 4, None)


def pair(first, second, **more):
    sides = {"first": first, "second": second}
    return {f"{side}_{field}": f"The {field} of {card}" for side, card in sides.items() for field in FIELDS} | more


def test_rows_of_one_pair_are_averaged_in_every_format(tmp_path):
    rows = [pair("a", "b", similarity=2.5), pair("a", "c", similarity=5), pair("b", "a", similarity=4.5)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pl.DataFrame(rows).write_parquet(tmp_path / "a.parquet")
    write_rows(tmp_path / "a.csv", [r | {"similarity": str(r["similarity"]).replace(".", ",")} for r in rows], ";")
    by_field = [
        {f"{field}_similarity": row["similarity"] + at - 1 for at, field in enumerate(FIELDS)}
        | row
        | {"similarity": ""}
        for row in rows
    ]
    write_rows(tmp_path / "fields.csv", by_field, above="My ratings\r\n", encoding="utf-8-sig")
    for path in tmp_path.iterdir():
        found = [(one.cards[1][0], one.similarity, one.ratings) for one in read_rated_pairs(path)]
        assert found == [("The gap of b", 3.5, 2), ("The gap of c", 5, 1)], path.name


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"similarity": "high"}, 'line 3: "high" is no similarity'),
        ({"similarity": "inf"}, 'line 3: "inf" is no similarity'),
        ({"similarity": ""}, "line 3: has no rating"),
        ({"second_claim": " "}, "line 3: has no second_claim"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, change, message):
    rows = [pair("a", "b", similarity=1), pair("a", "c", similarity=2) | change]
    with pytest.raises(IdeatraceError, match=message):
        read_rated_pairs(write_rows(tmp_path / "pairs.csv", rows))


def test_pairs_are_planned_paid_for_once_and_compared_with_people(lab, server, calls):
    def judge(body):
        if "input" in body:
            return None
        score = JUDGE[int(re.search(r"card(\d)", prompt_of(body))[1])]
        verdict = {"rationale": "So."} | {f"{field}_similarity": score for field in FIELDS}
        return completion(json.dumps(verdict) if score else "No verdict.")

    server.script = judge
    rows = [pair(f"card{n}", "another", similarity=rating, instance=n // 2) for n, rating in enumerate(PEOPLE)]
    write_rows(lab.folder / "pairs.csv", rows)
    sets = {"generators": ["hf/some/writer"], "judges": [server.model("judge")], "rated_pairs": "pairs.csv"}
    settings = {"name": "trial", "embedder": server.model("embedder"), "instances": {"files": ["pairs.csv"]}}
    study = load_study(lab.write(settings | {"idea_sets": sets}))

    dry_run(study, dry := replace(calls, estimates={}), instances=[], instance_sources=[], cards=[])
    planned = [(one.table, one.spec.title) for one in dry.estimates.values()]
    assert planned.count(("rated_pair_distances", "openai/judge")) == 7 and len(planned) == 7 + 3 * 8
    assert server.requests == []

    measured = measure_rated_pairs(study, calls)
    paid = len(server.requests)
    assert measure_rated_pairs(study, calls).equals(measured) and len(server.requests) == paid
    assert measured.filter(basis="judged")["status"].to_list() == ["ok"] * 6 + ["malformed"]
    empty = (frame(name, []) for name in ("set_marks", "card_distances", "card_impact", "card_similarity"))
    embedded, judged = compare_with_people(*empty, measured).to_dicts()
    assert judged["value"] == pytest.approx(stats.spearmanr(PEOPLE[:6], JUDGE[:6]).statistic)
    assert [(row["compared"], row["instances"], row["left_out"]) for row in (judged, embedded)] == [
        (6, 3, 1),
        (7, 4, 0),
    ]
