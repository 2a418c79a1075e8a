"""Grounding by attribution: whether a card's claim is traced to a source that the card declares."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import groupby
from math import comb

from ....models.asking import PLANNED, stored_reply
from ....models.calls import Calls
from ....models.idea_sets.cards import CardPrompt, SourcePaper, card_form
from ....models.interface import Failure, Reply, TokenScores
from ....models.replies.parsing import parse
from ....models.scoring import score
from ....studies.errors import IdeatraceError
from ....studies.model_spec import ModelSpec
from ....studies.schema import Study, required
from ...attribution import IdeaGroup, Member, Trace, attribute_ideas, kept_scores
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
    # With no prompt to compare, this only counts tokens. It may find that a served model's `weights` are a proxy.
    served = [group for group in groups if group.served is not None]
    checked = attribute_ideas(calls, served, lambda group: group.against([])).rows_by_key(
        "idea_id", named=True, unique=True
    )
    proxies = {group["generator"]: checked[group["idea_id"]]["proxy"] for group in served}
    scored = {
        member.idea["idea_id"]: result
        for group, own in zip(groups, score(calls, [group.alone() for group in groups]), strict=True)
        for member, result in zip(group.members, own, strict=True)
    }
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
        elif (ending := checked.get(_reply_id(one))) and ending["status"] != "ok":
            yield row | {"status": ending["status"], "detail": ending["detail"]}
        elif isinstance(key := scored[_reply_id(one)], Failure):
            yield row | vars(key)
        elif (reply := replies[_reply_id(one)]) is None or calls.estimates is not None:
            yield row | {"status": PLANNED}
        else:
            yield row | _grounding(one, cards_per_reply(study, one.mode), reply, kept_scores(calls, [key])[key])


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


def _grounding(one: WrittenCard, size: int, reply: Reply, scores: TokenScores) -> Row:
    sources = one.instance.sources
    spans = parse(reply.text, reply.format, card_form(size, len(sources))).spans
    claim = spans[f"claim_{one.place if one.mode == 'set' else 1}"]
    trace, declared = Trace.of(scores, reply.text, {"claim": claim}), set(one.card.inspiration or ())
    traced = {paper.position for paper, found in zip(sources, trace.evidence, strict=True) if found > trace.threshold}
    missed_by_chance = comb(len(sources) - len(traced), len(declared)) / comb(len(sources), len(declared))
    rationale = f"Traced to {', '.join(map(str, sorted(traced)))}." if traced else "No source stands out."
    return {
        "status": "ok",
        "grounding": float(bool(traced & declared)),
        "chance": 1 - missed_by_chance,
        "rationale": rationale,
    }
