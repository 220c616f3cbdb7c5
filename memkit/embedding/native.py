"""Makes native model code safe to call in a process that has threads, and that forks.

A child inherits every lock that the parent's other threads held, but not the threads that would
release them. So a fork first waits for the model calls in flight, and holds new ones back.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from memkit.errors import InvalidInput

# A model that is stuck must not take the application's forks with it.
_LONGEST_WAIT_SECONDS = 30.0
_MOST_THREADS = 4


class _Gate:
    def __init__(self) -> None:
        self.forked = False
        self._start()

    def _start(self) -> None:
        self.changed = threading.Condition()
        self.turn = threading.Lock()
        self.calls = 0
        self.forks = 0

    def before_fork(self) -> None:
        with self.changed:
            self.forks += 1
            self.changed.wait_for(lambda: not self.calls, _LONGEST_WAIT_SECONDS)

    def in_parent(self) -> None:
        with self.changed:
            self.forks -= 1
            self.changed.notify_all()

    def in_child(self) -> None:
        self.forked = True
        self._start()


_gate = _Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_gate.before_fork, after_in_parent=_gate.in_parent, after_in_child=_gate.in_child
    )


@contextmanager
def native_call() -> Iterator[None]:
    """A block that no fork interrupts. Blocks must not nest."""
    with _gate.changed:
        _gate.changed.wait_for(lambda: not _gate.forks)
        _gate.calls += 1
    try:
        yield
    finally:
        with _gate.changed:
            _gate.calls -= 1
            _gate.changed.notify_all()


@contextmanager
def exclusive_call() -> Iterator[None]:
    """A `native_call` for the runtimes that crash or fail when two threads enter at once."""
    with _gate.turn, native_call():
        if is_forked() and (torch := sys.modules.get("torch")):
            torch.set_num_threads(1)
        yield


def is_forked() -> bool:
    """Whether this process is a fork, in which OpenMP hangs if asked for a second thread."""
    return _gate.forked


def thread_count(threads: int | None) -> int:
    """`threads`, checked; or if it is None, one for each core, up to four."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return min(len(affinity(0)) if affinity else os.cpu_count() or 1, _MOST_THREADS)
    if type(threads) is not int or threads < 1:
        raise InvalidInput(f"threads must be a whole number, 1 or more: {threads!r}")
    return threads
