"""Cards and their measures, as plain functions."""

import json
from collections import Counter
from dataclasses import replace
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakes.card_server import card_answer, card_kind, card_script, received
from fakes.dry_run import plan_cards
from fakes.openai_server import completion, error, prompt_of
from ideatrace.models.idea_sets.cards import Card, Instance, SourcePaper
from ideatrace.models.idea_sets.judges import TAXONOMY
from ideatrace.stages.idea_sets.cards import measures
from ideatrace.stages.idea_sets.cards.writing import describe_generators, usable_cards, write_cards
from ideatrace.stages.running.prompt_checks import check_prompts
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.schema import Study
from ideatrace.warehouse.provenance import Provenance

SOURCES = (SourcePaper(1, "Parsing trees", "Grammar rules explain."), SourcePaper(2, "Speech models", "Sound waves."))
GOLD = Card("Zebras lack any decent parser", "Stripes are truly a grammar", "Photograph many herds at dawn")
# The same sources: only their draws tell these instances' calls apart.
INSTANCES = [Instance("golden", SOURCES, GOLD), Instance("plain", SOURCES, None)]


@pytest.fixture
def study_with(server, tmp_path):
    server.script = card_script
    (tmp_path / "instances.jsonl").write_text("{}")

    def study(prompts=(), **section):
        models = {"generators": [server.model("writer", retries=0)], "judges": [server.model("judge", retries=0)]}
        given = {"name": "trial", "embedder": server.model("embedder", retries=0), "prompts": dict(prompts)}
        imported = {"files": [str(tmp_path / "instances.jsonl")]}
        return Study.model_validate(given | {"instances": imported, "idea_sets": models | section})

    return study


def evaluate(study, calls):
    tables = {"cards": write_cards(study, replace(calls, table="cards"), INSTANCES)}
    cards = usable_cards(tables["cards"], INSTANCES)
    for name, measure in {
        "card_impact": measures.judge_impact,
        "card_distances": measures.measure_distances,
        "card_similarity": measures.measure_similarity,
        "card_grounding": measures.measure_grounding,
        "card_labels": lambda *given: measures.label_cards(*given, INSTANCES),
    }.items():
        tables[name] = measure(study, replace(calls, table=name), cards)
    return tables


def test_a_set_is_one_call_and_each_sample_a_draw_of_its_own(study_with, calls, server):
    cards = write_cards(study_with(), calls, INSTANCES)
    assert Counter('"gap_3"' in prompt_of(body) for body in server.requests) == {True: 2, False: 6}
    assert cards["place"].to_list() == [1, 2, 3] * 4 and cards["card_set_id"].n_unique() == 4
    assert cards["claim"].n_unique() == cards["card_id"].n_unique() == 12
    assert all("Zebras" not in prompt_of(body) for body in server.requests)
    assert cards.equals(write_cards(study_with(), calls, INSTANCES)) and len(server.requests) == 8
    write_cards(study_with(cards=4, modes=["sampled"]), calls, INSTANCES)
    assert len(server.requests) == 10


def test_a_failed_set_is_k_rows_and_a_failed_sample_one(study_with, calls, server):
    def script(body):
        return completion("Gap: Only this.") if '"gap_3"' in prompt_of(body) or failing.pop() else card_script(body)

    failing = [False, False, True]
    server.script = script
    tables = {"cards": write_cards(study_with(attempts=1), calls, INSTANCES[:1])}
    assert Counter(tables["cards"].select("mode", "status").rows()) == {
        ("set", "malformed"): 3,
        ("sampled", "malformed"): 1,
        ("sampled", "ok"): 2,
    }
    assert tables["cards"].filter(mode="set")["detail"].to_list() == ["no claim_1"] * 3
    server.script = card_script
    distances = measures.measure_distances(study_with(), calls, usable_cards(tables["cards"], INSTANCES))
    places = tuple(tables["cards"].filter(status="ok")["place"])
    assert distances.select("first_place", "second_place").rows() == [places, places]


def test_one_model_writes_with_and_without_thinking_and_without_a_schema(study_with, calls, server):
    def script(body):
        lines = "\n".join(f"**{key.split('_')[0].title()}:** {value}" for key, value in card_answer(body).items())
        thinks = body["chat_template_kwargs"]["enable_thinking"]
        return completion("<think>\nGap: A draft.\n</think>\n" * thinks + lines)

    same = {"json_schema": False, "reasoning_api": "vllm"}
    study = study_with(generators=[server.model("writer", label=s, reasoning=s, **same) for s in ("on", "off")])
    server.script = script
    cards = write_cards(study, calls, INSTANCES)
    assert Counter(cards.select("generator", "status").rows()) == {("on", "ok"): 12, ("off", "ok"): 12}
    assert "A draft." not in cards["gap"] and cards["inspiration"].to_list() == [[1]] * 24
    assert not any("response_format" in body for body in server.requests) and calls.notes == []
    assert describe_generators(study).select("generator", "thinks").rows() == [("on", True), ("off", False)]


def test_each_verdict_lands_on_its_own_card(study_with, calls):
    tables = evaluate(study_with(), calls)
    cards = tables["cards"]
    impact = tables["card_impact"].join(cards, on="card_id", suffix="_written")
    assert impact.height == 6 * 2 * 2 and set(impact["instance_id"]) == {"golden"}
    for row in impact.filter(length="written").iter_rows(named=True):
        assert (row["words"], row["gold_words"]) == (row["words_written"], 15)
        assert row["wins"] == (row["words"] >= 15 if row["shown"] == "first" else row["words"] > 15)
    matched = impact.filter(length="matched")
    assert matched["words"].equals(matched["gold_words"]) and matched["wins"].equals(matched["shown"] == "first")

    text = {(row["card_set_id"], row["place"]): row for row in cards.iter_rows(named=True)}
    judged = tables["card_distances"].filter(basis="judged")
    assert judged.height == tables["card_distances"].filter(basis="embedding").height == 4 * 3
    for row in judged.iter_rows(named=True):
        a, b = (text[row["card_set_id"], row[place]] for place in ("first_place", "second_place"))
        expected = [4 if a[name][0] == b[name][0] else 2 for name in ("gap", "claim", "method")]
        assert [row[f"{name}_similarity"] for name in ("gap", "claim", "method")] == expected
        assert row["distance"] == pytest.approx((15 - sum(expected)) / 12)

    labels = tables["card_labels"].filter(axis="opportunity")
    gaps = dict(cards.select("card_id", "gap").rows()) | {None: GOLD.gap}
    expected = {card: TAXONOMY["opportunity"][len(gap.split()) % 7] for card, gap in gaps.items()}
    assert dict(labels.select("card_id", "label").rows()) == expected
    assert set(tables["card_labels"].filter(axis="method")["label"]) == {"optimization_or_search"}
    assert tables["card_similarity"].height == 6
    grounding = Counter(tables["card_grounding"].select("basis", "status").rows())
    assert grounding == {("judged", "ok"): 12, ("embedding", "ok"): 12, ("attribution", "closed_weights"): 12}


def test_a_card_of_the_gold_cards_length_is_not_judged_again(study_with, calls, server):
    five = "One two three four five"
    reply = json.dumps({"gap": five, "claim": five, "method": five, "sources": "ask me"})
    server.script = lambda body: completion(reply) if card_kind(body) == "cards" else card_script(body)
    tables = evaluate(study_with(modes=["sampled"]), calls)
    assert tables["card_impact"].height == 3 * 2 * 2 and len(received(server, "impact")) == 2
    assert tables["card_distances"]["distance"].to_list() == [0] * 12
    unread = tables["card_grounding"].remove(basis="attribution")
    assert set(unread.select("status", "grounding").rows()) == {("unreadable_sources", None)}


_CARDS = st.builds(Card, *[st.text(" \nab", max_size=20)] * 3)


@given(_CARDS, _CARDS)
def test_matching_keeps_the_start_of_each_field_and_all_of_the_shorter(card, gold):
    for *whole, one, other in zip(
        card.parts, gold.parts, *(c.parts for c in measures.at_one_length(card, gold)), strict=True
    ):
        shortest = min(len(text.split()) for text in whole)
        assert [one.split(), other.split()] == [text.split()[:shortest] for text in whole]


def test_only_the_chosen_measures_are_paid_for(study_with, calls, server):
    unjudged = evaluate(study_with(judges=[]), calls)
    assert set(map(card_kind, server.requests)) == {"cards", None}
    assert [table.height for table in unjudged.values()] == [12, 0, 12, 6, 24, 0]
    chosen = evaluate(study_with(measures=["impact"]), calls)
    assert set(map(card_kind, server.requests)) == {"cards", None, "impact"}
    assert [table.height for table in chosen.values()] == [12, 12, 0, 6, 0, 0]


@pytest.mark.parametrize("down", ["judge", "embedder"])
def test_an_outage_leaves_status_rows_that_the_next_run_fills(study_with, calls, server, down):
    server.script = lambda body: error(503, "down") if body["model"] == down else card_script(body)
    during = evaluate(study_with(), calls)
    assert set(during["card_distances"].filter(status="unavailable")["measured_by"]) == {f"openai/{down}"}
    assert during["card_distances"].filter(status="unavailable")["distance"].null_count() == 12
    assert calls.problems and all(problem.startswith(f"openai/{down}") for problem in calls.problems)
    server.script, server.requests = card_script, []
    after = evaluate(study_with(), calls)
    assert {body["model"] for body in server.requests} == {down}
    for name, table in after.items():
        assert table.height == during[name].height and "unavailable" not in table["status"]


def test_a_plan_counts_the_calls_that_a_run_then_makes(study_with, calls, server):
    def planned():
        estimates = {}
        plan_cards(study, replace(calls, estimates=estimates), INSTANCES)
        return Counter((one.table, one.spec.title) for one in estimates.values())

    study = study_with()
    before = planned()
    assert server.requests == []
    evaluate(study, calls)
    assert before == {(spend.stage, spend.model): spend.calls for spend in calls.ledger.spend("trial")}
    assert not planned()


def test_a_model_is_priced_in_the_role_that_it_had(study_with, calls, server):
    study = study_with(
        generators=[server.model("both", price={"input": 1e4})], judges=[server.model("both", price={"input": 2e4})]
    )
    evaluate(study, calls)
    paid = [spend for spend in calls.ledger.spend("trial") if spend.model == "openai/both"]
    # The server counts 100 tokens in every prompt.
    each = {spend.stage: spend.cost / spend.calls for spend in paid}
    assert each == {"cards": 1, "card_impact": 2, "card_distances": 2, "card_grounding": 2, "card_labels": 2}


def test_a_trained_generator_names_the_judges_that_gave_its_reward(study_with, server, tmp_path):
    (folder := tmp_path / "trained").mkdir()
    Provenance(study="s", base="b", objective="darling", reward_models=("Lab/Judge", "gone")).write(folder)
    judges = [server.model("judge", label="first"), server.model("other")]
    study = study_with(generators=[{"model": f"hf/{folder}", "label": "ours"}, server.model("writer")], judges=judges)
    assert describe_generators(study).rows() == [
        ("ours", False, "darling", ["first"]),
        ("openai/writer", False, None, []),
    ]


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"measures": ["matched_length"]}, "add impact"),
        ({"judges": [{"model": "hf/a/b", "reasoning": "on"}]}, "cannot judge"),
    ],
)
def test_settings_that_could_measure_nothing_are_refused(study_with, section, cause):
    with pytest.raises(ValueError, match=cause):
        study_with(**section)


@pytest.mark.parametrize(
    ("name", "template", "cause"),
    [
        ("cards", "Write {{ cards }}.", "`papers`"),
        ("cards", "{% for p in papers %}{{ p.title }}{% endfor %}", "`paper.position`"),
        ("cards", "{{ papers }}{% if cards > 1 %}{{ gold }}{% endif %}", "'gold' is undefined"),
        ("impact", "{{ first.claim }}", "`second`"),
        ("distance", "{{ second.text }}", "`first`"),
        ("grounding", "{{ card.claim }}", "`papers`"),
        ("taxonomy", "{{ card.title }}", "no attribute 'title'"),
        ("roles", "{{ target.title }}", "`source`"),
        ("gold", "{{ title }}", "`abstract`"),
        ("execution", "{{ card.claim }}", "verdict.json"),
    ],
)
def test_a_template_that_could_not_work_is_refused_and_the_packaged_one_is_not(
    study_with, tmp_path, name, template, cause
):
    (file := tmp_path / "own.j2").write_text(template)
    with pytest.raises(IdeatraceError, match=cause):
        check_prompts(study_with({name: str(file)}))
    file.write_bytes((files("ideatrace.models.prompts") / f"{name}.j2").read_bytes())
    check_prompts(study_with({name: str(file)}))


def test_a_whole_run_survives_an_outage_and_heeds_a_new_prompt(lab, server):
    sources = [{"title": paper.title, "abstract": paper.abstract} for paper in SOURCES]
    gold = dict(zip(("gap", "claim", "method"), GOLD.parts, strict=True))
    lines = [{"id": "golden", "sources": sources, "gold": gold}, {"id": "plain", "sources": sources[:1]}]
    (lab.folder / "instances.jsonl").write_text("\n".join(map(json.dumps, lines)))
    section = {"generators": [server.model("writer")], "judges": [server.model("judge", retries=0, price={"input": 1})]}
    study = {"name": "trial", "embedder": server.model("embedder"), "instances": {"files": ["instances.jsonl"]}}
    file = lab.write(study | {"idea_sets": section})
    planned = lab.command("plan", file)
    assert planned.code == 0 and "card_impact" in planned.out and server.requests == [], planned.err

    server.script = lambda body: error(503, "down") if card_kind(body) == "distance" else card_script(body)
    ended = lab.command("run", file)
    assert ended.code != 0 and "openai/judge" in ended.err
    assert lab.rows("select basis, status, count(*) from card_distances group by all order by all") == [
        ("embedding", "ok", 12),
        ("judged", "unavailable", 12),
    ]
    server.script, server.requests = card_script, []
    (lab.folder / "own.j2").write_text("Gap: {{ card.gap }}\nClaim: {{ card.claim }}\nMethod: {{ card.method }}")
    lab.run(study | {"idea_sets": section, "prompts": {"taxonomy": "own.j2"}})
    assert Counter(map(card_kind, server.requests)) == {"distance": 12, "taxonomy": 13}
    assert lab.value("select count(*) from card_distances where status = 'ok'") == 24 and lab.unbuilt() == []
    assert "card_labels" in lab.command("status").out
