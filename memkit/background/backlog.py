"""Writes that wait for a slow or failing store, so that their callers need not."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial

from memkit.background import forking, timeout
from memkit.background.jobs import Jobs, Retry
from memkit.errors import MemkitError, StorageError

logger = logging.getLogger("memkit")

MOST_WAITING = 1000
"""In one space, so that its trouble does not fill the queue of the others."""
_RETRY_SECONDS = 900.0
_THREADS = 16


@dataclass(frozen=True, slots=True, eq=False)
class _Write:
    act: Callable[[], None]
    messages: int
    since: float = field(default_factory=time.monotonic)
    outcome: Future[None] = field(default_factory=Future)


class Backlog:
    """Carries out each space's writes in order. `lost` counts the messages that it gave up."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._jobs = Jobs("writing", self._step, linger=0, patience=0, threads=_THREADS)
        self.after_fork()
        forking.watch(self)

    @property
    def waiting(self) -> int:
        """How many messages are not written yet."""
        with self._changed:
            return sum(write.messages for queue in self._queues.values() for write in queue)

    def write(
        self, space: str, act: Callable[[], None], messages: int, seconds: float | None
    ) -> None:
        """Have `act` store some `messages`, and wait for that for `seconds` at most, if any.

        After `Overdue` or a `StorageError` the write is still queued, and is tried again.
        """
        write = _Write(partial(copy_context().run, act), messages)
        with self._changed:
            if self._jobs.stopped or len(self._queues.get(space, ())) >= MOST_WAITING:
                self.lost += messages
                raise MemkitError("The store is closed, or too many writes wait for it.")
            queue = self._queues.setdefault(space, deque())
            queue.append(write)
            behind = write.since - queue[0].since
        self._jobs.add(space)
        if seconds is not None:
            timeout.result(write.outcome, 0 if behind > seconds else seconds)

    def flush(self, only: str | None = None) -> None:
        """Wait until all that waits now, or one space's, is written or has failed once more."""
        with self._changed:
            last = {space: q[-1] for space, q in self._queues.items() if only in (None, space)}
            self._failing -= last.keys()
            for space in last:
                self._jobs.add(space)

            def is_over(space: str) -> bool:
                return space in self._failing or last[space] not in self._queues.get(space, ())

            self._changed.wait_for(lambda: all(map(is_over, last)), self._patience)

    def stop(self) -> None:
        """Flush, and give up what is left."""
        self.flush()
        self._jobs.stop()
        if left := self.waiting:
            logger.warning("%d messages were lost: the store closed before it took them.", left)

    def before_fork(self) -> None:
        """Nothing: the parent goes on with its own writes."""

    def after_fork(self) -> None:
        """Start with no writes."""
        self._changed = threading.Condition()
        self._queues: dict[str, deque[_Write]] = {}
        self._failing: set[str] = set()
        self.lost = 0

    def _step(self, space: str) -> float | None:
        with self._changed:
            if space not in self._queues:
                return None
            write = self._queues[space][0]
        failure = None
        try:
            write.act()
        except Exception as error:  # noqa: BLE001 - raised again by whoever waits
            failure = error
        with self._changed:
            self._changed.notify_all()
            queue = self._queues[space]
            if isinstance(failure, StorageError) and _age(write) < _RETRY_SECONDS:
                self._failing.add(space)
                for waiting in queue:
                    _settle(waiting, failure)
                raise Retry
            self._failing.discard(space)
            self.lost += write.messages if failure else 0
            _settle(queue.popleft(), failure)
            if not queue:
                del self._queues[space]
            return 0 if queue else None


def _age(write: _Write) -> float:
    return time.monotonic() - write.since


def _settle(write: _Write, failure: Exception | None) -> None:
    if write.outcome.done():
        return
    if failure:
        write.outcome.set_exception(failure)
    else:
        write.outcome.set_result(None)
