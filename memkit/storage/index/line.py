"""The pipe between a process and its worker."""

import pickle
import select
import sys
from multiprocessing.connection import Connection
from typing import Any


class Line:
    """One end. `Connection` would set up a pickler and a selector anew for every message."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self.close = pipe, pipe.close
        if sys.platform != "win32":
            self._poll = select.poll()
            self._poll.register(pipe.fileno(), select.POLLIN)

    def send(self, message: object) -> None:
        """Send anything that pickles."""
        self._pipe.send_bytes(pickle.dumps(message))

    def wait(self, seconds: float) -> bool:
        """Whether a message, or the end of the line, comes within `seconds`."""
        if sys.platform == "win32":
            return self._pipe.poll(seconds)
        return bool(self._poll.poll(min(1000 * seconds, 2**31 - 1)))

    def receive(self) -> Any:
        """The next message."""
        return pickle.loads(self._pipe.recv_bytes())
