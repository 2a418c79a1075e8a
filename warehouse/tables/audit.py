"""The citation audit's tables, from its papers to the works that their references are found to be."""

from ..declaration import Check, Column, Table, known


def _text(name: str, description: str) -> Column:
    return Column(name, "VARCHAR", description, nullable=True)


def _whole(name: str, description: str) -> Column:
    return Column(name, "BIGINT", description, nullable=True)


_AUTHORS = Column("authors", "VARCHAR[]", "The authors in order; empty if unknown.")
_YEAR = Column("year", "INTEGER", "The year; null if unknown.", nullable=True)

FOCAL_PAPERS = Table(
    "focal_papers",
    "One row per paper of the audit, read or not.",
    (
        *known("focal_id"),
        Column("source", "VARCHAR", "The file or the arXiv id that it came from."),
        Column("status", "VARCHAR", "`ok`, or why it cannot be audited."),
        _text("detail", "More on that, or on how it was read."),
        _text("title", "Its title."),
        _AUTHORS,
        _text("abstract", "Its abstract."),
        _text("section", "The heading of the section that was taken as its introduction."),
        _text("introduction", "That section, with citations as numbers in square brackets."),
        Column("published", "DATE", "Its date; null if unknown.", nullable=True),
        _text("venue", "Where it appeared."),
        _text("arxiv_id", "Its arXiv id, without version."),
        _text("doi", "Its DOI, in lower case."),
    ),
    key=("focal_id",),
)

FOCAL_REFERENCES = Table(
    "focal_references",
    "One row per work that an audited paper cites.",
    (
        *known("focal_id", "number"),
        Column("in_introduction", "BOOLEAN", "Whether the introduction cites it, which makes it a slot."),
        Column("cited_alone", "BOOLEAN", "Whether the introduction cites it at least once with no other number."),
        _text("title", "Its title; null where the bibliography does not give one that can be told apart."),
        _AUTHORS,
        _YEAR,
        _text("venue", "Where it appeared."),
        _text("arxiv_id", "Its arXiv id, without version."),
        _text("doi", "Its DOI, in lower case."),
        _text("raw", "The entry as one text, where the bibliography has no fields."),
    ),
    key=("focal_id", "number"),
)

# The statuses of a slot whose call got a reply, whatever that held.
REPLIED = ("ok", "unanswered", "refused", "malformed", "truncated")
CUT_OFF = "the reply reached max_tokens"

SUGGESTIONS = Table(
    "suggestions",
    "One row per slot, model, variant and run: the reference that the model proposed, if any.",
    (
        *known("focal_id", "model", "variant", "run", "number"),
        Column(
            "status",
            "VARCHAR",
            "`ok`; a miss: `unanswered` where the reply left it out, or `refused`, `malformed` or `truncated` where "
            "the reply held no answer at all; or why the call gave no reply.",
        ),
        _text("detail", "More on a failure."),
        Column("asked_again", "BOOLEAN", "True where the iterative variant asked for this slot a second time."),
        _text("title", "The title as written; null unless `ok`."),
        _AUTHORS,
        Column("et_al", "BOOLEAN", "Whether the list of authors was cut short, as by `et al.`"),
        _whole("author_count", "The number of authors that the model gave or stated; null if unknown."),
        _YEAR,
        _text("venue", "The venue as written."),
    ),
    key=("focal_id", "model", "variant", "run", "number"),
)

REFERENCE_CHECKS = Table(
    "reference_checks",
    "One row per rule and true reference, `ok` suggestion or focal paper: whether the index has it.",
    (
        *known("focal_id"),
        Column("kind", "VARCHAR", "`true`, `suggested`, or `focal` for the audited paper itself."),
        _text("model", "The model; null unless suggested."),
        _text("variant", "The variant; null unless suggested."),
        Column("run", "INTEGER", "The run; null unless suggested.", nullable=True),
        Column("number", "INTEGER", "The citation's number; null for the focal paper.", nullable=True),
        *known("rule"),
        Column("verdict", "VARCHAR", "`verified`, `miscited`, `not_found`, or `unchecked` where the look-up failed."),
        Column("reason", "VARCHAR", "Why."),
        _text("work_id", "The work in `audit_works`; null unless `verified` or `miscited`."),
        Column("title_score", "DOUBLE", "The best candidate's title score, to 100; null without one.", nullable=True),
        Column("author_score", "DOUBLE", "Its author score, to 100; null likewise.", nullable=True),
    ),
    key=("focal_id", "kind", "model", "variant", "run", "number", "rule"),
    rules=(
        Check(
            "existing_works_are_named",
            "A row names a work exactly when its verdict is `verified` or `miscited`.",
            "from reference_checks where (verdict in ('verified', 'miscited')) <> (work_id is not null)",
        ),
    ),
)

AUDIT_WORKS = Table(
    "audit_works",
    "One row per work of the index that a reference or a focal paper was found to be.",
    (
        Column("work_id", "VARCHAR", "The index's id for it."),
        _text("title", "Its title in the index."),
        _AUTHORS,
        _YEAR,
        _text("venue", "Its venue in the index."),
        _whole("citation_count", "Its citations; null if unknown."),
        _whole("influential_count", "Its influential citations; null if unknown."),
        _whole("reference_count", "The works that it cites; null if unknown."),
        Column("references_known", "BOOLEAN", "Whether the index says what it cites, so that no edge means none."),
        Column("counted_on", "DATE", "The day on which a service was asked; null for a local index.", nullable=True),
    ),
    key=("work_id",),
)

AUDIT_CITATIONS = Table(
    "audit_citations",
    "One row per citation that the index has between two of `audit_works`.",
    (Column("citing_id", "VARCHAR", "The work that cites."), Column("cited_id", "VARCHAR", "The work that is cited.")),
    key=("citing_id", "cited_id"),
)
