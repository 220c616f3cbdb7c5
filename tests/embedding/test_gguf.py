import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from memkit.embedding import GGUF, MiniLM, as_embedder
from memkit.errors import EmbedderUnavailable

TEXTS = ["The ferry leaves at dawn.", "I own a labrador.", "Taxes are due in April."]


def vectors(embedder, texts):
    return np.array([found.vector for found in embedder.embed_passages(texts)])


def test_a_converted_model_agrees_with_the_original(gguf_file):
    cosines = (vectors(as_embedder(gguf_file), TEXTS) * vectors(MiniLM(), TEXTS)).sum(axis=1)
    assert cosines.min() > 0.97


def test_embedding_prints_nothing(gguf_file, capfd):
    embedder = as_embedder(gguf_file)
    embedder.embed_query("Loads the model.")
    capfd.readouterr()
    vectors(embedder, TEXTS)
    assert capfd.readouterr() == ("", "")


def test_empty_and_huge_texts_get_vectors(gguf_file):
    found = vectors(as_embedder(gguf_file), ["", " ", "\x00", "北京 🦆", "a b " * 250_000])
    assert np.allclose(np.linalg.norm(found, axis=1), 1)


def test_prefixes_keep_queries_and_passages_apart(gguf_file):
    plain, prefixed = GGUF(gguf_file), GGUF(gguf_file, query_prefix="q: ", passage_prefix="p: ")
    asked, told = vectors(plain, ["q: tea", "p: tea"])
    assert np.allclose(prefixed.embed_query("tea").vector, asked)
    assert np.allclose(vectors(prefixed, ["tea"]), [told])
    assert prefixed.name != plain.name


def test_a_file_keeps_its_name_when_it_moves(gguf_file, tmp_path):
    assert GGUF(shutil.copy(gguf_file, tmp_path / "other.gguf")).name == GGUF(gguf_file).name


def test_a_truncated_file_is_unavailable(gguf_file, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(gguf_file.read_bytes()[:2_000_000])
    with pytest.raises(EmbedderUnavailable, match=r"Cannot load cut\.gguf"):
        as_embedder(tmp_path / "cut.gguf").embed_query("hello")


def test_threads_and_forked_children_get_the_same_vectors(gguf_file, in_a_fork):
    embedder = as_embedder(GGUF(gguf_file, threads=2))
    expected = vectors(embedder, TEXTS)

    def agrees(_=None):
        return np.allclose(vectors(embedder, TEXTS), expected, atol=1e-3)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, range(8)))
    assert in_a_fork(agrees)
