"""What a coding agent made of the cards."""

from ..declaration import Check, Column, Table, known
from .cards import PLACE

EXECUTIONS = Table(
    "executions",
    "One row per card of the sets that were chosen for execution, whether written or failed.",
    (
        *known("card_id", "card_set_id", "generator", "mode", "instance_id"),
        PLACE,
        Column("status", "VARCHAR", "`ok` where the agent ran, however that ended; else why there is no card."),
        Column(
            "verdict",
            "VARCHAR",
            "`supports`, `refutes` or `inconclusive`; null without a card, or where the agent failed.",
            nullable=True,
        ),
        Column(
            "cause",
            "VARCHAR",
            "Why it is inconclusive: `undecided` by the agent's own word, or `timed_out`. Or how the agent failed: "
            "`crashed`, `no_verdict` or `malformed`.",
            nullable=True,
        ),
        Column("evidence", "VARCHAR", "The agent's own account, which nothing checks.", nullable=True),
        Column("detail", "VARCHAR", "More on a failure, with the end of the agent's output.", nullable=True),
        Column("seconds", "DOUBLE", "How long the last run took.", nullable=True),
        Column("attempts", "INTEGER", "The runs that it took."),
        Column("folder", "VARCHAR", "The last run's log and files, relative to IDEATRACE_HOME.", nullable=True),
        Column("call_key", "VARCHAR", "The verdict's key in the ledger; equal cards share it.", nullable=True),
    ),
    key=("card_id",),
    rules=(
        Check(
            "the_inconclusive_have_a_cause",
            "A verdict is inconclusive exactly where the agent was undecided or timed out.",
            """from executions where (verdict is not distinct from 'inconclusive')
               <> coalesce(cause in ('undecided', 'timed_out'), false)""",
        ),
    ),
)
