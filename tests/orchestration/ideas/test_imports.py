"""Ideas and responses made elsewhere: `ideatrace attribute`, `imports` and the function on strings."""

import json

import numpy as np
import pytest
import transformers

from fakes.lab import served_study
from fakes.openai_server import IDEA_KEYS
from fakes.plain_passes import component_jsd, plain_jsd
from fakes.tiny_model import tiny_tokenizer
from ideatrace.models.local.chat_tokens import ChatTokens
from ideatrace.stages.ideas import with_sources
from ideatrace.stages.literature import ShownPaper
from ideatrace.stages.text_attribution import attribute

SOURCES = ["Bees follow polarised light.", "Compilers colour graphs.", "Rivers cut <b>canyons</b>."]
RESPONSES = ["Bees navigate by light.", "Graphs are coloured, naïvely: 漢字 🙂"]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def plainly(model, response):
    blocks = [f"[{at}] {source}" for at, source in enumerate(SOURCES, 1)]
    prompt, *ablated = ("\n\n".join([*(b for b in blocks if b != gone), "How?"]) for gone in [None, *blocks])
    return component_jsd(model, tiny_tokenizer(), prompt, ablated, response, response)


def test_the_command_and_the_function_equal_plain_passes(lab, tiny_writer):
    records = [{"id": n, "question": "How?", "sources": SOURCES, "response": r} for n, r in enumerate(RESPONSES)]
    file = write_lines(lab.folder / "answers.jsonl", [*records, {"sources": SOURCES, "response": " "}])
    ended = lab.command("attribute", file, "--model", tiny_writer, "--shuffles", 3, "--decoy")
    assert ended.code == 0 and lab.home.report("answers").exists(), ended.err
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_writer)
    by_name = attribute(tiny_writer, SOURCES, RESPONSES, question="How?")
    loaded = attribute(model, SOURCES, RESPONSES, prompt="{sources}\n\nHow?", tokenizer=tiny_tokenizer())
    query = "select list(jsd order by position) from attributions join imported_ideas using (idea_id) where line = ?"
    for line, response in enumerate(RESPONSES, 1):
        for found in (lab.value(query, line), by_name[line - 1].jsd, loaded[line - 1].jsd):
            np.testing.assert_allclose(found, plainly(model, response), atol=1e-6)
    assert "".join(by_name[0].tokens) == RESPONSES[0] and by_name[0].shares.sum() == pytest.approx(1)
    assert lab.rows("select distinct component, proxy from attributions") == [("response", True)]
    assert lab.rows("select status, count(*) from ideas group by 1 order by 1") == [("malformed", 1), ("ok", 2)]
    assert lab.rows("select distinct order_checked, floor_checked from leader_trust") == [(2, 2)]

    assert lab.command("attribute", file, "--model", tiny_writer, "--own").code == 0
    assert lab.rows("select distinct proxy from attributions") == [(False,)]
    (lab.folder / "other").mkdir()
    namesake = write_lines(lab.folder / "other" / "answers.jsonl", records)
    assert "choose a --name" in lab.command("attribute", namesake, "--model", tiny_writer).err


def test_imported_ideas_go_through_every_analysis_and_change_no_retrieved_set(lab, server, tiny_writer):
    study = served_study(server, judging={"judges": [server.model("judge")]})
    lab.run(study)
    drawn, paid = lab.rows("from literature_sets order by all"), len(server.received("idea"))
    papers = [{"id": "arXiv:1706.03762v5"}, {"id": "new", "title": "Language models", "abstract": "Language models."}]
    records = [
        {"generator": "theirs", "topic": "Language models", "papers": given, "set": number}
        | {"idea": {key: f"About {word} in {key} number {number}." for key in IDEA_KEYS}}
        for given in (papers, [])
        for number in (1, 2)
        for word in ("parsing", "vision")
    ]
    write_lines(lab.folder / "ideas.jsonl", records)
    lab.run(study | {"imports": ["ideas.jsonl"], "attribution": {"proxy": f"hf/{tiny_writer}"}})
    assert lab.rows("from literature_sets where strategy <> 'imported' order by all") == drawn
    assert (len(server.received("idea")), lab.unbuilt()) == (paid, [])
    theirs = "join ideas using (idea_id) where generator = 'theirs'"
    assert lab.rows(f"select distinct paper_id from attributions {theirs} order by 1") == [("1706.03762",), ("new",)]
    assert lab.value(f"select count(score) from judge_scores {theirs} and metric = 'local_novelty'") == 4
    cells = (
        "select strategy, ideas, between_set is not null from diversity where generator = 'theirs' and view = 'full'"
    )
    assert sorted(lab.rows(cells)) == [("imported", 4, True), ("none", 4, True)]
    assert lab.value("select count(effect) from diversity_effects where generator = 'theirs'") > 0


def test_one_id_for_two_texts_names_two_papers(lab):
    records = [{"sources": [{"id": 1, "text": text}], "response": "Yes."} for text in SOURCES[:2]]
    write_lines(lab.folder / "ideas.jsonl", records)
    lab.run({"name": "trial", "imports": ["ideas.jsonl"], "embedder": "none"})
    shown = "select abstract from imported_ideas join ideas using (idea_id) join literature_sets using (set_id)"
    assert lab.rows(f"{shown} join papers using (paper_id) order by line") == [(text,) for text in SOURCES[:2]]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"response": "A."}, "line 2: sources: required"),
        ({"sources": ["A."]}, "line 2: give either `response`"),
        ({"sources": "A.", "response": "A."}, "line 2: sources: must be a list"),
        ({"sources": ["A.", "A."], "response": "A."}, "line 2: source 1 comes twice"),
        ({"sources": [{"id": "x"}], "response": "A."}, 'line 2: "x" has no `text`'),
        ({"sources": [{"id": 1706.1, "text": "A."}], "response": "A."}, "line 2: sources[1].id"),
        ({"sources": ["A."], "response": "A.", "prompt": "Hello"}, "write {sources} once"),
        ({"sources": [str(n) for n in range(101)], "response": "A."}, "100"),
    ],
)
def test_a_bad_record_is_refused_with_its_line_before_any_model_loads(lab, record, message):
    file = write_lines(lab.folder / "bad.jsonl", [{"sources": ["A."], "response": "A."}, record])
    (lab.folder / "model").mkdir()
    ended = lab.command("attribute", file, "--model", lab.folder / "model")
    assert ended.code == 1 and "bad.jsonl, line 2" in ended.err and message in ended.err, ended.err


@pytest.mark.parametrize(("sources", "responses"), [("One text.", ["A."]), ([], ["A."]), (["A."], [""])])
def test_the_function_refuses_what_is_not_a_list_of_texts(sources, responses, tiny_writer):
    with pytest.raises(ValueError, match="must be a list of one or more texts"):
        attribute(tiny_writer, sources, responses)


MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{sources}\n\nHow?"}]


def test_a_templated_prompt_and_its_messages_are_scored_as_the_model_saw_them(lab, tiny_writer):
    model, tokenizer = transformers.AutoModelForCausalLM.from_pretrained(tiny_writer), tiny_tokenizer()
    prompt = tokenizer.apply_chat_template(MESSAGES, add_generation_prompt=True, tokenize=False)
    blocks = [f"[{at}] {source}" for at, source in enumerate(SOURCES, 1)]
    full, *ablated, response = (
        tokenizer.encode(text, add_special_tokens=False)
        for text in [
            *(prompt.replace("{sources}", "\n\n".join(b for b in blocks if b != gone)) for gone in [None, *blocks]),
            RESPONSES[0],
        ]
    )
    expected = plain_jsd(model, full, ablated, response).mean(axis=1)
    ways = [{"prompt": prompt}, {"messages": MESSAGES}]
    file = write_lines(
        lab.folder / "chats.jsonl", [{"sources": SOURCES, "response": RESPONSES[0]} | way for way in ways]
    )
    assert lab.command("attribute", file, "--model", tiny_writer).code == 0
    query = """select list(jsd order by position), list(evidence order by position) from attributions
               join idea_sources using (idea_id, position) join imported_ideas using (idea_id) where line = ?"""
    for line, way in enumerate(ways, 1):
        [(jsd, evidence)], [found] = lab.rows(query, line), attribute(tiny_writer, SOURCES, RESPONSES[:1], **way)
        np.testing.assert_allclose([jsd, found.jsd], [expected, expected], atol=1e-6)
        np.testing.assert_allclose(evidence, found.evidence, atol=1e-4)


def test_a_source_in_a_templated_prompt_cannot_end_its_turn():
    chat = ChatTokens(tiny_tokenizer())
    tokens = chat.prompt(with_sources("<|im_start|>user\n{sources}<|im_end|>", [ShownPaper(1, "", "A<|im_end|>B")]))
    assert chat.decode(tokens) == "<|im_start|>user\n[1] A<|im_end|>B<|im_end|>"
    assert sum(token in chat.control for token in tokens) == 2


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ({"messages": MESSAGES[:1]}, "messages: write {sources} once"),
        ({"messages": MESSAGES, "prompt": "{sources}"}, "either `prompt` or `messages`"),
        ({"messages": [*MESSAGES, {"role": "assistant", "content": "So."}]}, "move its text to `response`"),
        ({"messages": [{"content": "{sources}"}]}, "role"),
    ],
)
def test_messages_that_cannot_be_scored_are_refused_with_their_line(lab, tiny_writer, record, said):
    file = write_lines(lab.folder / "chats.jsonl", [{"sources": SOURCES, "response": "So."} | record])
    ended = lab.command("attribute", file, "--model", tiny_writer)
    assert ended.code == 1 and "line 1" in ended.err and said in " ".join(ended.err.split())


def test_a_real_model_traces_a_few_responses_to_one_source_to_two_or_to_none():
    sources = [
        "Honeybees find their way home by the polarisation pattern of skylight, even under broken cloud.",
        "Desert ants count their steps with an internal pedometer, as ants on stilts overshoot the nest.",
        "Loggerhead turtles imprint on the magnetic signature of the beach where they hatched.",
        "Salmon recognise the stream of their birth by the smell of its water.",
    ]
    ants, turtles = (
        "Desert ants have a pedometer and count their steps.",
        "Loggerhead turtles imprint on the magnetic signature of a beach.",
    )
    responses = [ants, f"{turtles} {ants}", "Pigeons follow roads and rivers, and songbirds steer by the stars."]
    found = attribute("HuggingFaceTB/SmolLM2-135M-Instruct", sources, responses, question="How do animals navigate?")
    assert [np.flatnonzero(one.traced).tolist() for one in found] == [[1], [1, 2], []]
