"""Papers in JSON: CSL-JSON, OpenAlex's works and plain objects."""

from pathlib import Path
from typing import Any, TextIO

from pydantic_core import from_json

from ...studies.errors import IdeatraceError
from ..fields.markup import without_html
from ..files.json_lines import objects, require_lines_within_limit, sheet_of_objects
from ..files.sheet import LONGEST_CELL, Layout, Sheet
from .entries import Entry, best_url, loose_date, noted_doi, own_mentions, sheet_of, whole

_WRAPPERS = ("items", "papers", "data", "results", "references")


def is_document(text: TextIO) -> bool:
    """Whether the text is one JSON value, as opposed to a plain object on each line."""
    lines = (line.strip() for line in iter(lambda: text.readline(LONGEST_CELL), "") if not line.isspace())
    first, second = next(lines, ""), next(lines, "")
    if first.startswith("["):
        return True
    try:
        value = from_json(first)
    except ValueError:
        return (first.startswith("{") and not second.startswith("{")) or first.endswith("[")
    return not second and isinstance(value, dict) and (_is_csl(value) or _items(value) != [value])


def read_document(path: Path, text: TextIO, layout: Layout) -> Sheet:
    items = json_objects(path, text, layout, "give each paper as one, with a title")
    if any(map(_is_csl, items)):
        return sheet_of(path, (_entry(path, number, item) for number, item in enumerate(items, 1)), "item")
    return sheet_of_objects(path, enumerate(map(_flat, items), 1), layout, "item")


def read_lines(path: Path, text: TextIO, layout: Layout) -> Sheet:
    require_lines_within_limit(path, text, layout)
    return sheet_of_objects(path, ((line, _flat(item)) for line, item in objects(path, text)), layout)


def _flat(item: dict[str, Any]) -> dict[str, Any]:
    """One of OpenAlex's works with what it nests under the headings of its CSV; any other object as it is."""
    if not isinstance(authorships := item.get("authorships"), list):
        return item
    index = item.get("abstract_inverted_index")
    words = {
        place: word
        for word, places in (index.items() if isinstance(index, dict) else ())
        for place in (places if isinstance(places, list) else ())
        if isinstance(place, int)
    }
    return {
        "abstract": " ".join(words[place] for place in sorted(words)),
        "authorships.author.display_name": [_within(one, "author", "display_name") for one in authorships],
        "primary_location.source.display_name": _within(item, "primary_location", "source", "display_name"),
        "primary_location.landing_page_url": _within(item, "primary_location", "landing_page_url"),
        **item,
    }


def _within(value: Any, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return _text(value)


def json_objects(path: Path, text: TextIO, layout: Layout, advice: str) -> list[dict[str, Any]]:
    """Those of a file that is one JSON value. `advice` is for an item that is no object."""
    content = whole(path, text)
    try:
        items = _items(from_json(content))
    except ValueError as error:
        raise IdeatraceError(f"{path}: not JSON ({error}); correct it there, or export the file again") from None
    layout.require_at_most(path, len(items))
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise IdeatraceError(f"{path}, item {number}: not an object in braces; {advice}")
    return items


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict) and "title" not in value:
        value = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list)), value)
    return value if isinstance(value, list) else [value]


def _is_csl(item: dict[str, Any]) -> bool:
    names = item.get("author")
    return (
        isinstance(item.get("issued"), dict)
        or "container-title" in item
        or (isinstance(names, list) and any(isinstance(n, dict) and ("family" in n or "literal" in n) for n in names))
    )


def _entry(path: Path, number: int, item: dict[str, Any]) -> Entry:
    fields = {key.lower(): value for key, value in item.items()}

    def text(*keys: str) -> str:
        return next(filter(None, (_text(fields.get(key)) for key in keys)), "")

    names = fields.get("author") or []
    if not isinstance(names, list) or not all(isinstance(name, dict | str) for name in names):
        raise IdeatraceError(f'{path}, item {number}: author is not a list of names; write [{{"family": "Byron"}}]')
    note = text("note")
    return Entry(
        number,
        title=without_html(text("title")),
        abstract=without_html(text("abstract")),
        authors=[_name(name) for name in names],
        published=loose_date(_date(fields.get("issued"))),
        venue=without_html(text("container-title", "event-title", "event")),
        doi=text("doi") or noted_doi(note),
        url=best_url([text("url"), text("id")]),
        mentions=" ".join(
            [*map(text, ("url", "number", "archive_location", "container-title", "id")), own_mentions(note)]
        ),
        citation_count=text("is-referenced-by-count") or None,
        given_key=text("citation-key", "citationkey", "id") or None,
    )


def _text(value: Any) -> str:
    """Crossref gives titles as lists."""
    if isinstance(value, list):
        return _text(value[0]) if value else ""
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _name(name: dict[str, Any] | str) -> str:
    if isinstance(name, str):
        return name
    parts = (("non-dropping-particle", "family"), ("given", "dropping-particle"), ("suffix",))
    written = (" ".join(_text(name.get(key)) for key in keys).strip() for keys in parts)
    return _text(name.get("literal") or name.get("name")) or ", ".join(filter(None, written))


def _date(issued: Any) -> str:
    if not isinstance(issued, dict):
        return _text(issued)
    match issued.get("date-parts"):
        case [[year, *rest], *_] | [year, *rest] if _text(year):
            return "-".join(_text(part).removesuffix(".0") for part in (year, *rest))
    return _text(issued.get("raw") or issued.get("literal"))
