"""A script for the scripted server that misbehaves at random, and keeps its own bill."""

import json
import random
import threading
import time

from .openai_server import Http, answer_to, error, kind_of, usual_reply

PRICE = {"input": 1000, "output": 4000}


class Unruly:
    """`overruns` is the share of replies that pass `max_tokens`. `costs` has each billed request's, at PRICE."""

    def __init__(self, seed, overruns, key=""):
        self.draw, self.overruns, self.key, self.lock = random.Random(seed), overruns, key, threading.Lock()
        self.read, self.written, self.costs = 0, 0, []

    def __call__(self, body):
        with self.lock:
            reply, pause = self._reply(body), self.draw.random() / 100
        time.sleep(pause)
        return reply

    def _reply(self, body):
        draw, reply = self.draw, usual_reply(body)
        if draw.random() < 0.08:
            return draw.choice([error(500, "Oops"), error(429, "Wait"), Http(200, "<h1>Sign in</h1>")])
        if kind_of(body) == "embedding":
            read, written, cached = 3 * len(body["input"]), 0, 0
            if draw.random() < 0.2:
                reply.body["data"][0]["embedding"] = [0] * 96
        else:
            read, cap = len(body["messages"][0]["content"]) // 4, body["max_tokens"]
            written = draw.randint(cap + 1, 30 * cap) if draw.random() < self.overruns else draw.randint(1, cap)
            cached = draw.choice([0, read])
            self._spoil(body, reply.body)
        details = {"cache_write_tokens": cached}
        reply.body["usage"] = {"prompt_tokens": read, "completion_tokens": written, "prompt_tokens_details": details}
        if written and draw.random() < 0.2:
            reply.body["usage"] |= {"completion_tokens": -5, "total_tokens": read + written}
        self.read, self.written = self.read + read, self.written + written
        self.costs.append(((read + cached / 4) * PRICE["input"] + written * PRICE["output"]) / 1e6)
        return reply

    def _spoil(self, body, reply):
        [choice] = reply["choices"]
        match self.draw.randrange(14):
            case 0:
                choice["finish_reason"] = "error"
            case 1:
                reply["choices"] = []
            case 2:
                choice["message"]["content"] = 7
            case 3:
                choice["message"]["content"] = "No JSON"
            case 4:
                choice["message"]["content"] = json.dumps(answer_to(body) | {"title": "long " * 200_000})
            case 5:
                choice["message"]["content"] = json.dumps(answer_to(body) | {"title": f"On {self.key}"})
