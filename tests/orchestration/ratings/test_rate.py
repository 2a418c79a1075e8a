import shutil

import httpx2

from fakes.lab import running, served_study
from fakes.rated_study import filled, publish_rows, read_rows, study_rows, write_rows
from ideatrace.studies.loading import load_study
from ideatrace.warehouse.records.ratings import Answer, Ratings
from ideatrace.warehouse.records.studies import Records

STANDINGS = "select standing, count(*) from (from human_ratings union all by name from human_rankings) group by all"
# Two ideas: 5 rows of quality and one of global novelty each; with papers, one of local novelty and 4 rankings of 3.
ROWS = 2 * 6 + 1 + 4 * 3


def test_ratings_reach_the_warehouse_and_outlast_whatever_becomes_of_the_study(lab, server):
    judging = {"judges": [server.model("judge")]}
    study = served_study(server, judging=judging, rating={"ideas": 2})
    lab.run(study)
    assert lab.states()["human_ratings"] == "not asked for"
    sheet = lab.folder / "ann.csv"
    assert lab.command("rate", "trial", "--export", sheet, "--rater", "Ann").code == 0

    path = lab.write(study | {"ideas": {"per_set": 2, "temperature": 0.5}})
    calls, settings = len(server.requests), lab.value("select settings from studies")
    lab.home.report("trial").unlink()
    ended = lab.command("rate", "trial", "--import", write_rows(sheet, filled(read_rows(sheet))))
    assert ended.code == 0 and "15 new" in ended.out, ended.err
    assert lab.rows(STANDINGS) == [("current", ROWS)] and lab.unbuilt() == []
    assert lab.states()["human_agreement"] == "fresh" and lab.value("select count(*) from human_agreement")
    assert lab.value("select count(*) from ideas") == 8 and lab.home.report("trial").exists()
    assert (len(server.requests), lab.value("select settings from studies")) == (calls, settings)
    assert "Rated by Ann: 11 scores and 4 rankings, on 2 ideas." in lab.command("status").out

    lab.write(study)
    with lab.start("rate", "trial", "--port", 0) as process:
        try:
            with httpx2.Client(base_url=process.stdout.readline().strip(), trust_env=False, timeout=60) as client:
                code = client.get("/progress?rater=Bob").json()["pages"][0]["code"]
                answer = {"rater": "Bob", "code": code, "question": "clarity", "value": 8}
                assert client.post("/answer", json=answer).status_code == 200
                lab.run(study)
                assert lab.rows(STANDINGS) == [("current", ROWS + 1)] and lab.unbuilt() == []
                client.post("/answer", json=answer | {"value": 9})
        finally:
            process.terminate()
        assert process.wait(120) == 0, process.stderr.read()
    assert lab.value("select score from human_ratings where rater = 'Bob'") == 9

    # A run that builds nothing, with the working file and the warehouse gone, while someone answers.
    lab.home.warehouse.unlink()
    shutil.rmtree(lab.home.working_file("trial").parent)
    with running(lab, load_study(path), path):
        pass
    assert lab.rows(STANDINGS) == [("idea_absent", ROWS + 1)] and lab.states()["ideas"] == "stale"
    ratings = Ratings(lab.home.records, "trial")
    with running(lab, load_study(path), path):
        ratings.save([Answer("Cy", ratings.pages()[code], "clarity", 2)])
    assert lab.rows(STANDINGS) == [("idea_absent", ROWS + 2)]


def test_status_counts_the_unscored_of_every_metric_once(lab):
    metrics = ("quality", "clarity", "global_novelty", "risk")
    scores = [{"idea_id": "a", "judge": "j", "metric": metric, "status": "malformed"} for metric in metrics]
    publish_rows(lab, study_rows() | {"judge_scores": scores})
    Records(lab.home.records).register("trial", lab.folder / "study.yaml")
    assert [line for line in lab.command("status").out.splitlines() if line.startswith("Published")] == [
        f"Published as malformed: 1 {metric} scores (j)." for metric in ("global_novelty", "quality", "risk")
    ]
