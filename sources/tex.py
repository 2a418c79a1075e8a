"""TeX in names, as Unicode."""

import unicodedata
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text

_CONVERTER = LatexNodes2Text()


@lru_cache(maxsize=100_000)
def unicode_name(name: str) -> str:
    r"""`G{\"o}del` as `Gödel`. A name without TeX stays as it is."""
    if "\\" not in name and "{" not in name:
        return name
    return " ".join(unicodedata.normalize("NFC", _CONVERTER.latex_to_text(name)).split())
