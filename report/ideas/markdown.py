"""The shortlist as Markdown that a reader may write in, with Pandoc's citations."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256

from ...studies.escaping import as_markdown
from .shortlist import Cited, Entry, PaperLists

# Gives the citation key of a `paper_id`.
KeyOf = Callable[[str], str]
_PLAIN_KEY = r"\w(?:\w|[:.#$%&+?<>~/-](?=\w)|[:/](?=/))*"
_CITATION = re.compile(rf"(?<![\\\w])@(?:\{{([^\s{{}}]+)\}}|({_PLAIN_KEY}))")


def cited_keys(text: str) -> list[str]:
    """In the order of their first use."""
    return list(dict.fromkeys(braced or plain for braced, plain in _CITATION.findall(text)))


def citation(keys: Iterable[str]) -> str:
    return "[" + "; ".join(f"@{key}" if re.fullmatch(_PLAIN_KEY, key) else f"@{{{key}}}" for key in keys) + "]"


def opening(title: str, bib_name: str, notes: Iterable[str]) -> str:
    blocks = [f"---\nbibliography: {bib_name}\n---", f"# {as_markdown(title)}", *map(as_markdown, notes)]
    return "\n\n".join(blocks) + "\n"


def paper_lists(lists: PaperLists, key_of: KeyOf) -> str:
    def item(one: Cited) -> str:
        words = one.figure, f"[{as_markdown(one.title)}]({one.link})", citation([key_of(one.paper_id)])
        return f"- {' '.join(filter(None, words))}" + f", {one.remark}" * bool(one.remark)

    blocks = (
        (as_markdown(heading) + ":" * bool(papers), "\n".join(map(item, papers))) for heading, papers in lists.items()
    )
    return "\n\n".join(block for pair in blocks for block in pair if block)


def with_entry(text: str, entry: Entry, key_of: KeyOf, printable: Callable[[str], str]) -> str:
    """The text with the idea at its end or, if it is there already, with its lists of papers brought up to date."""
    sources, prior_work = (printable(paper_lists(lists, key_of)) for lists in (entry.papers, entry.prior_work))
    if entry.idea_id not in text:
        blocks = [f"## {entry.number}. {as_markdown(entry.title)}", f"<!-- {entry.idea_id} -->"]
        blocks += [f"**{as_markdown(name)}.** {as_markdown(part)}" for name, part in entry.parts.items()]
        blocks += [_marked("sources", entry, sources), _marked("prior-work", entry, prior_work)]
        return text + _line_ends_of(text, "\n" * (1 + (text[-1:] != "\n")) + printable("\n\n".join(blocks)) + "\n")
    if entry.attributed:
        text = _renewed(text, "sources", entry, sources)
    return _renewed(text, "prior-work", entry, prior_work)


def _marked(name: str, entry: Entry, lists: str) -> str:
    return f"<!-- {name} {entry.idea_id} {_fingerprint(lists)} -->\n\n{lists}\n\n<!-- /{name} {entry.idea_id} -->"


def _renewed(text: str, name: str, entry: Entry, lists: str) -> str:
    """Lists that the reader has written in stay as they are, and the new ones follow them."""
    mark = f"{name} {entry.idea_id}"
    found = re.search(rf"(?s)<!-- {mark} (\w+) -->(.*?)<!-- /{mark} -->", text)
    if not found or found[1] == _fingerprint(lists):
        return text
    theirs = "" if found[1] == _fingerprint(found[2]) else found[2].lstrip("\r\n")
    return text[: found.start()] + theirs + _line_ends_of(text, _marked(name, entry, lists)) + text[found.end() :]


def _fingerprint(lists: str) -> str:
    """An editor may wrap lines anew, or change their ends."""
    return sha256(" ".join(lists.split()).encode(errors="replace")).hexdigest()[:8]


def _line_ends_of(text: str, addition: str) -> str:
    return addition.replace("\n", "\r\n") if "\r\n" in text else addition
