"""How different the ideas are."""

from ..elements.layout import Subject
from .distances import distance_blocks, distance_findings
from .strategies import diversity_blocks, diversity_findings, diversity_methods, single_sets, unembedded_ideas
from .topics import map_blocks, topic_blocks

SUBJECT = Subject(
    sections={
        10: ("diversity", "Diversity", diversity_blocks),
        50: ("topics", "Topics and components", topic_blocks),
        60: ("distances", "Ideas and their literature", distance_blocks),
        210: ("map", "Map of ideas", map_blocks),
    },
    findings={30: diversity_findings, 70: distance_findings},
    caveats={60: single_sets, 80: unembedded_ideas},
    methods={50: diversity_methods},
)
