"""arXiv with papers' source files at /src, and comments in its records."""

import io
import re
import tarfile
from xml.sax.saxutils import escape

from fakes.arxiv_server import ArxivServer
from fakes.loopback import Answer


def tarred(files, mode="w:gz"):
    """A value that is a TarInfo goes in as it is."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            if isinstance(content, tarfile.TarInfo):
                archive.addfile(content)
            else:
                member = tarfile.TarInfo(name)
                member.size = len(content.encode())
                archive.addfile(member, io.BytesIO(content.encode()))
    return packed.getvalue()


class ArxivSourceServer(ArxivServer):
    """`sources` holds each id's bytes, or its Answer."""

    def __init__(self):
        super().__init__()
        self.sources, self.comments = {}, {}

    def services(self, **changes):
        return super().services(**changes) | {"arxiv_source": self.settings("/src", **changes)}

    def answer(self, asked):
        if asked.path.startswith("/src/"):
            source = self.sources.get(re.sub(r"^/src/|v\d+$", "", asked.path), Answer("Not found", 404))
            return source if isinstance(source, Answer) else Answer(source)
        answer = super().answer(asked)
        for id, said in self.comments.items():
            answer.body = answer.body.replace(f"<id>{id}</id>", f"<id>{id}</id><comments>{escape(said)}</comments>")
        return answer
