"""Each target's gold card: written by the labeller, or else cut from the sentences of its abstract."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from ....models.asking import PLANNED, ask, sampling_for
from ....models.calls import Calls
from ....models.idea_sets.cards import CARD_FIELDS, Card
from ....models.interface import Field, Request
from ....models.local.sentences import ends_sentence
from ....models.prompts import Prompt, usual_sampling
from ....studies.schema import Prompts
from ....studies.sections.idea_sets import Instances
from .drafts import Draft, Paper

_LEAST_WORDS = 4
_ASIDE = re.compile(r"https?://|github\.|www\.|©|\b(?:code|models|data)\b.{0,60}\b(?:available|released)\b", re.I)
_OWN_WORK = re.compile(r"\b(?:we|our|this (?:paper|work|article|study))\b", re.I)
_PROPOSAL = re.compile(
    r"\b(?:we|this (?:paper|work|article|study))\b(?: \w+){0,2}? (?:propose|present|introduce|develop|design|describe)"
    r"|\b(?:is|are) (?:proposed|presented|introduced)\b",
    re.I,
)
_TURN = re.compile(r"\b(?:however|unfortunately|nevertheless|yet|but)\b", re.I)
_LACK = re.compile(
    r"\b(?:challeng|difficult|limit|lack|fail|suffer|remain|unclear|cannot|unable|expensive|costly|hard\b|poor|ignor"
    r"|neglect|overlook|struggl|prohibit|hinder|drawback|bottleneck|vulnerab|little\b|not\b|despite|although|requir)",
    re.I,
)
_MEANS = re.compile(
    r"\b(?:specifically|first|key idea|by \w+ing|using|uses?|based on|via|consists?|leverag\w+|employs?|utiliz\w+"
    r"|learns?|train(?:s|ed)?|combin\w+|formulat\w+|deriv\w+)\b",
    re.I,
)
_RESULT = re.compile(
    r"\b(?:experiment|outperform|state.of.the.art|results\b|evaluat|benchmark|achiev|demonstrat|surpass|baselines"
    r"|improvement|comparison|ablat|validate|our knowledge)|\d ?%",
    re.I,
)
_OPENING = re.compile(
    r"^(?:(?:however|unfortunately|nevertheless|yet|but|here(?:in)?|therefore|thus|hence|specifically|concretely"
    r"|in particular|moreover|furthermore|in addition|additionally|finally|first(?:ly)?|second(?:ly)?|then|instead"
    r"|recently|more specifically|in contrast|to this end|as a result),\s*"
    r"|\(?(?:\d|i{1,3})\) |(?:here|however|therefore|thus) (?=we\b)"
    r"|in (?:this|the present|our) (?:paper|work|article|study),?\s*"
    r"|(?:(?:in order )?to|motivated by|inspired by|based on) (?:\w+ ){0,3}(?:this|these|that|such|the above|so)\b"
    r"[\w -]{0,30},\s*)+",
    re.I,
)
# What stands before these only leads up to the point.
_LEAD_UP = re.compile(
    r"^.{20,}?[,;] (?:but|yet|however,?) (?=(?:it|its|they|their|the|there|these|this|most|existing|current|few) )"
    r"|^(?:while|although|though|despite|unlike) [^,]+, (?!and |or |which |such )"
    r"|^.{10,}?, (?=we (?:propose|present|introduce|develop|design)\b)",
    re.I,
)
_OPEN_END = re.compile(
    r"(?:\s+(?:a|an|the|of|in|on|at|to|for|from|by|with|as|and|or|but|that|which|where|when|is|are|be|can|its|their"
    r"|our|this|these|such|into|via|than|between|both|while|due|based|using|called|named|namely|we|it|has|have),?)+$"
)
GOLD_FORM = tuple(Field(name, name.capitalize(), "sentences") for name in CARD_FIELDS)
ATTEMPTS = 3
_TYPICAL_WORDS = 40


def sentences(text: str) -> list[str]:
    found, start = [], 0
    text = re.sub(r"(?<=[a-z]{3}[.?])(?=[A-Z][a-z]+ )", " ", " ".join(text.split()))
    for stop in re.finditer(r"[.!?][\"')\]”’]*(?= )", text):
        if ends_sentence(text[start : stop.end()], text[stop.end() : stop.end() + 2]):
            found.append(text[start : stop.end()])
            start = stop.end() + 1
    return [*found, text[start:]] if text[start:] else found


def cut(text: str, words: int | None) -> str:
    """Its first words, closed with a full stop and not on a word that calls for more."""
    if words is None or len(text.split()) <= words:
        return text
    # A bracket or a clause that has only just begun says nothing.
    kept = re.sub(r"\s+\([^)]*$|(?<=.{30})[,;:](?: \S+){1,2}$", "", " ".join(text.split()[:words]))
    return _OPEN_END.sub("", kept).rstrip(",;:.-– ") + "."


def card_from_abstract(abstract: str, words: int | None) -> Card | None:
    """Three different sentences; None for an abstract that has fewer."""
    said = [one for one in sentences(abstract) if len(one.split()) >= _LEAST_WORDS and not _ASIDE.search(one)]
    if len(said) < 3:
        return None
    places = range(len(said))

    def having(pattern: re.Pattern[str], among: Iterable[int]) -> list[int]:
        return [at for at in among if pattern.search(said[at])]

    claim = [*having(_PROPOSAL, places), *having(_OWN_WORK, places), 1][0]
    before, after = places[:claim], places[claim + 1 :]
    lacks = having(_LACK, before)
    later_lacks = [at for at in having(_LACK, after) if not having(_RESULT, [at])]
    gap = [*having(_TURN, lacks), *having(_TURN, before), *lacks[::-1], *before[:1], *later_lacks, *after][0]
    rest = [at for at in (*after, *before[::-1]) if at != gap]
    plain = [at for at in rest if at > claim and not having(_RESULT, [at])]
    method = [*having(_MEANS, plain), *plain, *rest][0]
    return Card(_field(said[gap], words), _field(said[claim], words), _field(said[method], words))


def card_from_summary(title: str, summary: str, words: int | None) -> Card | None:
    """For a summary that gives a problem and then its solution, as the starter corpus's do. The title is the claim."""
    gap, *solution = sentences(summary)
    return Card(cut(gap, words), cut(title, words), cut(" ".join(solution), words)) if solution else None


def _field(sentence: str, words: int | None) -> str:
    text = _OPENING.sub("", sentence)
    if words and len(text.split()) > words and len((point := _LEAD_UP.sub("", text, 1)).split()) >= _LEAST_WORDS:
        text = _OPENING.sub("", point)
    text = text or sentence
    return cut(text[0].upper() + text[1:], words)


def with_gold(
    settings: Instances, prompts: Prompts, calls: Calls, drafts: Sequence[Draft], summarised: Container[str]
) -> list[Draft]:
    """Each with its gold card, or with the status that says why it has none. A dry run gives stand-ins.

    `summarised` are the papers that have a summary in the place of an abstract.
    """
    labeller, words = settings.labeller, settings.gold_words
    if labeller is None:
        cards = (_from_text(draft.target, words, draft.target.paper_id in summarised) for draft in drafts)
        return [
            replace(draft, gold=card, status="ok" if card else "short_abstract")
            for draft, card in zip(drafts, cards, strict=True)
        ]
    prompt = Prompt("gold", prompts, labeller, GOLD_FORM)
    sampling = sampling_for(labeller, usual_sampling("gold", prompts, labeller))
    texts = (prompt.render(title=d.target.title, abstract=d.target.abstract, words=words) for d in drafts)
    outcomes = ask(calls, labeller, [Request(text, GOLD_FORM, sampling) for text in texts], ATTEMPTS)
    written = []
    for draft, outcome in zip(drafts, outcomes, strict=True):
        if outcome.answer:
            gap, claim, method = (cut(outcome.answer.values[name], words) for name in CARD_FIELDS)
        elif outcome.status == PLANNED:
            filler = " word" * ((words or _TYPICAL_WORDS) - 1)
            gap, claim, method = (f"{name}:{draft.instance_id}{filler}" for name in CARD_FIELDS)
        else:
            written.append(replace(draft, status=outcome.status))
            continue
        written.append(replace(draft, gold=Card(gap, claim, method)))
    return written


def _from_text(paper: Paper, words: int | None, summarised: bool) -> Card | None:
    card = card_from_abstract(paper.abstract, words)
    return card_from_summary(paper.title, paper.abstract, words) if card is None and summarised else card
