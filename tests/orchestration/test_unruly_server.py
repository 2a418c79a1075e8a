"""Whole studies against a server that misbehaves at random."""

import pytest
from tenacity import wait_none

from fakes.lab import served_study
from fakes.unruly_server import PRICE, Unruly
from ideatrace.models.served import server as served

pytestmark = pytest.mark.no_report

KEY = "sk-lab-9f8e7d6c"


@pytest.mark.parametrize("seed", range(2))
def test_spend_is_the_servers_bill_no_budget_is_passed_and_no_key_is_stored(lab, server, monkeypatch, seed):
    monkeypatch.setattr(served, "_BACKOFF", wait_none())
    monkeypatch.setenv("LAB_KEY", KEY)
    server.script = bill = Unruly(seed, overruns=seed % 2, key=KEY)
    settings = {"price": PRICE, "api_key_env": "LAB_KEY", "retries": 12, "most_failures": 1}
    study = served_study(
        server,
        embedder=server.model("embedder", batch_size=8, **settings),
        generators=[server.model("writer", max_tokens=100, **settings)],
        judging={"judges": [server.model("judge", max_tokens=100, **settings)], "metrics": ["quality"]},
        ideas={"per_set": 6, "attempts": 6},
    )
    for budget, code in ((bill.draw.uniform(9, 16), 1), (10_000, 0)):
        ended = lab.command("run", lab.write(study | {"budget": budget}))
        assert (ended.code, "raise `budget`" in ended.err) == (code, bool(code)), ended.err
        [booked] = lab.rows("select sum(input_tokens), sum(output_tokens), sum(cost) from spend")
        assert booked == (bill.read, bill.written, pytest.approx(sum(bill.costs)))
        assert sum(bill.costs[: -1 if bill.overruns else None]) <= budget
    assert lab.value("select count(*) from ideas where status = 'ok' and length(title) < 200") == 24
    assert lab.value("select count(*) from ideas where title = 'On [key]'") > 0
    assert not [file for file in lab.home.root.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
