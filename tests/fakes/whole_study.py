"""A small study that uses every section, and the script of the server that answers all of its models."""

import json
import random
import re
import sys
from pathlib import Path

from fakes.card_server import card_script
from fakes.openai_server import completion, prompt_of
from fakes.suggested import WORKS, audit_study, entry

CARD_FIELDS = ("gap", "claim", "method")
AGENT = [sys.executable, "-c", """open("verdict.json", "w").write('{"verdict": "supports", "evidence": "Seen."}')"""]


def whole_script(body):
    if "input" in body:
        return None
    prompt = prompt_of(body)
    draw = random.Random(f"{body['model']}{prompt}{body.get('seed')}")
    words = re.findall(r"[a-z]{4,}", prompt)
    if body["model"] == "suggester":
        titles = [*WORKS.values(), "Imaginary Cogs at Scale"]
        return completion(json.dumps({"references": [entry(n, draw.choice(titles)) for n in (1, 2, 3)]}))
    if reply := card_script(body):
        return reply

    def value(name, schema):
        if schema["type"] == "array":
            return [draw.randint(1, 2)] if "sources" in name else [value(name, schema["items"]) for _ in range(3)]
        if body["model"] == "labeller" and schema["type"] == "integer":
            # The roles that keep a source.
            return draw.randint(1, 4)
        if schema["type"] == "integer":
            return draw.choice(schema.get("enum") or range(schema.get("minimum", 1), schema.get("maximum", 4) + 1))
        return " ".join(draw.choices(words, k=9)).capitalize() + "."

    fields = body["response_format"]["json_schema"]["schema"]["properties"]
    return completion(json.dumps({name: value(name, schema) for name, schema in fields.items()}))


def whole_study(folder: Path, server, scorer):
    """`scorer` is the folder of a local model. Without a revision, the server's port would be part of each seed."""
    from fakes.tiny_model import save_tiny_reranker

    server.script = whole_script

    def model(name, **settings):
        return server.model(name, revision="1", price={"input": 1, "output": 2}, **settings)

    def lines(name, records):
        (folder / name).write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        return name

    papers = [{"title": f"On {word}", "abstract": f"What {word} needs."} for word in ("parsing", "speech")]
    imported = [{"response": f"Try {word} with trees.", "sources": papers} for word in ("parsing", "speech")]
    labelled = [{"idea": f"Idea {n} about trees", "papers": papers, "label": n % 5 + 1} for n in range(6)]
    pairs = [
        {f"{field}_{n}": f"{card} {field}" for n, card in ((1, "parse"), (2, word)) for field in CARD_FIELDS}
        | {"similarity": 5 - at % 3}
        for at, word in enumerate(("speech", "vision", "planning", "robotics"))
    ]
    strategies = ["none", "semantic", "most_cited", "entity_cocitation", "core_references", "chain", "subtopics"]
    return {
        "name": "trial",
        "budget": 1000,
        "corpus": {"sources": [{"starter": True}]},
        "topics": ["Language models"],
        "embedder": model("embedder"),
        "other_embedders": [model("second-embedder")],
        "generators": [model("writer", reports_sources=["after"]), model("newer")],
        "imports": [lines("responses.jsonl", imported)],
        "retrieval": {"strategies": [*strategies, "spread", "guided_similarity", "guided"], "sets": 2, "papers": 2}
        | {"entities": model("extractor"), "reranker": f"hf/{save_tiny_reranker(folder / 'cross')}", "least_score": -9},
        "ideas": {"per_set": 1},
        "attribution": {"proxy": f"hf/{scorer}", "shuffles": 2, "shuffled_ideas": 1, "decoy": True},
        "judging": {
            "judges": [model("judge"), model("second-judge")],
            "metrics": ["quality", "local_novelty", "global_novelty"],
            "per_cell": {"quality": 1, "local_novelty": 1},
            "search": {"model": model("searcher")},
        },
        "calibration": {"files": [lines("labels.jsonl", labelled)]},
        "shortlist": {"ideas": 2},
        "comparisons": [{"name": "newer", "before": "openai/writer", "after": "openai/newer"}],
        "rating": {"ideas": 4, "sets": 4},
        "citation_audit": audit_study(folder, models=[model("suggester")], runs=2, iterative=True)["citation_audit"],
        "instances": {"test": 2, "train": 1, "validation": 1, "least_sources": 2, "most_sources": 3}
        | {"labeller": model("labeller"), "candidates": 4, "drop_leaks": True, "domains": ["language", "vision"]},
        "idea_sets": {
            "generators": [model("card-writer")],
            "judges": [model("card-judge")],
            "cards": 2,
            "proxy": f"hf/{scorer}",
            "rated_pairs": lines("pairs.jsonl", pairs),
        },
        "execution": {"command": AGENT, "instances": 1},
    }
