"""Whatever is called, in whatever order, from wherever: a work keeps its promises."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memkit import InvalidInput, NotFound, Policy
from memkit.work import progress

POLICY = Policy()
MOVES = {
    "step": progress.step,
    "deepen": progress.deepen,
    "ask": progress.ask,
    "yes": partial(progress.confirm, policy=POLICY, yes=True),
    "no": partial(progress.confirm, policy=POLICY, yes=False),
    "close": progress.close,
}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*MOVES, "step", "step", "step", "deepen"]), min_size=10))
def test_no_run_of_moves_overspends_or_outlives_closing(moves):
    now, steps, deepenings = progress.start(POLICY), 0, 0
    for name in moves:
        try:
            before, now = now, MOVES[name](now)
        except InvalidInput:
            continue
        steps = 0 if name in ("yes", "no") else steps + (name == "step")
        deepenings += name == "deepen"
        assert before.state != "closed"
        assert now.steps_left == 5 - steps >= 0
        assert deepenings <= 3
        assert (now.turns_left > 0) == (now.state == "kept")


def snapshot(work):
    trail = [(step.action, step.detail, step.memories) for step in work.why()]
    return work.state, work.steps_left, work.question, work.memories, work.seen, trail


@pytest.mark.parametrize("seed", range(3))
def test_random_calls_keep_every_promise_across_reopens(open_memory, seed):
    rng = random.Random(seed)
    reopen = partial(open_memory, policy=Policy(work_page=4))
    words = ["beans", "peas", "kale", "leeks", "roses"]
    store = reopen()
    ana = store.within(space="ana")
    ana.record_many(
        [{"text": " ".join(rng.sample(words, 2)), "session": rng.choice("abc")} for _ in range(70)]
    )
    work = ana.open_work("beans")
    shown = [memory.entry.id for memory in work.memories]
    calls = [
        lambda: work.search(rng.choice(words)),
        lambda: work.around(rng.randint(0, len(shown)), rng.randint(-4, 1), rng.randint(-1, 4)),
        lambda: work.deeper(),
        lambda: work.ask(),
        lambda: work.confirm(rng.random() < 0.5),
        lambda: work.close(),
    ]
    for turn in range(30):
        if turn % 12 == 11:
            before = snapshot(work)
            store.close()
            store = reopen()
            ana = store.within(space="ana")
            work = ana.work(work.id)
            assert snapshot(work) == before
        if rng.random() < 0.1:
            ana.record(rng.choice(words), session="a")
        if rng.random() < 0.05:
            with suppress(NotFound):
                ana.forget(rng.randint(1, 70))
        state, steps_left = work.state, work.steps_left
        try:
            look = rng.choices(calls, weights=[6, 6, 2, 2, 5, turn / 30])[0]()
        except (InvalidInput, NotFound):
            assert (work.state, work.steps_left) == (state, steps_left)
            continue
        assert state != "closed"
        assert 0 <= look.steps_left == work.steps_left <= 5
        for memory in look.memories:
            assert memory.entry.id not in shown
            shown.append(memory.entry.id)
            assert memory.n == len(shown)
    if work.state != "closed":
        work.close()
    before = snapshot(work)
    for call in calls:
        with pytest.raises(InvalidInput):
            call()
    assert snapshot(work) == before


def assert_all_shown_once(work, count):
    assert [memory.n for memory in work.seen] == list(range(1, count + 1))
    assert len({memory.entry.id for memory in work.seen}) == count


def test_threads_share_five_steps_and_each_gets_a_full_page(open_memory):
    ana = open_memory(policy=Policy(work_page=5)).within(space="ana")
    ana.record_many([{"text": f"Beans, row {n}.", "session": "a"} for n in range(50)])
    work = ana.open_work("beans")

    def search(_):
        with suppress(InvalidInput):
            return len(work.search("beans").memories)

    with ThreadPoolExecutor(8) as pool:
        assert sorted(filter(None, pool.map(search, range(8)))) == [5] * 5
    assert work.steps_left == 0
    assert_all_shown_once(work, 30)


GO_DEEPER = """
import json, sys
from memkit import InvalidInput, Memory
from memkit.testing import FakeEmbedder

with Memory(**json.loads(sys.argv[1]), space="ana", embedder=FakeEmbedder()) as ana:
    work = ana.work(1)
    print("ready", flush=True)
    input()
    for _ in range(2):
        try:
            print(len(work.deeper().memories))
        except InvalidInput:
            print("refused")
"""


def test_other_processes_go_on_with_a_work_at_the_same_time(ana, locate):
    ana.record_many([{"text": f"Beans, row {n}.", "session": "a"} for n in range(100)])
    work = ana.open_work("beans")
    command = [sys.executable, "-c", GO_DEEPER, json.dumps(locate(), default=str)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as two:
        assert one.stdout.readline() == two.stdout.readline() == "ready\n"
        for child in (one, two):
            print(file=child.stdin, flush=True)
        printed = one.stdout.read() + two.stdout.read()
    assert sorted(printed.split()) == ["20", "20", "20", "refused"]
    assert_all_shown_once(work, 80)
