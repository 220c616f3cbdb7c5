from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memkit.recall.ranking import question
from memkit.text import smalltalk

NOW = datetime(2026, 3, 11, tzinfo=UTC)


@pytest.mark.parametrize(
    ("message", "side"),
    [
        ("What did you recommend for my back?", 1),
        ("What was your advice on tents?", 1),
        ("What did you say when I asked about tents?", 1),
        ("What did I say when you suggested a tent?", -1),
        ("Have I ever mentioned my sister?", -1),
        ("Could you recommend a tent?", 0),
    ],
)
def test_a_question_says_whose_words_it_wants(message, side):
    assert question.read(message, NOW).of_assistant == side


def test_asking_to_be_reminded_is_not_asking_for_advice():
    assert question.read("Can you suggest a dinner?", NOW).wants_advice
    assert not question.read("Can you remind me where the key is?", NOW).wants_advice


@pytest.mark.parametrize("lines", [10, 200])
@pytest.mark.parametrize("layout", ["{paste}\n{asked}\nThanks,\nAna", "{asked}\n\n{paste}"])
def test_the_question_at_either_end_of_a_paste_is_what_is_searched_for(layout, lines):
    asked = "Which port does the staging database use?"
    message = layout.format(paste="INFO worker started, queue drained. " * lines, asked=asked)
    assert question.read(message, NOW).text == asked


@pytest.mark.parametrize(
    ("message", "leans"),
    [("And the second one?", True), ("How much was it?", True), ("Where do I live?", False)],
)
def test_a_follow_up_is_told_from_a_short_question(message, leans):
    assert question.is_follow_up(message) == leans


@pytest.mark.parametrize(
    "message",
    ["Thanks so much!", "heyyy 👋", "Good night, talk soon", "ok", "谢谢", "How are you?"],
)
def test_courtesy_is_a_pleasantry(message):
    assert smalltalk.is_pleasantry(message)


@pytest.mark.parametrize(
    "message",
    [
        "Thanks! Where did I park?",
        "Hi, what's my job?",
        "Great, book Oslo",
        "How am I doing?",
        "Omar",
        "Hi, are we meeting tomorrow?",
        "谢谢，钥匙在哪",
    ],
)
def test_courtesy_with_more_to_it_is_not(message):
    assert not smalltalk.is_pleasantry(message)


@pytest.mark.parametrize("word", ["Patel", "Rioja", "AWS", "mining", "brothers", "Rick Levine"])
def test_a_name_or_a_subject_by_itself_is_searched_for(word):
    assert not smalltalk.is_pleasantry(word)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(), st.integers(1, 200), st.lists(st.text(), max_size=2))
def test_any_message_is_read_as_a_short_question(piece, repeats, earlier):
    read = question.read(piece * repeats, NOW, earlier)
    assert len(read.text) < 1100
    assert all(0 <= word.start < word.end <= len(read.text) for word in read.words)


@pytest.mark.parametrize(
    ("message", "many"),
    [
        ("List my appointments.", True),
        ("Which board games has Omar played?", True),
        ("How many marathons have I run?", True),
        ("Name every client.", True),
        ("How many days was I away?", False),
        ("What does Omar do?", False),
        ("Where is my list?", False),
        ("I washed all the dishes.", False),
    ],
)
def test_a_question_for_many_things_is_told_from_others(message, many):
    assert question.wants_many(message) == many
