"""Whether a reply shows reasoning, and the notes owed where that is not what the study asked for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...studies.model_spec import ModelSpec
from ..interface import Reply, Request
from .drafts import called_draft
from .json_members import OBJECT_OR_LIST, TangledError, Values, Whole
from .parsing import LONGEST_REPLY

REASONING_MARKUP = re.compile(r"(</?think>|<\|channel\|>\w+<\|message\|>|<\|end\|>|<\|start\|>assistant)")
_FENCE = re.compile(r"[\s,]*+(?:```\w{0,8}+\s*+){0,2}")


def with_answer(reply: Reply) -> Reply:
    """A server that waits in vain for the thinking to end files the whole reply as reasoning.

    The JSON that such a reply ends with is its answer. Any that more thinking follows is a draft.
    """
    thought = reply.reasoning
    if not thought or reply.text.strip() or reply.finish != "stop" or reply.reasoning_ids is not None:
        return reply
    # With its own tag, the block is the model's doing and no server's.
    if len(thought) > LONGEST_REPLY or (thought.lstrip().startswith("<think>") and "</think>" not in thought):
        return reply
    values, start, end, at = Values(thought), None, 0, 0
    try:
        while opening := OBJECT_OR_LIST.search(thought, at):
            at = opening.start() + 1
            if isinstance(value := values.at(opening.start()), Whole):
                start = start if start is not None and _FENCE.fullmatch(thought, end, value.start) else value.start
                end = at = value.end
            elif value.cut and value.keys:
                return reply
    except TangledError:
        return reply
    if start is None or not _FENCE.fullmatch(thought, end) or called_draft(thought, start):
        return reply
    before = re.sub(r"```\w{0,8}\Z", "", thought[:start].rstrip()).rstrip()
    return replace(reply, text=thought[start:end], reasoning=before or None)


def reasoned(reply: Reply) -> bool:
    return bool(reply.reasoning_tokens or REASONING_MARKUP.sub("", reply.reasoning or "").strip())


def cut_while_thinking(spec: ModelSpec, reply: Reply) -> bool:
    return spec.thinks and reply.finish == "length" and not reply.text.strip()


def thinking_limit(spec: ModelSpec) -> str:
    return "max_tokens" if spec.is_served else "reasoning_tokens"


def reasoning_notes(spec: ModelSpec, requests: Sequence[Request], replies: Sequence[Reply]) -> Iterator[str]:
    """`replies` holds every attempt's."""
    if spec.reasoning is None:
        return
    of_all = f"Of {len(replies):,} replies from {spec.title}"
    # A reply that is cut or withheld may not show the reasoning that it had.
    other = sum(reasoned(reply) != spec.thinks for reply in replies if reply.finish == "stop" or not spec.thinks)
    if other:
        cause = ": the server may ignore the switch, so check `reasoning_api`" if spec.is_served else ""
        yield (
            f"{of_all}, {other:,} show {'no reasoning' if spec.thinks else 'reasoning'} despite "
            f"`reasoning: {spec.reasoning}`{cause}. A comparison of reasoning settings does not hold for them."
        )
    if cut := sum(cut_while_thinking(spec, reply) for reply in replies):
        yield (
            f"{of_all}, {cut:,} reached {thinking_limit(spec)} while thinking and were not used, "
            "so the results lean towards short reasoning."
        )
    if spec.fixed_sampling and any({r.sampling.temperature, r.sampling.top_p} - {None, 1} for r in requests):
        yield f"{spec.title} ran without the study's temperature and top_p, which its server fixes while it reasons."
