"""The works behind a paper's keys: from its .bib files, else its .bbl, or the bibliography in its text."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...fields.tex import unicode_text
from ...papers.bibtex import cited_entries
from ..focal import CitedWork
from ..written_references import parse_reference
from .citing import with_citations
from .macros import Macro, defined, expand
from .project import Project
from .prose import line
from .syntax import commands, group, uncommented

INLINE = re.compile(r"\\begin\s*\{((?:mcite)?thebibliography|references)\}.*?(?:\\end\s*\{\1\}|\Z)", re.S)
_UNSORTED = re.compile(
    r"\\bibliographystyle\s*\{(?:[^{}]*/)?(?:IEEEtranN?|ieeetr|unsrt\w*|elsarticle-num[\w-]*|a[pi][sp](?:rev|num)[\d-]*"
    r"|naturemag|vancouver)(?:\.bst)?\}|\[[^\[\]]*\bsorting\s*=\s*none[^\[\]]*\]\s*\{biblatex\}"
    r"|\[(?![^\[\]]*sorting)[^\[\]]*\bstyle\s*=\s*(?:ieee|nature|phys)\s*(?:,[^\[\]]*)?\]\s*\{biblatex\}"
)
# Astronomers' classes define these.
_JOURNALS = {
    "apj": "ApJ",
    "apjl": "ApJL",
    "apjs": "ApJS",
    "aj": "AJ",
    "mnras": "MNRAS",
    "aap": r"A\&A",
    "nat": "Nature",
}
_JOURNALS |= {"pasp": "PASP", "araa": r"ARA\&A", "prd": "Phys. Rev. D", "prl": "Phys. Rev. Lett.", "jcap": "JCAP"}


class Bibliography:
    def __init__(self, project: Project, source: str, macros: Mapping[str, Macro]) -> None:
        self._project, self._source = project, source
        self._macros = {name: Macro(text) for name, text in _JOURNALS.items()} | dict(macros)
        inline = "\n".join(found[0] for found in INLINE.finditer(source))
        self._inline = _items(inline)
        own = project.find(posixpath.splitext(posixpath.basename(project.main))[0] + ".bbl", "")
        compiled = "\n".join(map(project.text, [own] if own else project.named(".bbl")))
        self._biblatex = dict(re.findall(r"(?s)\\entry\{([^{}]+)\}(.*?)\\endentry", compiled + source))
        self._compiled = {} if self._biblatex else _items(defined(uncommented(compiled), {}))
        self._bib = "\n".join(map(project.text, self._files()))
        in_bib = re.findall(r"(?i)@(?!string|comment|preamble)\w+\s*[{(]\s*([^\s,{}]+)\s*,", self._bib)
        self._listed = {**self._inline, **self._compiled, **self._biblatex}
        self.keys = {*in_bib, *self._listed}
        self._spellings = {key.lower(): key for key in in_bib}
        self._spellings |= {key.lower(): key for key in self._listed if key.lower() in self._spellings}

    def spelled(self, key: str) -> str:
        """One spelling for each entry, since BibTeX finds a key in any letter case."""
        return key if key in self._listed else self._spellings.get(key.lower(), key)

    def _files(self) -> list[str]:
        project, files = self._project, []
        stem = posixpath.splitext(posixpath.basename(project.main))[0]
        named = commands(self._source, "bibliography|addbibresource|addglobalbib")
        names = [name for _, listed, _ in named for each in listed.split(",") if (name := each.strip())]
        for name in names:
            file = project.find(name.replace("\\jobname", stem), ".bib")
            if not file:
                # An archive often has it beside the main file.
                file = project.find(posixpath.basename(name), ".bib")
                instead = f", so {file} was read" if file else ""
                project.notes.append(f'The bibliography "{name[:100]}" is not in the paper\'s folder{instead}.')
            files += [file] if file else []
        # A class may name the file, where the paper does not.
        if not names and not self._inline and (files := project.named(".bib")):
            project.notes.append(f"It names no .bib file, so these were read: {', '.join(files[:10])}.")
        return list(dict.fromkeys(files))

    def printed(self, text: str) -> list[str]:
        """The keys in the order of the printed list, where that is known. Unsorted styles follow `text`."""
        keys = list(self._inline or self._compiled or self._biblatex)
        if not keys and _UNSORTED.search(self._source):
            with_citations(text.replace("\\nocite", "\\cite"), lambda cited: keys.extend(cited) or "")
            return list(dict.fromkeys(map(self.spelled, keys)))
        return keys

    def works(self, keys: Sequence[str]) -> dict[str, CitedWork]:
        wanted = [key.lower() for key in keys if key not in self._inline]
        entries = cited_entries(self._bib, wanted) if wanted else {}
        found = {}
        for key in keys:
            if key in self._inline:
                found[key] = self._item(self._inline[key])
            elif entry := entries.get(key.lower()):
                year = re.search(r"\d{4}", entry.published or "")
                authors = tuple(name for name in entry.authors if name.lower() not in ("others", "et al.", ""))
                title = entry.title and re.sub(r"(?<=\w)~", " ", entry.title)
                venue = unicode_text(_JOURNALS.get(entry.venue or "", "")) or entry.venue
                doi = entry.doi or entry.url
                found[key] = CitedWork(title, authors, int(year[0]) if year else None, venue, doi, entry.mentions)
            elif key in self._biblatex:
                found[key] = _biblatex(self._biblatex[key])
            elif key in self._compiled:
                found[key] = self._item(self._compiled[key])
        return found

    def _item(self, source: str) -> CitedWork:
        source = re.sub(r"\\href\s*@noop|\\penalty-?\d+", lambda m: r"\href" * ("href" in m[0]), source)
        source = " ".join(expand(source, self._macros).split())
        blocks = [text for block in source.split("\\newblock") if (text := line(block))]
        work = parse_reference(" ".join(blocks), blocks)
        work = replace(work, mentions=f"{work.raw} {source}")
        # REVTeX, ACM and Elsevier mark each field.
        marked: dict[str, list[str]] = {}
        for _, name, end in commands(source, "bibinfo"):
            marked.setdefault(name, []).append(line(group(source, end)[0] or ""))
        for _, title, _ in commands(source, "showarticletitle"):
            marked["title"] = [line(title)]
        if not marked:
            return work
        first = {name: values[0].rstrip(".,") for name, values in marked.items()}
        year = re.search(r"\d{4}", first.get("year", ""))
        return replace(
            work,
            title=first.get("title") or (None if "journal" in first else first.get("booktitle")),
            authors=tuple(marked.get("person") or marked.get("author") or work.authors),
            year=int(year[0]) if year else work.year,
            venue=first.get("journal") or first.get("booktitle"),
        )


def _items(source: str) -> dict[str, str]:
    items = {}
    for part in re.split(r"(?=\\bibitem(?![A-Za-z]))", source)[1:]:
        for _, key, end in commands(part, "bibitem"):
            items.setdefault(key.strip(), re.split(r"\\end\s*\{(?:\w*thebibliography|references)\}", part[end:])[0])
    return items


def _biblatex(entry: str) -> CitedWork:
    fields = {name: line(group(entry, end)[0] or "") for _, name, end in commands(entry, "field")}
    verbatim = {
        name: re.sub(r"\\verb|\s", "", value) for name, value in re.findall(r"(?s)\\verb\{(\w+)\}(.*?)\\endverb", entry)
    }
    authors, entry = [], uncommented(re.sub(r"(?s)\\verb\{.*?\\endverb", "", entry))
    for _, role, end in commands(entry, "name"):
        for person in _groups(_groups(entry, end)[-1]) if role == "author" else ():
            parts = _groups(person)
            named = {m[1]: group(person, m.end())[0] for m in re.finditer(r"\b(given|prefix|family)=", person)}
            # Before its version 3.3, biblatex gave the parts by position.
            names = [named.get(part) for part in ("given", "prefix", "family")] if named else parts[3:6:2] + parts[1:2]
            authors.append(line(" ".join(filter(None, names))))
    year = re.search(r"\d{4}", fields.get("year") or fields.get("date") or "")
    venue = fields.get("journaltitle") or fields.get("booktitle") or fields.get("eventtitle")
    return CitedWork(
        ": ".join(filter(None, (fields.get("title"), fields.get("subtitle")))) or None,
        tuple(authors),
        int(year[0]) if year else None,
        venue,
        verbatim.get("doi"),
        f"arxiv:{verbatim.get('eprint')} {verbatim.get('url')} {venue}",
    )


def _groups(text: str, at: int = 0) -> list[str]:
    found = []
    while (one := group(text, at))[0] is not None:
        found.append(one[0])
        at = one[1]
    return found or [""]
