from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memkit.embedding import SentenceTransformer, as_embedder
from memkit.errors import EmbedderUnavailable

library = pytest.importorskip(
    "sentence_transformers", reason="needs the sentence-transformers extra"
)

E5 = "intfloat/e5-small-v2"
TEXTS = ["The ferry leaves at dawn, if the sea is calm.", "Tea?", "I own a labrador."]


@pytest.fixture(scope="module")
def loaded():
    return library.SentenceTransformer(E5)


def vectors(embedder, texts):
    return np.array([found.vector for found in embedder.embed_passages(texts)])


def test_e5_gets_its_prefixes(loaded):
    expected = loaded.encode(["query: Tea?", *(f"passage: {text}" for text in TEXTS)])
    assert np.allclose(as_embedder(E5).embed_query("Tea?").vector, expected[0], atol=1e-4)
    assert np.allclose(vectors(as_embedder(E5), TEXTS), expected[1:], atol=1e-4)


def test_a_models_own_prompts_are_used():
    model = library.SentenceTransformer(
        "all-MiniLM-L6-v2", prompts={"query": "ask: ", "document": "tell: "}
    )
    asked, told = model.encode(["ask: Tea?", "tell: Tea?"])
    assert np.allclose(as_embedder(model).embed_query("Tea?").vector, asked, atol=1e-4)
    assert np.allclose(vectors(as_embedder(model), ["Tea?"]), [told], atol=1e-4)
    assert as_embedder(model).name != as_embedder("all-MiniLM-L6-v2").name


def test_token_vectors_leave_out_prefix_padding_and_special_tokens():
    texts = ["  Café in 北京", "", "word " * 2000]
    short, empty, long = as_embedder(E5).embed_passages(texts)
    assert [texts[0][start:end] for start, end in short.spans] == ["Café", "in", "北", "京"]
    assert (len(short.tokens), len(empty.tokens), len(long.tokens)) == (4, 0, 508)


def test_a_model_has_one_name_however_it_is_given(loaded):
    assert as_embedder(loaded).name == as_embedder(E5).name == E5
    assert as_embedder("all-MiniLM-L6-v2").name == "sentence-transformers/all-MiniLM-L6-v2"
    assert SentenceTransformer(E5, passage_prefix="").name != E5


def test_a_folder_keeps_its_name_when_it_moves(loaded, tmp_path):
    loaded.save(str(tmp_path / "e5-small"), create_model_card=False)
    before = as_embedder(tmp_path / "e5-small").name
    moved = as_embedder((tmp_path / "e5-small").rename(tmp_path / "our-e5-small"))
    assert moved.name == before
    assert np.allclose(vectors(moved, TEXTS), vectors(as_embedder(E5), TEXTS), atol=1e-4)


def test_a_broken_folder_is_unavailable(tmp_path):
    (tmp_path / "modules.json").write_text("{")
    with pytest.raises(EmbedderUnavailable, match="Cannot load"):
        as_embedder(tmp_path).embed_query("hello")


def test_threads_and_forked_children_get_the_same_vectors(in_a_fork):
    embedder = as_embedder(E5)
    expected = vectors(embedder, TEXTS)

    def agrees(_=None):
        return np.allclose(vectors(embedder, TEXTS), expected, atol=1e-4)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(8)))
    assert in_a_fork(agrees)


def test_a_frameworks_embedder_that_holds_a_torch_model_works_in_a_fork(in_a_fork):
    from chromadb.utils.embedding_functions import SentenceTransformerEmbeddingFunction

    embedder = as_embedder(SentenceTransformerEmbeddingFunction(E5))
    expected = vectors(embedder, TEXTS)
    assert in_a_fork(lambda: np.allclose(vectors(embedder, TEXTS), expected, atol=1e-4))
