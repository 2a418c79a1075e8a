import pytest

from fakes.tiny_model import tiny_tokenizer
from ideatrace.models.local.chat_tokens import ChatTokens


@pytest.fixture(scope="session")
def chat():
    return ChatTokens(tiny_tokenizer())
