"""Ideas made elsewhere become rows of `papers`, `literature_sets` and `ideas`, so that every analysis takes them."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ...models.interface import ScoredPrompt, Templated
from ...models.replies.idea_form import IDEA_FORM, TEXT
from ...models.replies.parsing import MalformedError, parse
from ...sources.datasets.ideas import PLACEHOLDER, IdeaRecord, SourceRecord, read_ideas
from ...sources.fields.identifiers import canonical
from ...studies.errors import IdeatraceError
from ...studies.sections.ideas import Import
from ...warehouse.ledger import digest
from ...warehouse.tables.corpus import PAPERS
from ...warehouse.tables.ideas import IDEAS, IMPORTED_IDEAS
from ...warehouse.tables.literature import LITERATURE_SETS
from ..corpus import IMPORTED, own_corpus
from ..literature import ShownPaper

NO_TOPIC = "(no topic)"
# A source's title, which may be empty, and its text.
_Content = tuple[str, str]
# How the chat templates of the open model families begin.
_TEMPLATE_START = re.compile(
    r"\s*(<s>|<bos>|<BOS_TOKEN>)?\s*(<[|\uff5c][^<>\s]+>|<start_of_turn>|\[(INST|SYSTEM_PROMPT|gMASK)\])"
)


@dataclass(frozen=True)
class ImportedRows:
    papers: pl.DataFrame
    sets: pl.DataFrame
    ideas: pl.DataFrame
    origins: pl.DataFrame
    notes: list[str]


def default_prompt(question: str | None) -> str:
    return f"{PLACEHOLDER}\n\n{question}" if question else PLACEHOLDER


def with_sources(prompt: str | Sequence[Mapping[str, str]], papers: Sequence[ShownPaper]) -> ScoredPrompt:
    """`prompt` is a user message, a text that a chat template has already made, or a list of messages."""
    blocks = (f"[{p.position}] {p.title}\n{p.abstract}" if p.title else f"[{p.position}] {p.abstract}" for p in papers)
    sources = "\n\n".join(blocks)
    if not isinstance(prompt, str):
        return [{"role": turn["role"], "content": turn["content"].replace(PLACEHOLDER, sources)} for turn in prompt]
    before, _, after = prompt.partition(PLACEHOLDER)
    return Templated(before, sources, after) if _TEMPLATE_START.match(before) else before + sources + after


def load_imports(imports: Sequence[Import], papers: pl.DataFrame) -> ImportedRows:
    records = [(n, entry.file, *found) for n, entry in enumerate(imports, 1) for found in read_ideas(entry.file)]
    names = _PaperNames([source for *_, record in records for source in record.sources], own_corpus(papers))
    sets: dict[str, list[tuple[Any, ...]]] = {}
    samples: Counter[tuple[str, str]] = Counter()
    ideas, origins = [], []
    for entry, file, line, record in records:
        members = [names.of(source, file, line) for source in record.sources]
        if repeated := [name for name, count in Counter(members).items() if count > 1]:
            place = members.index(repeated[0]) + 1
            raise IdeatraceError(f"{file}, line {line}: source {place} comes twice, so neither could be left out")
        written = _written(record)
        messages = record.messages and json.dumps([turn.model_dump() for turn in record.messages], ensure_ascii=False)
        prompt = record.prompt or (default_prompt(record.topic) if written["format"] == TEXT and not messages else None)
        topic, strategy = record.topic or NO_TOPIC, record.strategy or (IMPORTED if members else "none")
        set_id = f"{topic}/{strategy}/i{digest(members, record.set, (messages or prompt) if members else None)[:12]}"
        sets[set_id] = [(topic, strategy, set_id, None, at, paper, IMPORTED) for at, paper in enumerate(members, 1)]
        generator = record.generator or file.stem
        samples[generator, set_id] += 1
        sample = samples[generator, set_id]
        # Ratings go by the id, so text that took mending, and that another release may read otherwise, is part of it.
        mended = [written[field.name] for field in IDEA_FORM] if written.pop("mended", False) else []
        idea_id = digest(generator, set_id, sample, written["reply"], *mended)[:20]
        draw = {"generator": generator, "topic": topic, "strategy": strategy, "set_id": set_id, "sample": sample}
        ideas.append({"idea_id": idea_id, "top_up": False, "attempts": 0, **draw, **written})
        origins.append((idea_id, entry, file.name, line, record.id, prompt, messages))
    rows = [{"paper_id": name, "title": title, "abstract": text} for name, (title, text) in names.new.items()]
    renamed = f"An id named different texts in {len(names.ambiguous):,} cases, so each text's hash was added to it."
    return ImportedRows(
        pl.DataFrame([row | {"authors": [], "source": IMPORTED} for row in rows], PAPERS.schema),
        pl.DataFrame([row for rows in sets.values() for row in rows], LITERATURE_SETS.schema, orient="row"),
        pl.DataFrame(ideas, IDEAS.schema),
        pl.DataFrame(origins, IMPORTED_IDEAS.schema, orient="row"),
        [renamed] if names.ambiguous else [],
    )


def _written(record: IdeaRecord) -> dict[str, Any]:
    """A response that holds the five fields in JSON is an idea; any other is one text."""
    reply = json.dumps(record.idea.model_dump(), ensure_ascii=False) if record.idea else record.response or ""
    try:
        answer = parse(reply, "json", IDEA_FORM)
        return {"status": "ok", "format": "json", "reply": reply, "mended": answer.mended, **answer.values}
    except MalformedError as error:
        if record.idea:
            return {"status": "malformed", "format": "json", "reply": reply, "detail": str(error)}
    ending = {"status": "ok"} if reply.strip() else {"status": "malformed", "detail": "the response is empty"}
    return {"format": TEXT, "reply": reply, **ending}


class _PaperNames:
    """One `paper_id` for each distinct text. Many systems number their sources afresh in every record."""

    def __init__(self, sources: Sequence[SourceRecord], corpus: pl.DataFrame) -> None:
        given = pl.DataFrame({"id": [source.id for source in sources]}, {"id": pl.String}).drop_nulls().unique()
        self._spelled: Mapping[str, str] = dict(given.with_columns(plain=canonical(pl.col("id"))).iter_rows())
        named = corpus.filter(pl.col("paper_id").is_in(list(self._spelled.values())))
        self._corpus = {name: tuple(rest) for name, *rest in named.select("paper_id", "title", "abstract").iter_rows()}
        contents = {(self._spelled[s.id], _content(s)) for s in sources if s.id and s.text} | set(self._corpus.items())
        self.ambiguous = {name for name, count in Counter(name for name, _ in contents).items() if count > 1}
        self.new: dict[str, _Content] = {}

    def of(self, source: SourceRecord, file: Path, line: int) -> str:
        name, content = self._spelled.get(source.id or "", ""), _content(source)
        if source.text is None and not self._corpus.get(name, ("", None))[1]:
            raise IdeatraceError(f'{file}, line {line}: "{source.id}" has no `text`, and no abstract in the corpus')
        if source.text is None or self._corpus.get(name) == content:
            return name
        if not name or name in self.ambiguous:
            name = f"{name or 'source'}#{digest(content)[:12]}"
        self.new[name] = content
        return name


def _content(source: SourceRecord) -> _Content:
    return source.title or "", source.text or ""
