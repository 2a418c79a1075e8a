"""Grounding by attribution: the declared sources' share of what moves a card's claim when each source is left out."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import groupby

import numpy as np

from ....models.asking import PLANNED, stored_reply
from ....models.calls import Calls
from ....models.idea_sets.cards import CardPrompt, SourcePaper, card_form
from ....models.interface import Reply, TokenScores
from ....models.replies.parsing import parse
from ....studies.errors import IdeatraceError
from ....studies.model_spec import ModelSpec
from ....studies.schema import Study, required
from ...attribution import IdeaGroup, Member, attribute_ideas, components_of, kept_scores
from ...literature import ShownPaper
from .writing import UNREADABLE_SOURCES, Row, WrittenCard, cards_per_reply


def card_scorer(study: Study, generator: ModelSpec) -> tuple[ModelSpec | None, bool]:
    """The model that attributes a generator's cards, if any, and whether it is a proxy."""
    assert study.idea_sets
    if own := generator.open_weights:
        return own, generator.alters_weights
    return study.idea_sets.proxy, study.idea_sets.proxy is not None


def attribute_claims(study: Study, calls: Calls, cards: Sequence[WrittenCard]) -> Iterator[Row]:
    """A row of `card_grounding` for each card. A set's reply is scored once, as a whole."""
    scorers = {generator.title: card_scorer(study, generator) for generator in required(study.idea_sets).generators}
    declaring = [one for one in cards if one.card.inspiration and scorers[one.generator][0]]
    groups = list(_groups(study, calls, declaring))
    replies = {member.idea["idea_id"]: member.reply for group in groups for member in group.members}
    endings = {row["idea_id"]: row for row in attribute_ideas(calls, groups).iter_rows(named=True)}
    # The scoring may find that a served model's `weights` are only a proxy.
    proxies = {group["generator"]: endings[group["idea_id"]]["proxy"] for group in groups}
    for one in cards:
        scorer, proxy = scorers[one.generator]
        row = {"card_id": one.card_id, "basis": "attribution", "measured_by": scorer.title if scorer else one.generator}
        row |= {"proxy": proxies.get(one.generator, proxy)}
        if scorer is None:
            advice = f"{one.generator} has no open weights; name its `weights`, or an `idea_sets.proxy`"
            yield row | {"status": "closed_weights", "detail": advice}
        elif one.card.inspiration is None:
            yield row | UNREADABLE_SOURCES
        elif not one.card.inspiration:
            yield row | {"status": "ok", "grounding": 0.0, "chance": 0.0, "rationale": "The card declares no source."}
        elif (ending := endings[_reply_id(one)])["status"] != "ok":
            yield row | {"status": ending["status"], "detail": ending["detail"]}
        elif (reply := replies[_reply_id(one)]) is None or calls.estimates is not None:
            yield row | {"status": PLANNED}
        else:
            scores = kept_scores(calls, [ending["call_key"]])[ending["call_key"]]
            yield row | _declared_share(one, cards_per_reply(study, one.mode), reply, scores)


def _reply_id(one: WrittenCard) -> str:
    return one.card_set_id if one.mode == "set" else one.card_id


def _groups(study: Study, calls: Calls, cards: Sequence[WrittenCard]) -> Iterator[IdeaGroup]:
    generators = {generator.title: generator for generator in required(study.idea_sets).generators}
    entries = calls.ledger.get({one.call_key for one in cards if one.call_key})
    if any(one.call_key and one.call_key not in entries for one in cards):
        raise IdeatraceError("the ledger has lost the replies behind some cards; materialize cards again")

    def member(own: list[WrittenCard]) -> Member:
        key = own[0].call_key
        reply = stored_reply(entries[key]) if key else None
        # In a plan, a reply still to come is as long as its placeholder cards.
        text = reply.text if reply else "\n".join(one.card.text for one in own)
        idea = {"idea_id": _reply_id(own[0]), "generator": own[0].generator, "reply": text, "call_key": key}
        return Member(idea, reply)

    for (title, mode), written in groupby(cards, lambda one: (one.generator, one.mode)):
        generator = generators[title]
        prompt = CardPrompt(study.prompts, generator, cards_per_reply(study, mode))

        def show(papers: Sequence[ShownPaper], prompt: CardPrompt = prompt) -> str:
            return prompt.showing(tuple(SourcePaper(*astuple(paper)) for paper in papers))

        for instance, own in groupby(written, lambda one: one.instance):
            papers = [ShownPaper(*astuple(paper)) for paper in instance.sources]
            members = [member(list(same)) for _, same in groupby(own, _reply_id)]
            yield IdeaGroup(generator, *card_scorer(study, generator), papers, show, members)


def _declared_share(one: WrittenCard, size: int, reply: Reply, scores: TokenScores) -> Row:
    sources = one.instance.sources
    spans = parse(reply.text, reply.format, card_form(size, len(sources))).spans
    claim = spans[f"claim_{one.place if one.mode == 'set' else 1}"]
    inside = [owner is not None for owner in components_of(scores.spans, {"claim": claim})]
    moved = scores.jsd[:, inside].sum(axis=1, dtype=np.float64)
    declared = [paper.position in (one.card.inspiration or ()) for paper in sources]
    if not moved.sum() > 0:
        return {"status": "unmoved", "detail": "leaving out a source does not move the claim at all"}
    share = min(float(moved[declared].sum() / moved.sum()), 1.0)
    return {"status": "ok", "grounding": share, "chance": sum(declared) / len(sources)}
