"""A web server on loopback that a test scripts, and that acts out faults on request."""

import json
import sys
import threading
import time
import traceback
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Asked:
    method: str
    path: str
    query: dict
    body: object
    headers: dict
    at: float
    target: str = ""


@dataclass
class Answer:
    """A `body` that is no text is sent as JSON. `cut` closes the connection halfway through it.

    `drip` is the seconds between two of its bytes. With `endless_header`, a header's bytes drip for ever.
    """

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    cut: bool = False
    drip: float = 0
    endless_header: bool = False


class LoopbackServer:
    """Subclasses give `answer`. `faults` are served first, in order; None among them lets one request through.

    `before` sees each request first, and may return an Answer in its place.
    """

    def __init__(self):
        self.requests, self.faults, self.before = [], deque(), lambda asked: None
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                owner._serve(self)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda request, address: self.on_error()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, path="", **changes):
        """A study's settings for this service."""
        return {"base_url": self.url + path, "interval": 0, "retries": 2} | changes

    def answer(self, asked):
        raise NotImplementedError

    def on_error(self):
        if not isinstance(sys.exception(), ConnectionError):
            traceback.print_exc()

    def _serve(self, handler):
        url = urlsplit(handler.path)
        sent = handler.rfile.read(int(handler.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in handler.headers.items()}
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        body = json.loads(sent) if sent else None
        asked = Asked(handler.command, url.path, query, body, headers, time.time(), handler.path)
        self.requests.append(asked)
        answer = self.before(asked) or (self.faults.popleft() if self.faults else None) or self.answer(asked)
        time.sleep(answer.delay)
        body = answer.body if isinstance(answer.body, str | bytes) else json.dumps(answer.body)
        body = body.encode() if isinstance(body, str) else body
        handler.send_response_only(answer.status)
        while answer.endless_header:
            handler.flush_headers()
            handler.wfile.write(b"x")
            time.sleep(answer.drip)
        for name, value in {"date": handler.date_time_string(), **answer.headers, "content-length": len(body)}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        body = body[: len(body) // 2] if answer.cut else body
        for part in [bytes([byte]) for byte in body] if answer.drip else [body]:
            handler.wfile.write(part)
            time.sleep(answer.drip)
