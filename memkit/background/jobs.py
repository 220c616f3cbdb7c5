"""Work that is done behind the caller's back, on threads that leave when there is none."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import Generic, TypeVar

from memkit.background import forking, threads
from memkit.background.retrying import wait_after

logger = logging.getLogger("memkit")

K = TypeVar("K", bound=Hashable)


class Retry(Exception):
    """Raised by a step that has failed, and has logged why."""


class Jobs(Generic[K]):
    """Calls `step` for each key that is added, such as a space, never twice at once for one key.

    A step returns the seconds until it wants its next call, or None. One that raises is tried
    again. `linger` is a pause after `add`, in which more work can gather into one batch, and
    `patience` is how long `stop` waits for a step that is under way.
    """

    def __init__(
        self,
        name: str,
        step: Callable[[K], float | None],
        *,
        linger: float,
        patience: float,
        threads: int = 1,
    ) -> None:
        self._name, self._step = f"memkit {name}", step
        self._linger, self._patience, self._most_threads = linger, patience, threads
        self.stopped = False
        """Whether a long step should return early."""
        self.after_fork()
        forking.watch(self)

    def add(self, key: K) -> None:
        """Have `step` called for `key` soon."""
        with self._changed:
            self._schedule(key, self._linger)

    def waiting(self) -> list[K]:
        """The keys that are still to be handled, or are being handled."""
        with self._changed:
            return [*self._due, *self._running]

    def finish(self, seconds: float | None) -> bool:
        """Bring every key's next step forward, and wait for the work to run out. False if not."""
        with self._changed:
            self._due.update(dict.fromkeys(self._due, 0.0))
            self._changed.notify_all()
            return self._changed.wait_for(lambda: not self._workers, seconds)

    def stop(self) -> None:
        """End the threads. What is left undone waits in the ledger."""
        with self._changed:
            self.stopped = True
            self._changed.notify_all()
            own = threading.get_ident() in self._running.values()
            self._changed.wait_for(lambda: self._workers <= own, self._patience)

    def before_fork(self) -> None:
        """Nothing: the parent goes on with its own work."""

    def after_fork(self) -> None:
        """Start with no work and no threads."""
        self._changed = threading.Condition()
        self._due: dict[K, float] = {}
        self._running: dict[K, int] = {}
        self._failures: Counter[K] = Counter()
        self._workers = 0

    def _schedule(self, key: K, seconds: float) -> None:
        due = time.monotonic() + seconds
        if self.stopped or self._due.get(key, due) < due:
            return
        self._due[key] = due
        self._changed.notify_all()
        if self._workers < min(self._most_threads, len(self._running | self._due)):
            with suppress(RuntimeError):  # the interpreter is exiting
                threads.run(self._name, partial(Context().run, self._run))
                self._workers += 1

    def _run(self) -> None:
        while taken := self._take():
            (key,) = taken
            try:
                pause = self._step(key)
                del self._failures[key]
            except Exception as error:  # noqa: BLE001 - nobody is there to raise it to
                if not (self._failures or self.stopped or isinstance(error, Retry)):
                    logger.warning("%s failed and will be tried again: %s", self._name, error)
                self._failures[key] += 1
                pause = wait_after(self._failures[key])
            with self._changed:
                del self._running[key]
                if pause is not None:
                    self._schedule(key, pause)

    def _take(self) -> tuple[K] | None:
        """Wait for the key that is due first. With none left, the thread is to leave."""
        with self._changed:
            while not self.stopped and (free := self._due.keys() - self._running):
                key = min(free, key=self._due.__getitem__)
                if (wait := self._due[key] - time.monotonic()) <= 0:
                    del self._due[key]
                    self._running[key] = threading.get_ident()
                    return (key,)
                self._changed.wait(min(wait, threading.TIMEOUT_MAX))
            self._workers -= 1
            self._changed.notify_all()
            return None
