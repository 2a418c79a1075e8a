import pytest

from ideatrace.models.interface import Reply, Request, Sampling
from ideatrace.models.tokens import cut_prompt
from ideatrace.studies.model_spec import ModelSpec


@pytest.mark.parametrize(("url", "cut"), [("https://api.openai.com/v1", False), ("http://127.0.0.1:8000/v1", True)])
def test_a_count_that_happens_to_be_a_context_size_is_no_cut_at_a_hosted_api(url, cut):
    """The prompt has 1,600 words, and is estimated at 2,337 tokens."""
    request = Request("attention " * 1600, (), Sampling())
    reply = Reply(text="{}", format="json", finish="stop", input_tokens=2048, output_tokens=1)
    assert bool(cut_prompt(ModelSpec(model="openai/m", base_url=url), request, reply)) == cut
