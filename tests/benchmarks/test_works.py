from datetime import UTC, datetime

from benchmarks import works
from benchmarks.conversations import Clock, Conversation, Question, Said
from memkit import Policy


def test_evidence_beside_the_best_hit_is_credited_to_around(open_memory):
    texts = ["Dinner in Porto was lovely.", "Hm.", "Oh.", "Casa Azul.", "Bye."]
    at = datetime(2025, 5, 1, tzinfo=UTC)
    turns = tuple(Said(f"t{n}", "1", "Ana", at, text) for n, text in enumerate(texts))
    question = Question("Dinner in Porto was lovely?", "", frozenset({"t0", "t3"}), frozenset())
    clock = Clock()
    memory = open_memory(clock=clock, policy=Policy(work_page=1))

    stages = works.measure(memory, clock, [Conversation("c", "own", turns, (question,))])

    opening, around, by_rank, deeper = stages
    assert (opening.shown, opening.evidence) == (1, 0.5)
    assert (around.shown, around.evidence) == (4, 1)
    assert (by_rank.shown, deeper.shown) == (4, 5)
    assert "| the opening 20 | 1 | .500 |" in works.table(stages)
