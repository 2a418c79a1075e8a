"""Which references the models suggest, whether they exist, and how they differ from the true ones."""

from ..elements.layout import Subject
from .findings import audit_findings, audit_methods
from .graphs import graph_blocks, graph_findings
from .section import bias_blocks, rate_blocks

SUBJECT = Subject(
    sections={
        100: ("audit-rates", "Suggested references", rate_blocks),
        110: ("audit-bias", "Citation bias", bias_blocks),
        120: ("citation-graphs", "Citation graphs", graph_blocks),
    },
    findings={110: audit_findings, 120: graph_findings},
    methods={150: audit_methods},
)
