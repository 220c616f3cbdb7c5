"""Daemon threads that are used again, since starting one takes as long as a commit.

A pool's threads would be joined at exit, so that a hung call kept the process alive.
"""

import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress

_IDLE_SECONDS = 60.0


class _Helper(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        # Looked up only now, since gevent may replace the class after memkit is imported.
        self.tasks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()

    def run(self) -> None:
        while self._serve():
            pass

    def _serve(self) -> bool:
        """Carry out one task, and keep nothing of it. False when the thread is to end."""
        try:
            task = self.tasks.get(timeout=_IDLE_SECONDS)
        except queue.Empty:
            with suppress(ValueError):  # A caller has just taken it.
                _idle.remove(self)
                return False
            return True
        if task is None:
            return False
        task()
        self.name = "memkit idle"
        _idle.append(self)
        return True


_idle: list[_Helper] = []

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def run(name: str, task: Callable[[], object]) -> None:
    """Have `task` run on a thread of its own, which goes by `name` meanwhile."""
    try:
        helper = _idle.pop()
    except IndexError:
        (helper := _Helper()).start()
    helper.name = name
    helper.tasks.put(task)


def dismiss_idle() -> None:
    """End the threads that wait for a task."""
    with suppress(IndexError):
        while helper := _idle.pop():
            helper.tasks.put(None)
