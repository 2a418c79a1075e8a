"""What people think of the ideas and idea sets, and whether the judges agree. `server` serves the rating page."""

from ..elements.layout import Subject
from . import idea_sets, ideas

_AGREEMENT, _SETS = ("agreement", "Agreement"), ("set-ratings", "People on idea sets")
SUBJECT = Subject(
    sections={
        80: (*_AGREEMENT, ideas.score_blocks),
        85: (*_AGREEMENT, ideas.ranking_blocks),
        180: (*_SETS, idea_sets.mean_blocks),
        185: (*_SETS, idea_sets.agreement_blocks),
    },
    findings={
        90: ideas.score_findings,
        95: ideas.ranking_findings,
        150: idea_sets.mean_findings,
        155: idea_sets.agreement_findings,
    },
    caveats={110: ideas.set_aside_ratings},
    methods={80: ideas.rating_methods, 120: ideas.agreement_methods},
)
