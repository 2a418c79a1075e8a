"""The scripted server with OpenAI's Files and Batches. A batch's lines go through `script`, into `batched`."""

import json
import time
from email import message_from_bytes

from .openai_server import Handler, Http, ScriptedServer, usual_reply


class BatchServer(ScriptedServer):
    """While `holding`, batches stay in progress. `creation(batch)` may change one, or give another reply for it."""

    def __init__(self):
        super().__init__(_BatchHandler)
        self.files, self.batches, self.batched = {}, {}, []
        self.holding, self.failing_polls = False, 0
        self.creation = lambda batch: None

    def store(self, lines):
        name = f"file-{len(self.files)}"
        self.files[name] = lines
        return name

    def create(self, body):
        name = f"batch_{len(self.batches)}"
        batch = self.batches[name] = body | {"id": name, "created_at": int(time.time()), "status": "in_progress"}
        return self.creation(batch) or Http(200, batch)

    def retrieve(self, name):
        batch = self.batches[name]
        if batch["status"] == "in_progress" and not self.holding:
            lines = self.files[batch["input_file_id"]]
            reached = batch.get("expires_after", len(lines))
            ended = [self._answer(line) for line in lines[:reached]]
            good = [line for line in ended if line["response"]["status_code"] == 200]
            bad = [line for line in ended if line not in good]
            expired = {"code": "batch_expired", "message": "The completion window expired."}
            bad += [{"custom_id": line["custom_id"], "response": None, "error": expired} for line in lines[reached:]]
            batch["output_file_id"] = self.store(good[::-1]) if good else None
            batch["error_file_id"] = self.store(bad) if bad else None
            batch["status"] = "completed" if reached == len(lines) else "expired"
        return batch

    def _answer(self, line):
        assert (line["method"], line["url"]) == ("POST", "/v1/chat/completions")
        self.batched.append(line["body"])
        reply = self.script(line["body"]) or usual_reply(line["body"])
        return {"custom_id": line["custom_id"], "response": {"status_code": reply.status, "body": reply.body}}


class _BatchHandler(Handler):
    def do_POST(self):
        if self.path not in ("/v1/files", "/v1/batches"):
            return super().do_POST()
        content = self.rfile.read(int(self.headers["content-length"]))
        if self.path == "/v1/batches":
            return self.answer(self.server.create(json.loads(content)))
        form = message_from_bytes(f"content-type: {self.headers['content-type']}\r\n\r\n".encode() + content)
        [file] = (part.get_payload(decode=True) for part in form.walk() if part.get_filename())
        return self.answer(Http(200, {"id": self.server.store([*map(json.loads, file.splitlines())])}))

    def do_GET(self):
        match self.path.partition("?")[0].split("/")[2:]:
            case ["batches"]:
                self.answer(Http(200, {"data": [*self.server.batches.values()][::-1], "has_more": False}))
            case ["batches", _] if self.server.failing_polls:
                self.server.failing_polls -= 1
                self.answer(Http(503, "Down for a while"))
            case ["batches", name]:
                self.answer(Http(200, self.server.retrieve(name)))
            case ["files", name, "content"]:
                self.answer(Http(200, "".join(json.dumps(line) + "\n" for line in self.server.files[name])))
