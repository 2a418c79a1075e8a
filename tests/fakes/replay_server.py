"""Real replies of the services, served again."""

import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from fakes.loopback import Answer, LoopbackServer


@dataclass(frozen=True)
class Recording:
    name: str
    url: str
    status: int
    headers: dict
    body: str

    @property
    def path(self):
        return urlsplit(self.url).path.removeprefix("/graph/v1")

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def answer(self):
        return Answer(self.body, self.status, self.headers)


def recordings(shared_data, service, pattern="*"):
    found = []
    for path in sorted((shared_data / "recorded" / service).glob(pattern)):
        text = path.read_text(encoding="utf-8")
        kept = json.loads(text) if path.suffix == ".json" else {"url": "", "status": 200, "headers": {}, "body": text}
        found.append(Recording(path.stem, kept["url"], kept["status"], kept["headers"], kept["body"]))
    assert found, pattern
    return found


class ReplayServer(LoopbackServer):
    """Serves what it is given in order, and then the last again. Other clients' requests differed from ours."""

    def play(self, *answers):
        self.requests.clear()
        self._answers = [getattr(answer, "answer", answer) for answer in answers]

    def answer(self, asked):
        return self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
