"""The one way to give up waiting for a call that cannot be interrupted.

Each call has a daemon thread to itself, which then waits a while for another. A pool's threads
would be joined at exit, so that a hung call kept the process alive, and it would run out of them.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from memkit.errors import MemkitError

T = TypeVar("T")

# While something hangs, every call leaves a thread behind. Past this many, stop adding to them.
_MOST_OVERDUE = 32
IDLE_SECONDS = 60.0
"""How long a thread that callers wait for stays, since starting one takes as long as a commit."""


class Overdue(MemkitError):
    """A call did not end in time."""


class _Helper(threading.Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.calls: SimpleQueue[tuple[Context, Callable[[], Any], Future[Any]] | None]
        self.calls = SimpleQueue()

    def run(self) -> None:
        while self._serve():
            pass

    def _serve(self) -> bool:
        """Carry out one call, and keep nothing of it. False when the thread is to end."""
        try:
            call = self.calls.get(timeout=IDLE_SECONDS)
        except Empty:
            with suppress(ValueError):  # A caller has just taken it.
                _idle.remove(self)
                return False
            return True
        if call:
            self._carry_out(*call)
        return call is not None

    def _carry_out(self, caller: Context, act: Callable[[], T], outcome: Future[T]) -> None:
        settle: Callable[[], None] | None = None
        try:
            if outcome.set_running_or_notify_cancel():
                settle = partial(outcome.set_result, caller.run(act))
        except Exception as error:  # noqa: BLE001 - raised again by whoever waits
            settle = partial(outcome.set_exception, error)
        except BaseException as error:  # noqa: BLE001 - a cancellation would end the waiter too
            ended = RuntimeError(f"it ended with {type(error).__name__}")
            settle = partial(outcome.set_exception, ended)
        self.name = "memkit idle"
        _idle.append(self)  # first, so that the waiter's next call finds it
        if settle:
            settle()


_idle: list[_Helper] = []
_overdue: dict[Future[Any], str] = {}

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_overdue.clear)


def started(what: str, act: Callable[[], T]) -> Future[T]:
    """The outcome of `act`, which runs on another thread."""
    try:
        helper = _idle.pop()
    except IndexError:
        (helper := _Helper()).start()
    outcome: Future[T] = Future()
    helper.name = f"memkit: {what}"
    helper.calls.put((copy_context(), act, outcome))  # so that its spans join the caller's trace
    return outcome


def dismiss_idle() -> None:
    """End the threads that wait for a call."""
    with suppress(IndexError):
        while helper := _idle.pop():
            helper.calls.put(None)


def within(seconds: float, what: str, act: Callable[[], T]) -> T:
    """The result of `act`, or `Overdue` after `seconds`. A late call is not stopped."""
    if (overdue := [*_overdue.values()].count(what)) >= _MOST_OVERDUE:
        raise Overdue(f"{overdue} earlier calls have not ended")
    outcome = started(what, act)
    try:
        return result(outcome, seconds)
    finally:
        if not outcome.done():
            _overdue[outcome] = what
            outcome.add_done_callback(lambda done: _overdue.pop(done, None))


def result(outcome: Future[T], seconds: float) -> T:
    """The result of work that is under way, or `Overdue` after `seconds`."""
    try:
        outcome.exception(seconds)
    except TimeoutError:
        raise Overdue(f"it took more than {seconds:g} s") from None
    return outcome.result()
