import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memkit.text import judgement, network


def test_the_shipped_weights_are_small_and_hold_no_pickle():
    assert network.WEIGHTS.stat().st_size <= 2_000_000
    with np.load(network.WEIGHTS, allow_pickle=False) as stored:
        assert {stored[name].dtype.kind for name in stored} == {"u", "i", "f"}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(min_size=1).filter(str.strip))
def test_any_sentence_is_cut_into_clauses_that_lie_in_order_inside_it(sentence):
    clauses = judgement.read(sentence).clauses()
    ends = [end for clause in clauses for end in (clause.start, clause.end)]
    assert ends == sorted(ends)
    assert 0 <= ends[0] < ends[-1] <= len(sentence)
    assert all(0 <= clause.lasts <= 1.001 for clause in clauses)


@pytest.mark.parametrize(
    ("sentence", "after", "may_begin"),
    [
        ("I built a role-based menu", "based", False),
        ("I'm vegan-I live in Leeds", "I live", True),
        ("I'm vegan - live in Leeds", "live", True),
        ("I use Flask, can you help", "you", False),
        ("I use Flask, and you know it", "you", True),
    ],
)
def test_no_clause_begins_inside_a_word_or_strands_one(sentence, after, may_begin):
    reading = judgement.read(sentence)
    place = [start for start, _ in reading.words.spans].index(sentence.index(after))
    assert reading._may_begin(place) is may_begin
