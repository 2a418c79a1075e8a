"""A script for ScriptedServer that writes and judges cards. Its verdicts follow rules that a test can work by hand."""

import json
import random
import re

from fakes.openai_server import completion, prompt_of

_KINDS = {'"gap_1"': "cards", '"winner"': "impact", '"gap_similarity"': "distance", '"grounded"': "grounding"}
_KINDS['"opportunity_kind"'] = "taxonomy"


def card_kind(body):
    return next((kind for key, kind in _KINDS.items() if "messages" in body and key in prompt_of(body)), None)


def received(server, kind):
    return [body for body in server.requests if card_kind(body) == kind]


def shown_cards(prompt):
    return re.findall(r"^Gap: (.*)\nClaim: (.*)\nMethod: (.*)", prompt, re.MULTILINE)


def card_answer(body):
    """The longer card wins, and the first at one length. Fields are similar, 4, if they begin alike, and else 2."""
    prompt, kind = prompt_of(body), card_kind(body)
    shown, said = shown_cards(prompt), {"rationale": "By the rule."}
    if kind == "cards":
        draw, words = random.Random(f"{prompt}{body.get('seed')}"), re.findall(r"[a-z]{4,}", prompt)
        return {
            f"{name}_{n}": [1] if name == "sources" else " ".join(draw.choices(words, k=draw.randint(3, 9))) + "."
            for name, n in re.findall(r'"(gap|claim|method|sources)_(\d+)"', prompt)
        }
    if kind == "impact":
        first, second = (len(" ".join(card).split()) for card in shown)
        return said | {"winner": 1 if first >= second else 2}
    if kind == "distance":
        fields = zip(("gap", "claim", "method"), *shown, strict=True)
        return said | {f"{name}_similarity": 4 if a[0] == b[0] else 2 for name, a, b in fields}
    if kind == "grounding":
        return said | {"grounded": int(shown[0][1].split()[0] in prompt.rpartition("The idea:")[0])}
    return said | {"opportunity_kind": len(shown[0][0].split()) % 7 + 1, "method_kind": 7}


def card_script(body):
    return completion(json.dumps(card_answer(body))) if card_kind(body) else None
