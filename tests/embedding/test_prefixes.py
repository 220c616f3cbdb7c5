import pytest

from memkit.embedding.prefixes import Prefixes, prefixes_for


@pytest.mark.parametrize(
    ("model", "passage"),
    [
        ("intfloat/multilingual-e5-large", "passage: "),
        ("E5_small_v2.Q8_0.gguf", "passage: "),
        ("nomic-embed-text-v1.5.f16.gguf", "search_document: "),
        ("intfloat/multilingual-e5-large-instruct", None),
        ("sentence-transformers/all-mpnet-base-v2", None),
    ],
)
def test_a_family_is_known_by_its_name(model, passage):
    assert prefixes_for(model).passage == passage


def test_a_given_prefix_wins_even_when_empty():
    assert prefixes_for("e5-small", passage="") == Prefixes("query: ", "")
