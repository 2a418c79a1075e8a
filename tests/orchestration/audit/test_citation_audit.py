import yaml

from fakes.suggested import audit_study, half_right


def test_an_audit_is_planned_run_and_priced(lab, server):
    server.script = half_right
    model = server.model("m", price={"input": 1000, "output": 0})
    study = audit_study(lab.folder, models=[model], runs=2, iterative=True)
    planned = lab.command("plan", lab.write(study)).out
    assert "upper bound" in planned and planned.split("total")[1].split()[0] == "4"
    lab.run(study)
    assert lab.unbuilt() == [] and len(server.requests) == 4
    found = (
        "select variant, count(work_id), count(*) from reference_checks where kind = 'suggested' and rule = 'strict'"
    )
    assert lab.rows(f"{found} group by all order by all") == [("iterative", 4, 4), ("vanilla", 2, 4)]
    assert lab.rows("select citing_id, cited_id from audit_citations") == [("w2", "w1")]
    assert "0 calls to come" in lab.command("plan", lab.folder / "study.yaml").out
    # Four replies of 100 prompt tokens, at 1,000 a million.
    assert "0.4000" in lab.command("status").out


def test_the_template_runs_in_any_folder(lab, tiny_writer):
    path = lab.folder / "elsewhere" / "trial.yaml"
    assert lab.command("init", path, "--template", "citations").code == 0
    study = yaml.safe_load(path.read_text())
    study["citation_audit"] |= {"models": [f"hf/{tiny_writer}"], "runs": 1, "attempts": 1}
    lab.run(study, file="elsewhere/trial.yaml")
    assert lab.unbuilt() == [] and lab.value("select count(*) from suggestions") == 3 * 4 * 2
    assert lab.rows("select verdict, count(*) from reference_checks where kind = 'true' group by all") == [
        ("verified", 3 * 5 * 2)
    ]
