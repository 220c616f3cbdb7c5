"""Throughput with 1, 2 and 4 workers, on a folder and on servers: `python -m benchmarks.scaling`.

With `--agreement DATA` it compares recall@10 between the two set-ups instead. It starts its own
PostgreSQL, with durable commits, and its own Chroma server.
"""

import argparse
import itertools
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from pathlib import Path

from benchmarks import conversations
from benchmarks.bounds import chatter
from memkit import Memory
from memkit.embedding import MiniLM
from tests import servers

WORKERS = (1, 2, 4)
TURNS = 600

Place = dict[str, str]


def chat_turn(memory: Memory, text: str) -> None:
    """What an integration does for one message."""
    memory.context(text, session="chat")
    memory.record(text, session="chat")
    memory.record(f"About {text}", role="assistant", session="chat")


OPERATIONS: dict[str, Callable[[Memory, str], object]] = {
    "recall": Memory.recall,
    "chat turn": chat_turn,
    "record": Memory.record,
}


def work(place: Place, space: str, seconds: float, together: Barrier, rates: Queue) -> None:
    """Repeat each operation in a new space. The background work it causes is timed too."""
    texts = itertools.cycle(turn["text"] for turn in chatter(f"new{space}", 5000))
    with Memory(**place, space=space, embedder=MiniLM(threads=1)) as memory:
        memory.record_many(chatter(space, TURNS), learn=False)
        memory.flush()
        for _ in range(20):
            memory.context(next(texts), session="chat")
        for name, operation in OPERATIONS.items():
            together.wait()
            count, started = 0, time.perf_counter()
            while time.perf_counter() - started < seconds:
                operation(memory, next(texts))
                count += 1
            memory.flush()
            rates.put((name, count / (time.perf_counter() - started)))
        together.wait()


def throughput(place: Place, workers: int, seconds: float) -> dict[str, float]:
    """Operations a second, summed over the workers."""
    context = multiprocessing.get_context("spawn")
    together, rates = context.Barrier(workers), context.Queue()
    processes = [
        context.Process(
            target=work, args=(place, f"{n}of{workers}", seconds, together, rates), daemon=True
        )
        for n in range(workers)
    ]
    for process in processes:
        process.start()
    totals = dict.fromkeys(OPERATIONS, 0.0)
    for _ in range(workers * len(OPERATIONS)):
        name, rate = rates.get(timeout=600)
        totals[name] += rate
    for process in processes:
        process.join()
    return totals


def report_throughput(places: dict[str, Place], seconds: float) -> None:
    print(f"| set-up | workers | {' | '.join(f'{name}s a second' for name in OPERATIONS)} |")
    print("|---" * (2 + len(OPERATIONS)) + "|")
    for name, place in places.items():
        for workers in WORKERS:
            rates = " | ".join(f"{n:.0f}" for n in throughput(place, workers, seconds).values())
            print(f"| {name} | {workers} | {rates} |", flush=True)


def report_agreement(places: dict[str, Place], data: Path) -> None:
    for name, place in places.items():
        clock, answers = conversations.Clock(), {}
        with Memory(**place, clock=clock) as memory:
            for conversation in conversations.load(data):
                clock.now = conversation.asked_at
                view = conversations.record(memory, conversation)
                view.flush()
                answers.setdefault(conversation.source, []).extend(
                    conversations.Answer(one, [hit.entry.key for hit in view.recall(one.text)])
                    for one in conversation.questions
                )
            index = memory.status().index.rpartition(": ")[2]
        for source, found in answers.items():
            recall = conversations.recall_at(found, 10)
            print(f"{name} (index {index}): {source} recall@10 {recall:.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="for each operation")
    parser.add_argument("--agreement", type=Path, metavar="DATA")
    options = parser.parse_args()
    if (binaries := servers.postgres_binaries()) is None:
        raise SystemExit("This benchmark needs PostgreSQL's initdb. Install PostgreSQL.")
    with tempfile.TemporaryDirectory() as folder:
        database = servers.PostgreSQL(binaries, durable=True)
        fleet = {"database": database.url, "chroma": servers.chroma().url}
        places = {"folder": {"path": folder}, "servers": fleet}
        if options.agreement:
            report_agreement(places, options.agreement)
        else:
            report_throughput(places, options.seconds)


if __name__ == "__main__":
    main()
