import pytest

from benchmarks.conversations import record
from benchmarks.situations import SITUATIONS


@pytest.mark.parametrize("category", sorted({one.category for one in SITUATIONS.questions}))
def test_the_answer_comes_first(memory, clock, category):
    view, clock.now = record(memory, SITUATIONS), SITUATIONS.asked_at
    expected = {q.text: set(q.evidence) for q in SITUATIONS.questions if q.category == category}
    found = {text: {hit.entry.key for hit in view.recall(text, k=1)} for text in expected}
    assert found == expected
