import asyncio
import subprocess
import sys
import threading

import pytest

from memkit import MemkitError
from memkit.chat.boundary import attempt, off_loop
from memkit.errors import MissingSpace


def raising(error):
    def act():
        raise error

    return act


@pytest.fixture
def hang():
    release = threading.Event()
    yield release.wait
    release.set()


def test_any_failure_becomes_a_warning_that_names_it(caplog):
    assert attempt("recall", raising(KeyError("odd")), seconds=5, strict=False) is None
    assert "Could not recall; the chat goes on: 'odd'" in caplog.text


def test_a_missing_space_is_never_a_warning():
    with pytest.raises(MissingSpace):
        attempt("recall", raising(MissingSpace()), seconds=5, strict=False)


def test_when_strict_a_late_call_raises_and_names_the_setting(hang):
    with pytest.raises(MemkitError, match="block_timeout_seconds"):
        attempt("wait once", hang, seconds=0, strict=True)


def test_a_late_write_still_lands():
    release, landed = threading.Event(), threading.Event()
    attempt("write late", lambda: release.wait() and landed.set(), seconds=0, strict=False)
    release.set()
    assert landed.wait(30)


def test_a_hanging_memory_leaves_a_bounded_number_of_threads_and_other_calls_go_on(hang):
    for _ in range(100):
        attempt("hang", hang, seconds=0, strict=False)
    assert sum(thread.name == "memkit: hang" for thread in threading.enumerate()) == 32
    assert attempt("record", lambda: 7, seconds=30, strict=True) == 7


async def test_a_cancelled_task_does_not_wait_for_its_call(hang):
    task = asyncio.create_task(off_loop(hang))
    await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def test_hung_calls_hold_up_neither_a_forked_child_nor_the_exit():
    script = """
import os, threading
from memkit.chat.boundary import attempt
for _ in range(40):
    attempt("recall", threading.Event().wait, seconds=0, strict=False)
if os.fork() == 0:
    os._exit(attempt("recall", lambda: 7, seconds=30, strict=True))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout.strip()) == (0, b"7")
