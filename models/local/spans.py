"""Which characters of a response each of its tokens stands for."""

from ...studies.errors import IdeatraceError
from ..interface import Response, Span
from .chat_tokens import ChatTokens
from .engine.protocol import Tokens, common_length


def tokens_and_spans(chat: ChatTokens, response: Response) -> tuple[list[int], list[Span]]:
    """Tokens that share a multi-byte character each get the whole of it.

    Given token ids are used only if they spell the text: otherwise they belong to another tokenizer.
    """
    given = response.token_ids
    if given is not None and chat.spells(given, response.text):
        return list(given), _decoded_spans(chat, given, response.text)
    tokens = chat.opening(response.text)
    if chat.decode(tokens) == response.text:
        return tokens, _decoded_spans(chat, tokens, response.text)
    if not chat.tokenizer.is_fast:
        raise IdeatraceError(f"the tokenizer of {chat.tokenizer.name_or_path} alters the text, and gives no offsets")
    # The tokenizer normalises this text, and only its own offsets lead back to the original.
    encoded = chat.tokenizer(
        response.text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
    )
    return encoded["input_ids"], [(start, end) for start, end in encoded["offset_mapping"]]


def _decoded_spans(chat: ChatTokens, tokens: Tokens, text: str) -> list[Span]:
    spans = []
    start = 0
    for count in range(1, len(tokens) + 1):
        decoded = chat.decode(tokens[:count])
        matched = common_length(decoded, text)
        # With byte fallback, an unfinished character also garbles the finished ones in its run of bytes.
        whole = max(start, matched)
        spans.append((start, min(len(text), whole + (matched < len(decoded)))))
        start = whole
    return spans
