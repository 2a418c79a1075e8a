"""What a study's generators may have known beforehand, and who judged them."""

from ..declaration import Column, Table, known

GENERATOR_CHECKS = Table(
    "generator_checks",
    "One row per generator of the study file: whether it may have seen the papers, and whether it judges itself.",
    (
        *known("generator"),
        Column("released", "DATE", "Its `released` setting; null if that is not given.", nullable=True),
        Column("papers", "BIGINT", "The corpus's papers."),
        Column("undated", "BIGINT", "Those without a date."),
        Column("earlier", "BIGINT", "Those dated before its release; null if that is not given.", nullable=True),
        Column("own_judges", "VARCHAR[]", "The judges that are this very model."),
        Column("related_judges", "VARCHAR[]", "The other judges of its family."),
    ),
    key=("generator",),
)
