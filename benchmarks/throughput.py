"""Calls a second at concurrency 64 with replies after 200 ms, beside a bare asyncio loop on the openai SDK.

Ours includes the keys, the budget, the ledger's flushes and reading the replies. The server has no model.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import instant_server
import openai

from ideatrace.models.asking import ask
from ideatrace.models.interface import Request, Sampling
from ideatrace.models.replies.idea_form import IDEA_FORM
from ideatrace.models.served.chat import ServedModel
from ideatrace.models.study_calls import study_calls
from ideatrace.studies.schema import Study
from ideatrace.warehouse.home import Home
from ideatrace.warehouse.ledger import Ledger, digest

CALLS, CONCURRENCY, DELAY, ROUNDS, LEAST_SHARE = 2560, 64, 0.2, 3, 0.9


async def bare(url: str, bodies: Sequence[dict[str, Any]]) -> None:
    slots = asyncio.Semaphore(CONCURRENCY)
    async with openai.AsyncOpenAI(base_url=url, api_key="none") as client:

        async def call(body: dict[str, Any]) -> object:
            async with slots:
                return await client.chat.completions.create(**body)

        await asyncio.gather(*map(call, bodies))


def ours(study: Study, requests: Sequence[Request]) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Ledger((home := Home(Path(folder))).ledger)) as ledger:
        outcomes = ask(study_calls(home, study, ledger, "ideas"), study.generators[0], requests, 1)
    if {outcome.status for outcome in outcomes} != {"ok"}:
        sys.exit("some calls failed")


def main() -> None:
    prompts = [f"Set {call // 5}. " + "A sentence of some paper's abstract. " * 250 for call in range(CALLS)]
    requests = [Request(prompt, IDEA_FORM, Sampling(1, max_tokens=3600), (at,)) for at, prompt in enumerate(prompts)]
    with instant_server.running(DELAY) as url:
        model = {"model": "openai/writer", "base_url": url, "concurrency": CONCURRENCY, "price": {"output": 4}}
        settings = {"topics": ["Any"], "embedder": "none", "retrieval": {"strategies": ["none"]}, "budget": 1000}
        study = Study.model_validate({"name": "throughput", "generators": [model], **settings})
        chat = ServedModel(SimpleNamespace(spec=study.generators[0]))
        bodies = [chat.body(digest(request.draw), request) for request in requests]
        sides = {"bare loop": lambda: asyncio.run(bare(url, bodies)), "ideatrace": lambda: ours(study, requests)}
        rates: dict[str, list[float]] = {name: [] for name in sides}
        for _ in range(ROUNDS):
            for name, run in sides.items():
                start = time.perf_counter()
                run()
                rates[name].append(CALLS / (time.perf_counter() - start))
    for name, own in rates.items():
        print(f"{name}: {', '.join(f'{rate:.0f}' for rate in own)} calls a second")
    share = statistics.median(rates["ideatrace"]) / statistics.median(rates["bare loop"])
    print(f"{share:.1%} of the bare loop, against {LEAST_SHARE:.0%}")
    sys.exit(share < LEAST_SHARE)


if __name__ == "__main__":
    main()
