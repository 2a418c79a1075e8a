"""The `citation_audit` section of the study file."""

from typing import Literal

from .focal_sources import FocalSources
from .model_spec import Models
from .section import Count, Section

Rule = Literal["strict", "paper"]


class CitationAudit(Section):
    papers: FocalSources = ()
    models: Models = ()
    runs: Count = 3
    iterative: bool = False
    rule: Rule = "strict"
