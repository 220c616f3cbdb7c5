import pytest

from memkit.chat import Message

BLOCK = "<recalled>\nMemories.\n#3 [user · 2026-03-01] The code is 4417.\n</recalled>"


def test_a_block_that_was_cut_short_is_left_out_too():
    assert Message("assistant", f"I see: {BLOCK[:-15]}").text == "I see: "


def test_an_answer_that_is_only_a_block_has_nothing_to_record():
    assert Message("assistant", BLOCK).is_empty


@pytest.mark.parametrize(
    "answer",
    [
        "#include <memory>\nint main() {}",
        "<domain>\n<memory>\n  2097152\n</memory>\n</domain>",
        "See issue\n#3 [draft].",
    ],
)
def test_text_that_only_resembles_a_block_is_kept(answer):
    assert Message("assistant", answer).text == answer


def test_what_the_person_pastes_is_kept():
    assert Message("user", BLOCK).text == BLOCK
