"""A reference's fields out of its free text. What cannot be told apart is left out."""

import re
import unicodedata

from .focal import CitedWork

_UPPER = f"[{''.join(letter for letter in map(chr, range(0x41, 0x250)) if letter.isupper())}]"
_PARTICLES = r"(?:(?i:van|von|de[nrl]?|dell?a|d[aiuo]|dos|l[ae]|l[ao]s|te[nr]|el|al) ){0,2}(?:d['’])?"
_WORD = rf"{_UPPER}(?=[\w'’-]*[a-zß-ž])[^\W\d][\w'’‐-]*|{_UPPER}['’]\w+"
_SURNAME = rf"{_PARTICLES}(?:{_WORD})(?: {_PARTICLES}(?:{_WORD})){{0,2}}"
_INITIALS = rf"{_UPPER}h?\.(?: ?-?{_UPPER}\.|-[a-z]\.)*"
_SUFFIX = r"(?:,? (?:[JS]r\b\.?|I{2,3}\b|[23][nr]d\b))?"
_ENDS = r"(?= ?[,.;:(]| and | & | et al|$)"
_NAMES = [
    re.compile(form)
    for form in (
        rf"{_SURNAME} {_UPPER}(?:-?{_UPPER}){{0,3}}(?![\w'’-]){_SUFFIX}",
        rf"{_SURNAME},? {_INITIALS}{_SUFFIX}",
        rf"{_SURNAME} (?:{_UPPER}\.[ -]?)*{_UPPER}(?= ){_SUFFIX}",
        rf"{_UPPER}h?\.(?: ?-?{_UPPER}\.?(?!\w)|-[a-z]\.)* ?{_SURNAME}{_SUFFIX}{_ENDS}",
        rf"(?:{_WORD})(?: {_UPPER}{{1,2}}\.?(?:-?{_UPPER}\.)*){{0,2}} {_SURNAME}{_ENDS}",
    )
]
_BETWEEN = re.compile(r" ?[,;]? ?(?:and |& )?")
_OTHERS = r"\bet\.? al\b ?\.?|\band others\b"
_YEAR = r"(?<![\w./:–-])(1[6-9]\d\d|20\d\d)[a-z]?(?![\w/–-]|\.\d)"
_DATED = rf"(?:\( ?{_YEAR}[^()]{{0,15}}\)|{_YEAR})"
_LINKS = r"(?i)(?:\bURL:? )?https?://\S+|\bdoi ?: ?\S+|\b10\.\d{4,9}/\S+"
_QUOTED = re.compile(r'[“"](.{4,}?)[”"]|‘(.{4,}?)’(?!\w)')
# After a question mark comes the venue, unless a subtitle does, which has words in lower case.
_STOP = re.compile(
    rf"(?<!\.{_UPPER})(?<!\bvs)(?<!\bSt)(?<!\bspp)\.(?= |$)(?! (?!in\b)[a-z]+\b)"
    rf"|(?<=[?!]) (?=arXiv|In |{_UPPER}(?![^.,\d]* [a-z]{{4,}}[^.,]*\.))"
)
_COMMA = re.compile(rf", (?={_UPPER}|\d|in |arXiv|vol|pp\b|preprint|to appear)| \((?=\d{{4}})|\.$")
_JOURNAL = re.compile(rf"(?:(?:{_UPPER}[\w&-]*\.?|of|and|the|&) ?){{1,7}}(?:$|,? ?\(?\d)")


def parse_reference(raw: str, blocks: list[str] | None = None, title: str | None = None) -> CitedWork:
    """`blocks` are its parts where the bibliography marks them: authors, title, the rest. `title` is a known one."""
    raw = " ".join(unicodedata.normalize("NFC", raw).split())
    text = re.sub(r" (?=[,.;](?: |$))", "", re.sub(_LINKS, "", re.sub(r"\{\{\w+:[\w-]+\}\}", "", raw[:4000])))
    text = re.sub(r"^\[\d+\] ?|^[\w-]+ [Cc]ollaboration, ", "", " ".join(text.split()))
    if blocks and len(blocks) > 1 and not _QUOTED.search(text):
        names = re.sub(rf"{_DATED}\.?|{_OTHERS}", "", blocks[0]).strip(" ,")
        authors, rest = _authors(names)
        if rest.strip(" .,"):
            authors = tuple(filter(None, (name.strip(" .") for name in re.split(r",? and |, ", names))))
        title = re.sub(rf"(?:, (?:\w+ )?{_YEAR})?[., ]*$", "", re.sub(_LINKS, "", blocks[1]))
        rest = re.sub(_LINKS, "", " ".join(blocks[2:]))
        dated = blocks[0]
    else:
        authors, rest = _authors(text)
        if not authors and (body := re.match(rf"([^.“\"(\d]{{2,150}}?)(?:\.? (?={_DATED} )|\. )", text)):
            authors, rest = (body[1],), text[body.end(1) :]
        rest = re.sub(rf"^,? ?(?:{_OTHERS}|\(?(?:editors?|[Ee]ds?)\b\.?\)?)", "", rest)
        dated = found[0] if (found := re.match(rf"[.,:]? ?{_DATED}", rest)) else ""
        if title and (known := " ".join(title.split()).rstrip(" .")) and known in rest:
            rest = rest.partition(known)[2]
        else:
            title, rest = _title(rest[len(dated) :]) if authors or dated or _QUOTED.search(rest) else (None, "")
    years = re.findall(_YEAR, dated) or re.findall(rf"\( ?{_YEAR} ?\)", rest) or re.findall(rf"{_YEAR}(?= ?;)", rest)
    years = years or re.findall(_YEAR, rest)[::-1] or re.findall(_YEAR, text.replace(title or "\0", ""))[::-1]
    doi = re.search(r"\b10\.\d{4,9}/[^\s”\"]*[^\s.,;)\]”\"]", raw)
    return CitedWork(title or None, authors, int(years[0]) if years else None, _venue(rest), doi and doi[0], raw, raw)


def _authors(text: str) -> tuple[tuple[str, ...], str]:
    """The names that the text starts with, in the form that explains most of it, and what follows."""
    best: tuple[int, list[str]] = (0, [])
    for form in _NAMES:
        names, end, at, last = [], 0, 0, False
        while not last and (name := form.match(text, at)):
            last = bool(re.search("and|&", text[end:at])) and not text.startswith(" and ", name.end())
            names.append(name[0])
            between = _BETWEEN.match(text, end := name.end())
            at = between.end() if between else end
        best = max(best, (end, names), key=lambda found: found[0])
    return tuple(best[1]), text[best[0] :]


def _title(text: str) -> tuple[str | None, str]:
    """The title that the text starts with, and what follows. Physicists' references often have none."""
    by_commas, text = text.startswith(","), text.lstrip(" .,:;")
    if (quoted := _QUOTED.match(text)) and not re.match(r":| [a-z]+\b(?<!\bin)", text[quoted.end() :]):
        return (quoted[1] or quoted[2]).strip(" ,."), text[quoted.end() :]
    end = (_COMMA if by_commas else _STOP).search(text)
    title, rest = (text[: end.start()], text[end.end() :]) if end else (text, "")
    title = re.sub(rf",? \(?{_YEAR}\)?$", "", title).strip(" ,.") if not rest.strip() else title.strip(" ,.")
    journal = _JOURNAL.match(text)
    numbered = journal and journal[0][-1].isdigit() and (by_commas or len(title.split()) < 2 or not rest)
    if (
        numbered
        or title.startswith("in ")
        or (re.match(r"(?i)arxiv|in |preprint|\W*\d+\W*$", title) and len(title.split()) < 4)
    ):
        return None, text
    return (title, rest) if re.search(r"[^\W\d]{3}", title) else (None, text)


def _venue(text: str) -> str | None:
    text = re.sub(r"^[ .,]*(?:[Ii]n:? )?(?:.*\b(?:editors?|[Ee]ds?\.?\)?)[,.:] )?(?:\d{4} )?", "", text)
    if re.match(r"(?i)arxiv", text):
        return "arXiv"
    end = r",|;| ?\(|\b(?:vol|pp|pages|volume)\b|\b[A-Za-z]?\d+\b(?! [A-Z][A-Za-z])|:\s|(?i:available|accessed|pubmed)"
    venue = re.split(end, text)[0].strip(" .:[")
    return venue if re.search(r"[^\W\d]{2}", venue) else None
