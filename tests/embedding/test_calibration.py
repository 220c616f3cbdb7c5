from dataclasses import astuple

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from llama_index.core.embeddings import MockEmbedding

from memkit.embedding import MiniLM, Scale, as_embedder, calibrate
from memkit.embedding.calibration import DEFAULT_LANDMARKS, measure
from memkit.errors import EmbedderUnavailable
from memkit.testing import FakeEmbedder


def cosine(embedder, question, remark):
    return embedder.embed_query(question).vector @ embedder.embed_passages([remark])[0].vector


def test_the_stated_landmarks_are_the_default_models():
    assert astuple(measure(MiniLM())) == pytest.approx(astuple(DEFAULT_LANDMARKS), abs=0.01)


def test_the_default_and_the_fake_need_no_measuring(tmp_path):
    assert calibrate(MiniLM(tmp_path / "absent")) == Scale()
    assert calibrate(as_embedder(FakeEmbedder())) == Scale()


def test_crowded_cosines_are_spread_back_out():
    def crowded(texts):
        return [np.append(found.vector, 2) for found in MiniLM().embed_passages(texts)]

    embedder = as_embedder(crowded)
    for pair in [
        ("Who fixed the bike?", "Jo mended the puncture."),
        ("Any jokes?", "Rent is due."),
    ]:
        assert cosine(embedder, *pair) > 0.75
        closeness = calibrate(embedder).closeness(cosine(embedder, *pair))
        assert closeness == pytest.approx(cosine(MiniLM(), *pair), abs=0.02)


@pytest.mark.parametrize(
    "source",
    [DeterministicFakeEmbedding(size=size) for size in (4, 32, 1536)] + [MockEmbedding(8)],
)
def test_an_embedder_that_knows_no_meaning_finds_nothing_close(source):
    embedder = as_embedder(source)
    cosines = [cosine(embedder, "a question", f"remark {n}") for n in range(50)]
    assert calibrate(embedder).slope > 0
    assert np.abs(calibrate(embedder).closeness(cosines)).max() < 0.3


def test_a_scale_is_measured_once_and_a_failure_is_not_remembered():
    calls = []

    def down_at_first(texts):
        calls.append(texts)
        if len(calls) == 1:
            raise ConnectionError
        return [found.vector for found in FakeEmbedder().embed_passages(texts)]

    with pytest.raises(EmbedderUnavailable):
        calibrate(as_embedder(down_at_first))
    scale = calibrate(as_embedder(down_at_first))
    made = len(calls)
    assert calibrate(as_embedder(down_at_first)) == scale
    assert len(calls) == made
