"""The citation index behind an endpoint."""

from contextlib import AbstractContextManager, closing

from ...studies.errors import IdeatraceError
from ...studies.services import Endpoint
from .openalex import OpenAlex
from .results import CitationIndex
from .semantic_scholar import SemanticScholar


def open_index(endpoint: Endpoint) -> AbstractContextManager[CitationIndex]:
    if endpoint.name == "semantic_scholar":
        return closing(SemanticScholar(endpoint))
    if endpoint.name == "openalex":
        return closing(OpenAlex(endpoint))
    raise IdeatraceError(f"{endpoint.title} counts no citations; choose semantic_scholar or openalex")
