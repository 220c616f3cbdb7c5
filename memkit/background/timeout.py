"""The one way to give up waiting for a call that cannot be interrupted."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from memkit.background import threads
from memkit.errors import MemkitError

T = TypeVar("T")

# While something hangs, every call leaves a thread behind. Past this many, stop adding to them.
_MOST_OVERDUE = 32


class Overdue(MemkitError):
    """A call did not end in time."""


_overdue: dict[Future[Any], str] = {}

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_overdue.clear)


def started(what: str, act: Callable[[], T]) -> Future[T]:
    """The outcome of `act`, which runs on another thread."""
    outcome: Future[T] = Future()
    # In the caller's context, so that its spans join the caller's trace.
    threads.run(f"memkit: {what}", partial(copy_context().run, _carry_out, act, outcome))
    return outcome


def _carry_out(act: Callable[[], T], outcome: Future[T]) -> None:
    if not outcome.set_running_or_notify_cancel():
        return
    try:
        outcome.set_result(act())
    except Exception as error:  # noqa: BLE001 - raised again by whoever waits
        outcome.set_exception(error)
    except BaseException as error:  # noqa: BLE001 - a cancellation would end the waiter too
        outcome.set_exception(RuntimeError(f"it ended with {type(error).__name__}"))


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
