import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from fakes.tiny_model import EMBEDDER_WINDOW, save_tiny_embedder
from ideatrace.models.local.embedder import LocalEmbedder
from ideatrace.studies.errors import IdeatraceError
from ideatrace.studies.model_spec import ModelSpec


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny_embedder(tmp_path_factory.mktemp("embedder"))


@pytest.fixture(scope="module")
def embedder(folder):
    return LocalEmbedder(ModelSpec(model=f"hf/{folder}"), None)


@pytest.fixture(scope="module")
def stock(folder):
    return SentenceTransformer(str(folder))


def embed(embedder, texts):
    batches = []
    embedder.embed(texts, lambda *batch: batches.append(batch))
    indices = [index for batch in batches for index in batch[0]]
    assert sorted(indices) == list(range(len(texts)))
    return np.concatenate([batch[1] for batch in batches])[np.argsort(indices)], batches


def test_short_texts_get_the_stock_vectors_in_batches(embedder, stock):
    texts = ["", *(f"Paper {number} on" + " attention" * (number % 17) for number in range(150))]
    vectors, batches = embed(embedder, texts)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, stock.encode(texts, normalize_embeddings=True), atol=1e-5)
    assert [len(batch[0]) for batch in batches] == [64, 64, 23]
    assert sum(batch[2] for batch in batches) == sum(len(stock.tokenizer.tokenize(text)) for text in texts)


def test_a_long_text_is_its_pieces_weighted_by_tokens(embedder, stock):
    halves = ["Models" + " attention" * 85 + ".", " language" * 105 + "."]
    counts = [len(stock.tokenizer.tokenize(half)) for half in halves]
    assert max(counts) < EMBEDDER_WINDOW - 2 < sum(counts)
    expected = counts @ stock.encode(halves, normalize_embeddings=True)
    vectors, _ = embed(embedder, ["".join(halves)])
    np.testing.assert_allclose(vectors[0], expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize("body", ["Words follow words. " * 200, "語" * 400], ids=["prose", "no spaces"])
def test_the_end_of_a_long_text_counts(embedder, body):
    vectors, _ = embed(embedder, [body + "graph", body + "image"])
    assert np.abs(vectors[0] - vectors[1]).max() > 1e-4
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)


def test_a_folder_without_a_model_is_named_in_the_error(tmp_path):
    with pytest.raises(IdeatraceError, match=f"{tmp_path.name} cannot be loaded"):
        LocalEmbedder(ModelSpec(model=f"hf/{tmp_path}"), None)
