"""A few instances' sets, beside their gold cards."""

from collections.abc import Iterator
from typing import Any

from ..models.idea_sets.cards import CARD_FIELDS
from .layout import Block, Grid
from .leaderboard_view import ENTRY, Board
from .wording import MISSING, counted, spaced

INSTANCES, ENTRIES, CHARACTERS = 2, 4, 600


def _cut(text: str | None) -> str:
    return (text[: CHARACTERS - 1] + "…" if len(text) > CHARACTERS else text) if text else MISSING


def _fields(card: dict[str, Any]) -> list[str]:
    return [_cut(card[name]) for name in CARD_FIELDS]


def example_blocks(board: Board) -> Iterator[Block]:
    """Chosen by a hash of the instance's id, and never by a score."""
    view = board.view
    entries = (board.ranked(board.ways[0]) if board.ways else board.entries).select(ENTRY).head(ENTRIES)
    instances = view.query(
        """select * from instances where study = $study
               and instance_id in (select instance_id from cards where study = $study and status = 'ok')
           order by claim is null, md5(instance_id) limit $most""",
        most=INSTANCES,
    )
    for instance in instances.to_dicts():
        cards = view.query(
            "select * from cards where study = $study and instance_id = $id order by place", id=instance["instance_id"]
        )
        rows = [["Gold card", *_fields(instance), MISSING]] if instance["claim"] is not None else []
        for card in entries.join(cards, on=ENTRY, maintain_order="left_right").to_dicts():
            name = f"{card['generator']}, {card['mode']}, card {card['place']}"
            failure = "" if card["status"] == "ok" else f" (failed: {spaced(card['status']).lower()})"
            rows.append([name + failure, *_fields(card), ", ".join(map(str, card["inspiration"] or ())) or MISSING])
        caption = f"The sets of {counted(len(entries), 'entry', 'entries')} for an instance taken at random."
        header = ["Card", *map(spaced, CARD_FIELDS), "Sources"]
        yield Block(
            grids=[Grid(caption, header, rows, len(header))], heading=_cut(instance["title"] or instance["instance_id"])
        )
