"""Four processes with eight threads each, on one store."""

import logging
import multiprocessing
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from logging.handlers import BufferingHandler

import pytest

from memkit import ConceptLesson
from tests.reliability.processes import (
    PATIENCE,
    finds,
    fresh,
    is_indexed,
    open_store,
    policy,
    run,
    running,
    sentence,
)
from tests.servers import eventually

PROCESSES, THREADS, ROUNDS = 4, 8, 2
CALLERS = PROCESSES * THREADS
SHARED = "Keeps bees on the roof."
OPTIONS = {"policy": policy(max_weight=1000, learning_lease_seconds=30)}


class Noting:
    def extract(self, exchange, known):
        return [ConceptLesson(text=f"Noted: {exchange.prompt}")]


def call(memory, me, together):
    for round in range(ROUNDS):
        memory.record(sentence(me, round), session=me)
        memory.record("Good.", role="assistant", session=me)
        memory.record("Sent by everyone.", session="all", key=round, learn=False)
        memory.learn(SHARED)
        assert memory.recall("bees on the roof", k=1)[0].entry.text == SHARED
        together.wait(PATIENCE)
        assert finds(memory, (me + THREADS) % CALLERS, round), "another process's write"


def serve(memory, process, together):
    warnings = BufferingHandler(1000)
    warnings.setLevel(logging.WARNING)
    logging.getLogger("memkit").addHandler(warnings)

    def call_or_release_the_others(me):
        try:
            call(memory, me, together)
        except BaseException:
            together.abort()
            raise

    with memory, ThreadPoolExecutor(THREADS) as pool:
        callers = range(process * THREADS, (process + 1) * THREADS)
        list(pool.map(call_or_release_the_others, callers))
        memory.flush()
    assert [record.getMessage() for record in warnings.buffer] == []


def create_and_serve(place, process, start, together):
    start.wait(PATIENCE)
    serve(open_store(place, extractor=Noting(), **OPTIONS), process, together)


def all_create_it_at_once(place):
    start, together = fresh.Barrier(PROCESSES), fresh.Barrier(CALLERS)
    with ExitStack() as workers:
        for process in range(PROCESSES):
            workers.enter_context(running(create_and_serve, place, process, start, together))


def fork_workers(place):
    forked, done = multiprocessing.get_context("fork"), threading.Event()
    together = forked.Barrier(CALLERS)

    def keep_busy():
        while not done.is_set():
            assert finds(memory, 3)

    with open_store(place, extractor=Noting(), **OPTIONS) as memory, ThreadPoolExecutor(1) as pool:
        memory.record_many(({"text": sentence(n)} for n in range(10)), learn=False)
        eventually(lambda: memory.flush() or is_indexed(memory, 10))
        busy = pool.submit(keep_busy)
        with ExitStack() as workers:
            workers.callback(done.set)
            for process in range(PROCESSES):
                workers.enter_context(running(serve, memory, process, together, context=forked))
            done.set()
        busy.result()
        count = len(memory.entries(limit=None))
        eventually(lambda: memory.flush() or is_indexed(memory, count))


def they_are_forked_after_it_was_opened(place):
    run(fork_workers, place)


@pytest.mark.parametrize("crowd", [all_create_it_at_once, they_are_forked_after_it_was_opened])
def test_a_crowd_loses_no_write_and_no_bump_and_makes_no_twin(crowd, locate):
    crowd(locate())
    with open_store(locate(), **OPTIONS) as memory:
        entries = memory.entries(limit=None)
    stored = Counter(entry.text for entry in entries)
    said = [sentence(me, round) for me in range(CALLERS) for round in range(ROUNDS)]
    assert {stored[text] for text in said} == {1}
    assert stored["Sent by everyone."] == ROUNDS
    noted = [entry for entry in entries if entry.text.startswith("Noted:")]
    assert sorted((one.text, one.weight) for one in noted) == sorted(
        (f"Noted: {text}", 1.0) for text in said
    )
    (shared,) = [entry for entry in entries if entry.text == SHARED]
    recalls, relearnings = CALLERS * ROUNDS, CALLERS * ROUNDS - 1
    assert shared.access_count == recalls
    assert shared.weight == pytest.approx(1 + 0.05 * (recalls + relearnings))
