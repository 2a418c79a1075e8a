"""How `guided`, `guided_similarity` and `spread` choose their papers."""

from pydantic import Field

from .section import Section


class Steering(Section):
    """A paper is worth `relevance` times its cosine to the topic, plus `cohesion` times its mean cosine to the rest
    of its set, less its cosine to the nearest idea so far. `keep` is the largest share of a set that stays.
    """

    relevance: float = Field(default=0.25, ge=0, le=100)
    cohesion: float = Field(default=-1.0, ge=-10, le=10)
    keep: float = Field(default=0.25, ge=0, le=1)
    aim: bool = False
