import numpy as np
import pytest

from memkit.testing import FakeEmbedder


@pytest.mark.parametrize(
    ("question", "sharing", "other"),
    [
        ("Blue kayak", "my KAYAK is blue!", "tea at four"),
        ("北京", "我住在北京", "她喜欢猫"),
        ("القاهرة", "أسكن في القاهرة", "أحب الشاي"),
        ("दिल्ली", "मैं दिल्ली में हूँ", "दाल ले लो"),
        ("café", "un cafe\u0301 noir", "du thé vert"),
    ],
)
def test_texts_are_close_when_they_share_words_in_any_script(question, sharing, other):
    query = FakeEmbedder().embed_query(question).vector
    near, far = FakeEmbedder().embed_passages([sharing, other])
    assert query @ near.vector > 0.4
    assert abs(query @ far.vector) < 0.2


def test_vectors_are_the_same_in_every_process():
    assert np.sign(FakeEmbedder(8).embed_query("kayak").vector).tolist() == [
        -1,
        1,
        -1,
        -1,
        -1,
        -1,
        1,
        -1,
    ]


@pytest.mark.parametrize("text", ["", "?!", "\ud800", "word " * 200_000], ids=range(4))
def test_any_text_gets_a_unit_vector(text):
    found = FakeEmbedder().embed_query(text)
    assert np.linalg.norm(found.vector) == pytest.approx(1)
    assert len(found.tokens) == len(found.spans) <= 256


def test_each_variant_is_another_embedder():
    variants = [FakeEmbedder(), FakeEmbedder(64), FakeEmbedder(tokens=False)]
    assert len({variant.name for variant in variants}) == 3
    assert variants[2].embed_query("kayak").tokens is None
