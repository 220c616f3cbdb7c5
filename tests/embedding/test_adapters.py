import pickle
from functools import partial

import numpy as np
import pytest
from chromadb import EmbeddingFunction
from langchain_classic.embeddings import CacheBackedEmbeddings
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings
from langchain_core.stores import InMemoryByteStore
from llama_index.core.embeddings import BaseEmbedding, MockEmbedding

from memkit.embedding import MiniLM, as_embedder, is_portable
from memkit.errors import InvalidInput, MissingExtra
from memkit.testing import FakeEmbedder

PASSAGE, QUERY = [3.0, 4.0], [0.0, 2.0]


class ForLangChain(Embeddings):
    def __init__(self, **settings):
        vars(self).update(settings)

    def embed_documents(self, texts):
        assert all(texts), "hosted models refuse an empty text"
        return [PASSAGE for _ in texts]

    def embed_query(self, text):
        return QUERY


class ForLlamaIndex(BaseEmbedding):
    def _get_text_embedding(self, text):
        return PASSAGE

    def _get_query_embedding(self, query):
        return QUERY

    async def _aget_query_embedding(self, query):
        return QUERY


class ForChroma(EmbeddingFunction):
    def __init__(self, model_name="small"):
        self.model_name = model_name

    def __call__(self, input):
        return [PASSAGE for _ in input]

    def embed_query(self, input):
        return [QUERY for _ in input]


def by_length(texts, model=None):
    return np.array([[len(text), 1] for text in texts])


def name(**settings):
    return as_embedder(ForLangChain(**settings)).name


@pytest.mark.parametrize("make", [ForLangChain, ForLlamaIndex, ForChroma])
def test_a_frameworks_queries_and_passages_are_kept_apart_and_normalised(make):
    embedder = as_embedder(make())
    vectors = [found.vector for found in embedder.embed_passages(["a", "", "c"])]
    assert np.allclose(vectors, [[0.6, 0.8]] * 3)
    assert embedder.embed_query("a").vector.tolist() == [0, 1]
    assert embedder.embed_query("a").tokens is None


def test_a_plain_function_embeds_any_number_of_texts_in_order():
    found = as_embedder(by_length).embed_passages(["x" * n for n in range(1, 150)])
    assert [round(one.vector[0] / one.vector[1]) for one in found] == list(range(1, 150))


def test_an_embedder_survives_pickling_and_being_passed_again():
    embedder = as_embedder(ForChroma())
    assert as_embedder(embedder) is embedder
    assert pickle.loads(pickle.dumps(embedder)).embed_query("a").vector.tolist() == [0, 1]


def test_only_descriptions_of_models_may_travel_in_a_pickle():
    assert all(map(is_portable, ["a/b", MiniLM(), FakeEmbedder(), as_embedder(FakeEmbedder())]))
    assert not any(map(is_portable, [ForLangChain(api_key="k"), as_embedder(ForChroma())]))


def test_names_tell_models_apart():
    def cached(model):
        return CacheBackedEmbeddings.from_bytes_store(
            ForLangChain(model=model), InMemoryByteStore(), key_encoder="sha256"
        )

    sources = [
        ForLangChain(model="small"),
        ForLangChain(model="large"),
        ForLangChain(model="large", dimensions=256),
        ForLangChain(model="large", encode_kwargs={"prompt": "passage: "}),
        ForLangChain(model="https://one.example/embed"),
        ForLangChain(model="https://two.example/embed"),
        ForLlamaIndex(model_name="small"),
        ForLlamaIndex(model_name="large"),
        ForChroma("small"),
        ForChroma("large"),
        DeterministicFakeEmbedding(size=8),
        DeterministicFakeEmbedding(size=16),
        MockEmbedding(embed_dim=8),
        MockEmbedding(embed_dim=16),
        cached("third"),
        cached("fourth"),
        partial(by_length, model="small"),
        partial(by_length, model="large"),
    ]
    assert len({as_embedder(source).name for source in sources}) == len(sources)


def test_a_name_is_the_class_and_the_model_unless_one_is_given():
    assert name(model="small", dimensions=256, api_key="k", timeout=3) == "ForLangChain:small:256"
    assert name(model="small", name="ours-v2") == "ours-v2"
    assert as_embedder(by_length).name == "by_length"


def test_a_name_neither_holds_nor_depends_on_a_secret():
    first = name(model="https://ana:hunter2@host.example/embed?key=hunter2")
    assert first == name(model="https://ana:changed@host.example/embed?key=changed")
    assert "hunter2" not in first


def test_a_model_on_disk_is_named_by_its_contents_not_its_place(tmp_path):
    for file, contents in {"here": b"one", "moved": b"one", "other": b"two"}.items():
        (tmp_path / file).write_bytes(contents)
    here, moved, other = (name(model_path=str(tmp_path / f)) for f in ("here", "moved", "other"))
    assert here == moved != other
    assert "/" not in here


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (3, "got int"),
        (ForLangChain, r"pass ForLangChain\(\)"),
        ("", "not a model's folder"),
        ("two words", "not a model's folder"),
        ("nul\x00", "not a model's folder"),
        ("./no/such/folder", "not a model's folder"),
        ("missing.gguf", "no readable GGUF file"),
        (__file__, "not a GGUF file"),
    ],
)
def test_what_is_no_embedder_is_refused_at_once(source, reason):
    with pytest.raises(InvalidInput, match=reason):
        as_embedder(source)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("memkit.embedding.gguf.find_spec", lambda _: None)
    monkeypatch.setattr("memkit.embedding.sbert.find_spec", lambda _: None)
    (tmp_path / "model.gguf").write_bytes(b"GGUF")
    with pytest.raises(MissingExtra, match=r"\.\[gguf\]"):
        as_embedder(tmp_path / "model.gguf")
    with pytest.raises(MissingExtra, match=r"\.\[sentence-transformers\]"):
        as_embedder("intfloat/e5-small-v2")
