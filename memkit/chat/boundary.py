"""The one place where a failing or slow memory is kept from breaking a chat.

Each call gets a daemon thread of its own. A pool's threads would be joined at exit, so that a
hung call kept the process alive, and would be missing in a forked child.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from memkit.errors import MemkitError, MissingSpace

T = TypeVar("T")

logger = logging.getLogger("memkit")

# While the memory hangs, every turn leaves a thread behind. Past this many, stop adding to them.
_MOST_OVERDUE = 32


class _Call(threading.Thread, Generic[T]):
    def __init__(self, what: str, act: Callable[[], T]) -> None:
        super().__init__(name=f"memkit: {what}", daemon=True)
        self.outcome: Future[T] = Future()
        self.overdue = False
        self._act = act

    def run(self) -> None:
        if not self.outcome.set_running_or_notify_cancel():
            return
        try:
            self.outcome.set_result(self._act())
        except BaseException as error:  # noqa: BLE001 - raised again by whoever waits
            self.outcome.set_exception(error)


def attempt(what: str, act: Callable[[], T], *, seconds: float, strict: bool) -> T | None:
    """The result of `act`, or None and a warning if it fails or takes more than `seconds`.

    A late call is not stopped, so a slow write still lands. `strict` raises instead of warning;
    a missing space always raises.
    """
    try:
        return _within(seconds, _Call(what, act))
    except Exception as error:
        if strict or isinstance(error, MissingSpace):
            raise
        foreseen = isinstance(error, MemkitError)
        logger.warning("Could not %s; the chat goes on: %s", what, error, exc_info=not foreseen)
        return None


async def off_loop(act: Callable[[], T]) -> T:
    """Run `act` without blocking the event loop, or filling the application's executor."""
    call = _Call("serve an async chat", act)
    call.start()
    return await asyncio.wrap_future(call.outcome)


def _within(seconds: float, call: _Call[T]) -> T:
    overdue = sum(
        isinstance(thread, _Call) and thread.overdue and thread.name == call.name
        for thread in threading.enumerate()
    )
    if overdue >= _MOST_OVERDUE:
        raise MemkitError(f"The memory has not answered {overdue} earlier calls. Check its store.")
    call.start()
    if not wait([call.outcome], seconds).done:
        call.overdue = True
        raise MemkitError(
            f"The memory took more than {seconds:g} s (Policy.block_timeout_seconds sets the wait)."
        )
    return call.outcome.result()
