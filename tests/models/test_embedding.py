import numpy as np
import polars as pl
import pytest

from fakes.openai_server import Http, bag_of_words, error
from ideatrace.models.embedding import embed
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec

TEXTS = ["neural machine translation", "object detection", "policy gradients", "object detection", "speech"]


def vectors(calls, server, texts=TEXTS, **settings):
    spec = ModelSpec(**server.model("embedder", retries=0, **settings))
    return np.array(
        pl.concat(embed(calls, spec, pl.DataFrame({"n": range(len(texts)), "text": texts})))["embedding"].to_list()
    )


def test_vectors_are_of_unit_length_in_the_order_asked_and_each_text_is_paid_once(calls, server):
    expected = np.array([bag_of_words(text) / np.linalg.norm(bag_of_words(text)) for text in TEXTS])
    assert vectors(calls, server, batch_size=3) == pytest.approx(expected, abs=1e-6)
    vectors(calls, server, [*TEXTS, "graphs"])
    assert sorted(text for body in server.requests for text in body["input"]) == sorted({*TEXTS, "graphs"})
    assert calls.ledger.spend("trial")[0].input_tokens == 50


def test_a_failed_batch_names_its_cause_and_loses_no_other(calls, server):
    server.script = lambda body: error(500, "Fell over") if "speech" in body["input"] else None
    with pytest.raises(IdeatraceError, match="Fell over"):
        vectors(calls, server, batch_size=1, concurrency=1)
    server.script, server.requests = lambda body: None, []
    vectors(calls, server)
    assert [body["input"] for body in server.requests] == [["speech"]]


@pytest.mark.parametrize(
    ("data", "cause"), [([[1, 0]], "1 distinct embeddings for 2 texts"), ([[1, 0], [0, 0]], "is zero")]
)
def test_a_wrong_answer_is_refused(calls, server, data, cause):
    server.script = lambda body: Http(200, {"data": [{"embedding": vector} for vector in data]})
    with pytest.raises(IdeatraceError, match=cause):
        vectors(calls, server, TEXTS[:2])
