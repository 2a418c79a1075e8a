"""An OpenAI-compatible server with no model behind it, so that a benchmark measures the client.

    python benchmarks/instant_server.py [SECONDS]

It prints its port, and answers after so many seconds. A reply depends only on its request.
"""

import asyncio
import base64
import json
import random
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

DIMENSIONS = 3072
# An idea then has about 450 words.
WORDS = {"title": 10, "rationale": 40}
FIELD_WORDS = 110
_NOISE = np.random.default_rng(0).standard_normal(2**20 + DIMENSIONS, np.float32)


def vector(text: str) -> str:
    """The sum of two slices of noise. The first follows the text's start, so that some texts are nearer than others."""
    near, own = (zlib.crc32(part.encode()) % 2**20 for part in (text[:2], text))
    return base64.b64encode((_NOISE[near : near + DIMENSIONS] + _NOISE[own : own + DIMENSIONS]).tobytes()).decode()


def reply_to(body: dict[str, Any]) -> bytes:
    if "input" in body:
        data = ",".join(f'{{"index":{at},"embedding":"{vector(text)}"}}' for at, text in enumerate(body["input"]))
        return f'{{"data":[{data}],"usage":{{"prompt_tokens":{sum(map(len, body["input"])) // 5}}}}}'.encode()
    prompt, draw = body["messages"][0]["content"], random.Random(body["seed"])
    words = prompt[:3000].split()
    answer = {
        name: " ".join(draw.choices(words, k=WORDS.get(name, FIELD_WORDS)))
        if kind["type"] == "string"
        else draw.randint(1, 5)
        for name, kind in body["response_format"]["json_schema"]["schema"]["properties"].items()
    }
    text = json.dumps(answer)
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": len(prompt) // 5, "completion_tokens": len(text) // 5}
    return json.dumps({"choices": [choice], "usage": usage}).encode()


async def serve(delay: float) -> None:
    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                length = int(head.partition(b"content-length:")[2].partition(b"\r")[0])
                reply = reply_to(json.loads(await reader.readexactly(length)))
                await asyncio.sleep(delay)
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n")
                writer.write(b"content-length: %d\r\n\r\n%b" % (len(reply), reply))
                await writer.drain()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


@contextmanager
def running(delay: float = 0) -> Iterator[str]:
    """Its URL, in a process of its own."""
    with subprocess.Popen([sys.executable, __file__, str(delay)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
        finally:
            process.kill()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]) if sys.argv[1:] else 0))
