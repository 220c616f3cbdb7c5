import subprocess
import sys

import pytest

from memkit import InvalidInput
from memkit.keywords import recall

MEMORIES = [
    {"id": "w", "turn": 1, "text": "Ines keeps bees in Braga."},
    {"id": "x", "turn": 2, "text": "Ines plays chess."},
    {"id": "y", "turn": 5, "text": "Ines left Braga for Faro."},
    {"id": "z", "turn": 6, "text": "Faro is hot."},
]


def test_more_shared_terms_come_first_then_later_turns():
    assert recall(MEMORIES, "Is Ines in Braga or Faro?") == ["y", "w", "z"]
    assert recall(MEMORIES, "Is Ines in Braga or Faro?", k=1) == ["y"]


def test_a_full_tie_goes_to_the_smaller_id():
    tied = [{"id": id, "turn": 1, "text": "tea"} for id in "cab"]
    assert recall(tied, "TEA tea") == ["a", "b", "c"]


@pytest.mark.parametrize("query", ["Who is it for?", "ferry times", "", "x"])
def test_stopwords_single_letters_and_strangers_match_nothing(query):
    assert recall([*MEMORIES, {"id": "v", "turn": 9, "text": "x is for it"}], query) == []


def test_a_malformed_memory_is_refused():
    with pytest.raises(InvalidInput, match="memories must each be"):
        recall([{"id": "a"}], "tea")


def test_it_needs_only_the_standard_library():
    program = (
        "import sys; before = set(sys.modules); import memkit.keywords;"
        "print({name.partition('.')[0] for name in sys.modules.keys() - before}"
        " - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{'memkit'}\n"
