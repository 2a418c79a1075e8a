"""`plan`, `budget`, `spend` and batches, against what the server itself counted."""

import json
import random
import re
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from transformers import AutoTokenizer

from fakes.batch_server import BatchServer
from fakes.lab import Lab, served_study
from fakes.openai_server import answer_to, completion, error, kind_of, usual_reply
from fakes.watching import contents, wait_for
from ideatrace.models.served.meter import Budget

PRICE = {"input": 1000, "output": 4000}
A_CALL = (100 * 1000 + 20 * 4000) / 1e6
pytestmark = pytest.mark.no_report


def priced_study(server, writer=(), **changes):
    models = {
        "embedder": server.model("embedder", price={}),
        "generators": [server.model("writer", price=PRICE, **dict(writer))],
        "judging": {"judges": [server.model("judge", price=PRICE)], "metrics": ["quality"]},
    }
    return served_study(server, **models | changes)


def test_spend_is_what_the_server_billed_by_stage_and_model(lab, server):
    once = iter([error(500, "Oops"), completion("no JSON")])
    server.script = lambda body: next(once, None) if kind_of(body) == "idea" else None
    lab.run(priced_study(server))
    lab.run(priced_study(server))
    spend = "select stage, model, calls, failed_attempts, input_tokens, output_tokens, cost from spend"
    assert lab.rows(f"{spend} where table_name in ('ideas', 'judge_scores') order by table_name") == [
        ("ideas", "openai/writer", 9, 1, 900, 180, pytest.approx(9 * A_CALL)),
        ("judging", "openai/judge", 8, 0, 800, 160, pytest.approx(8 * A_CALL)),
    ]
    texts = sum(len(body["input"]) for body in server.received("embedding"))
    embedded = "select sum(calls), sum(input_tokens), sum(cost) from spend where model = 'openai/embedder'"
    assert lab.rows(embedded) == [(texts, 10 * texts, 0)]


def test_a_budget_is_never_passed_and_a_larger_one_finishes_the_same_study(lab, server, tmp_path_factory):
    """Replies fill their cap, and eight are in flight. Each costs 0.4."""

    def fill(body):
        if kind_of(body) != "embedding":
            time.sleep(0.05)
            reply = usual_reply(body)
            reply.body["usage"]["completion_tokens"] = 100
            return reply

    def study(**changes):
        settings = {"price": {"input": 0, "output": 4000}, "max_tokens": 100, "concurrency": 8}
        judging = {"judges": [server.model("judge", **settings)], "metrics": ["quality"]}
        return priced_study(server, generators=[server.model("writer", **settings)], judging=judging, **changes)

    server.script = fill
    for budget, paid in ((1.3, 3), (1.3, 3), (4.1, 10)):
        ended = lab.command("run", lab.write(study(budget=budget)))
        assert ended.code == 1 and "raise `budget`" in ended.err and "Traceback" not in ended.err
        assert len(server.received("idea") + server.received("quality")) == paid
        assert lab.value("select sum(cost) from spend") == pytest.approx(0.4 * paid)
    assert "Budget: 0.1000 of 4.10 is left, so it may stop the run." in lab.command("plan", "trial").out
    lab.run(study(budget=6.5))
    assert len(server.received("idea") + server.received("quality")) == 16
    free = Lab(tmp_path_factory.mktemp("free"), report=False)
    free.run(study())
    assert contents(lab) == contents(free)


@pytest.mark.parametrize("seed", range(5))
def test_calls_in_flight_count_against_the_budget_and_little_of_it_is_left(seed):
    draw, budget, lock = random.Random(seed), Budget(50, lambda: 0), threading.Lock()
    calls, totals = [(most, most * draw.random()) for most in (draw.uniform(0.5, 2) for _ in range(300))], Counter()

    def call(sizes):
        most, cost = sizes
        if budget.hold(lambda alone: most):
            with lock:
                totals["at stake"] += most
                totals["peak"] = max(totals["peak"], totals["at stake"])
            time.sleep(0.001)
            with lock:
                totals["at stake"] += cost - most
            budget.settle(most, cost)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(call, calls))
    assert 48 < totals["at stake"] <= totals["peak"] <= 50 + 1e-9


def test_a_cost_stays_as_it_was_booked_whatever_takes_the_label_or_the_price_later(lab, server, tiny_writer):
    def study(generator):
        retrieval = {"strategies": ["none"], "sets": 1}
        settings = {"embedder": "none", "retrieval": retrieval, "ideas": {"per_set": 2, "attempts": 1}, "budget": 99}
        return {"name": "trial", "topics": ["Parsing"], "generators": [generator | {"label": "writer"}], **settings}

    lab.run(study(server.model("large", price=PRICE)))
    lab.run(study(server.model("large", price={"input": 1})))
    lab.run(study(server.model("small", price={"input": 10})))
    assert "2 truncated" in lab.command("run", lab.write(study({"model": f"hf/{tiny_writer}", "max_tokens": 8}))).err
    assert lab.rows("select calls, cost from spend") == [(6, pytest.approx(2 * A_CALL + 2 * 100 * 10 / 1e6))]
    assert "Budget: 0.3620 of 99.00 is used" in lab.command("status").out


def test_a_budget_needs_every_price(lab, server):
    ended = lab.command("run", lab.write(served_study(server, budget=5)))
    assert ended.code == 1 and "budget: cannot be kept without a `price` for openai/" in ended.err
    assert server.requests == []


@pytest.mark.parametrize("filling", [True, False], ids=["replies at their cap", "short replies"])
def test_plan_is_close_above_a_real_tokenizers_count_and_the_disk_used(lab, server, filling):
    tokenizer, billed, lock = (
        AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"),
        Counter(),
        threading.Lock(),
    )

    def count(text):
        return len(tokenizer.encode(text))

    def script(body):
        with lock:
            reply, kind = usual_reply(body), kind_of(body)
            if kind == "embedding":
                usage = {"prompt_tokens": sum(map(count, body["input"]))}
            else:
                answer, cap = answer_to(body), body.get("max_tokens") or body["max_completion_tokens"]
                words = iter(re.findall(r"[a-z]+", body["messages"][-1]["content"]) * 20)
                fields = [name for name, value in answer.items() if isinstance(value, str) and name != "title"]
                while filling and count(json.dumps(answer)) < cap - 2 * len(fields):
                    answer |= {name: f"{answer[name]} {next(words)}" for name in fields}
                reply = completion(json.dumps(answer))
                chat = tokenizer.apply_chat_template(body["messages"], tokenize=False, add_generation_prompt=True)
                usage = {"prompt_tokens": count(chat), "completion_tokens": count(json.dumps(answer))}
            reply.body["usage"] = usage
            billed.update(usage)
            return reply

    server.script = script
    judging = {"judges": [server.model("judge", max_tokens=120)], "metrics": ["quality", "local_novelty"]}
    study = served_study(server, generators=[server.model("writer", max_tokens=300)], judging=judging)
    said = lab.command("plan", lab.write(study | {"ideas": {"per_set": 5}})).out
    planned = [int(n.replace(",", "")) for n in re.search(r"total +\S+ +(\S+) +(\S+)", said).groups()]
    lab.report = True
    lab.run(study | {"ideas": {"per_set": 5}})
    real = [billed["prompt_tokens"], billed["completion_tokens"]]
    assert lab.rows("select sum(input_tokens), sum(output_tokens) from spend") == [tuple(real)]
    for estimate, counted in zip(planned, real, strict=True):
        assert estimate == pytest.approx(counted, rel=0.15) if filling else estimate >= counted
    used = sum(file.stat().st_size for file in lab.home.root.rglob("*"))
    assert used < 1e6 * int(re.search(r"Disk: up to (\d+) MB", said)[1])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_restart_collects_the_submitted_batch_and_pays_half_once(lab, ending):
    with BatchServer() as server:
        server.holding = True
        study = priced_study(server, writer={"batch": True})
        with lab.start("run", lab.write(study)) as process:
            wait_for(lambda: server.batches and b"waiting for" in lab.home.activity("trial").read_bytes(), process)
            process.send_signal(ending)
            process.communicate(timeout=60)
        assert "batch_0" in lab.command("status").out
        server.holding = False
        lab.run(study)
    assert (len(server.batches), len(server.batched), server.received("idea")) == (1, 8, [])
    assert lab.value("select count(*) from ideas where status = 'ok'") == 8
    paid = "select calls, batched_calls, cost from spend where table_name = 'ideas'"
    assert lab.rows(paid) == [(8, 8, pytest.approx(4 * A_CALL))]


def test_plan_names_the_budget_that_sends_a_round_of_batches_at_once(lab):
    with BatchServer() as server:
        writer = server.model("writer", batch=True, price={"input": 1000}, max_tokens=50)
        study = served_study(server, embedder=server.model("embedder", price={}), generators=[writer])
        lab.run(study, "--until", "literature")
        said = lab.command("plan", lab.write(study | {"budget": 0.01})).out
        advised = float(re.search(r"A\s+budget\s+of\s+([\d.]+)\s+lets", said)[1])
        study["budget"] = advised + 0.01
        assert "in turn" not in lab.command("plan", lab.write(study)).out
        lab.run(study, "--until", "ideas")
    assert [len(server.files[one["input_file_id"]]) for one in server.batches.values()] == [1, 7]
    held = sum(len(json.dumps(body)) for body in server.batched) * 1.25 * 1000 / 1e6 / 2
    assert held <= advised < 1.05 * held


@pytest.mark.parametrize("provider", ["openai", "hf"])
def test_a_plan_fails_where_the_prompt_and_the_reply_cannot_fit_the_context(lab, server, tiny_writer, provider):
    def planned(max_tokens):
        writer = server.model("writer") if provider == "openai" else {"model": f"hf/{tiny_writer}"}
        generators = [writer | {"context_length": 2000, "max_tokens": max_tokens}]
        return lab.command("plan", lab.write(served_study(server, generators=generators, ideas={"field_tokens": 500})))

    assert planned(100).code == 0
    refused = planned(1900)
    assert refused.code == 1 and "2,000" in refused.err and server.requests == []
