"""Keeps `fork` out of native code.

A child inherits every lock that the parent's other threads held, but not the threads that would
release them. So a fork first waits for the model calls in flight, and holds new ones back.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A model that is stuck must not take the application's forks with it.
_LONGEST_WAIT_SECONDS = 30.0


class _Gate:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._calls = 0
        self._forks = 0

    @contextmanager
    def call(self) -> Iterator[None]:
        changed = self._changed
        with changed:
            changed.wait_for(lambda: not self._forks)
            self._calls += 1
        try:
            yield
        finally:
            with changed:
                self._calls -= 1
                changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: not self._calls, _LONGEST_WAIT_SECONDS)

    def open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


_gate = _Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_gate.reset)

native_call = _gate.call
"""A `with` block that no fork interrupts. Blocks must not nest."""
