"""The process that runs the embedded Chroma. It ends when the one that started it does."""

import os
import signal
import sys
from multiprocessing import connection
from pathlib import Path

from filelock import FileLock, Timeout

from memkit.storage.index.backend import Gone, NotOurs, Unavailable
from memkit.storage.index.line import Line

_REST_SECONDS = 0.5
_Pipe = getattr(connection, "PipeConnection", connection.Connection)  # Windows has its own.


def main(path: str, lock: str, handle: str, parent: str, *limits: str) -> None:
    """Answer each `(method of Collections, *arguments)` with a value or an error."""
    # A service manager signals every process at once. This one has a batch to finish, and a
    # folder to seal, when its parent has gone.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    pipe = Line(_Pipe(int(handle)))
    try:
        with FileLock(lock, blocking=False):
            _serve(pipe, Path(path), int(parent), *map(int, limits))
    except Timeout:
        pipe.send(NotOurs("another process has it"))
    except BaseException as error:  # noqa: BLE001 - a panic in Rust is not an Exception
        pipe.send(Unavailable(f"{type(error).__name__}: {error}"))
    os._exit(0)  # Unloading chromadb would only keep the parent waiting.


def _serve(pipe: Line, path: Path, parent: int, *limits: int) -> None:
    if sys.platform != "win32":
        import resource

        # Chroma sizes its cache by this limit, and a collection that it evicts may lose vectors.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 10_240), most))
    # chromadb takes settings from a `.env` file here, which would be the application's.
    os.chdir(Path(__file__).parent)
    from memkit.storage.index.folder import Folder

    folder = Folder(path, *limits)
    try:
        while True:
            while not pipe.wait(_REST_SECONDS):
                folder.rest()
                # A process forked from the parent may still hold the pipe open.
                if os.getppid() != parent:
                    return
            request = pipe.receive()
            try:
                reply = folder.run(*request)
            except Gone as gone:
                reply = gone
            except BaseException:
                folder.unseal()  # So the next worker starts afresh.
                raise
            pipe.send(reply)
    except (EOFError, ConnectionError):
        folder.rest()
