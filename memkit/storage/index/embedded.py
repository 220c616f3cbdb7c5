"""The embedded Chroma, kept in a worker process.

In the application's own process, Chroma would hold the interpreter's lock through every batch of
adds, hang in any forked child, and take the application with it when a damaged file crashes it.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from memkit.policy import Policy
from memkit.storage.index.backend import Collections, Gone, NotOurs, Unavailable
from memkit.storage.index.line import Line

_BOOT = "import sys; from memkit.storage.index.worker import main; main(*sys.argv[1:])"


class EmbeddedChroma:
    """Starts the worker on first need, and again after it fails. The worker holds the lock."""

    batch = 128

    def __init__(self, folder: Path | None, policy: Policy) -> None:
        self.place = f"Chroma in {folder}" if folder else "Chroma"
        self._folder = folder.absolute() if folder else None
        self._policy = policy
        self._worker: _Worker | None = None
        self._closed = False
        self._queue = threading.Lock()
        self._turn = threading.Lock()

    def call(self, seconds: float, operation: Callable[..., Any], *args: Any, **_: Any) -> Any:
        if operation is Collections.drop and not (self._folder and self._folder.exists()):
            return None
        deadline = time.monotonic() + seconds
        self._take_turn(deadline)
        try:
            reply = self._exchange((operation.__name__, *args), deadline)
        finally:
            self._turn.release()
        if isinstance(reply, Gone):
            raise reply
        return reply

    def close(self) -> None:
        self._closed = True
        patience = self._policy.network_timeout_seconds
        if not self._turn.acquire(timeout=patience):
            if worker := self._worker:
                worker.kill()
            self._turn.acquire()
        try:
            self._dismiss(patience)
        finally:
            self._turn.release()

    def abandon(self) -> None:
        if self._worker is not None:
            self._worker.disown()
            self._worker = None

    def _take_turn(self, deadline: float) -> None:
        # A lock alone would let a long run of adds take it again and again ahead of a query.
        if self._queue.acquire(timeout=max(deadline - time.monotonic(), 0)):
            try:
                if self._turn.acquire(timeout=max(deadline - time.monotonic(), 0)):
                    return
            finally:
                self._queue.release()
        raise Unavailable("it is busy")

    def _exchange(self, request: object, deadline: float) -> Any:
        if self._closed:
            raise NotOurs("it is closed")
        try:
            worker = self._worker = self._worker or self._start()
            reply = worker.ask(request, deadline)
        except TimeoutError:
            # It may only be loading a large collection, so it is given much longer than a caller.
            if worker.silence > self._policy.lock_timeout_seconds:
                self._dismiss(0)
            raise Unavailable("it did not answer in time") from None
        except (EOFError, ConnectionError):
            reply = Unavailable("its worker process ended")
        except OSError as error:
            reply = Unavailable(str(error))
        except KeyboardInterrupt:
            self._dismiss(self._policy.network_timeout_seconds)  # Half a message may be unread.
            raise
        if isinstance(reply, Unavailable):
            self._dismiss(self._policy.network_timeout_seconds)
            raise reply
        return reply

    def _start(self) -> "_Worker":
        from filelock import FileLock, Timeout  # Small spaces never pay for this import.

        if self._folder is None:
            raise NotOurs("no server was named")
        # The lock lies beside the folder, so that it outlives the folder's deletion.
        lock = self._folder.with_name(f"{self._folder.name}.lock")
        try:
            with FileLock(lock, blocking=False):
                pass
        except Timeout:
            raise NotOurs("another process has it") from None
        limits = self._policy.index_open_collections, self._policy.index_open_vectors
        return _Worker(self._folder, lock, limits)

    def _dismiss(self, patience: float) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.stop(patience)


class _Worker:
    """A running worker, used by one thread at a time.

    It is no `multiprocessing.Process`, which runs the application's script a second time, and
    which a daemonic process, such as a pool's worker, may not start.
    """

    def __init__(self, folder: Path, lock: Path, limits: tuple[int, int]) -> None:
        self._asked_at: float | None = None
        ours, theirs = Pipe()
        self._pipe = Line(ours)
        with theirs:
            arguments = folder, lock, theirs.fileno(), os.getpid(), *limits
            handing: dict[str, Any]
            if sys.platform == "win32":
                os.set_handle_inheritable(theirs.fileno(), True)
                handing = {"close_fds": False}
            else:
                handing = {"pass_fds": [theirs.fileno()]}
                for end in (ours, theirs):  # gevent makes every socket non-blocking.
                    os.set_blocking(end.fileno(), True)
            self._process = subprocess.Popen(
                [_interpreter(), "-P", "-c", _BOOT, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=_environment(),
                start_new_session=True,  # Ctrl-C is for the application.
                **handing,
            )

    @property
    def silence(self) -> float:
        """For how many seconds it has owed a reply."""
        return 0 if self._asked_at is None else time.monotonic() - self._asked_at

    def ask(self, request: object, deadline: float) -> object:
        if self._asked_at is not None:
            late = self._reply(deadline)
            if isinstance(late, Unavailable):
                return late
        self._asked_at = time.monotonic()
        self._pipe.send(request)
        return self._reply(deadline)

    def stop(self, patience: float) -> None:
        self._pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def disown(self) -> None:
        self._pipe.close()
        self._process.returncode = 0  # It is the parent's child, not one to wait for here.

    def _reply(self, deadline: float) -> object:
        if not self._pipe.wait(max(deadline - time.monotonic(), 0)):
            raise TimeoutError
        reply = self._pipe.receive()
        self._asked_at = None
        return reply


def _environment() -> dict[str, str]:
    """The application's, less what it tells a Chroma of its own."""
    return {
        **{name: value for name, value in os.environ.items() if "CHROMA_" not in name.upper()},
        "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path),
        "OPENBLAS_NUM_THREADS": "1",
        # Left to tune this itself, glibc keeps the memory of closed collections.
        "MALLOC_MMAP_THRESHOLD_": str(128 << 10),
    }


def _interpreter() -> str:
    """Python's own program. Under uWSGI or in a frozen application, `sys.executable` is not."""
    for path in (Path(sys.executable or ""), Path(sys.exec_prefix, "bin", "python3")):
        if path.name.lower().startswith("python") and path.exists():
            return str(path)
    raise FileNotFoundError("there is no Python interpreter to run it in")
