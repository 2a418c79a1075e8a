"""The `shortlist` section of the study file."""

from typing import TYPE_CHECKING

from pydantic import Field

from .section import Count, Section

if TYPE_CHECKING:
    from .schema import Study


class Shortlist(Section):
    """`ideas` for each topic. One whose cosine to an earlier one reaches `duplicate_similarity` is dropped."""

    ideas: Count = Field(default=10, le=1000)
    duplicate_similarity: float = Field(default=0.85, gt=0, le=1)

    def require_fit(self, study: "Study") -> None:
        if not (study.generators and study.draws_literature):
            raise ValueError("shortlist: needs `generators`, and a strategy that shows them papers")
