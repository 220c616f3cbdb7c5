"""What the index asks of Chroma, through its public client, wherever Chroma runs."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Concatenate, NamedTuple, ParamSpec, Protocol, TypeVar

from numpy import float32, frombuffer
from numpy.typing import NDArray

P = ParamSpec("P")
T = TypeVar("T")

_MARK = "memkit_mark"
# Chroma replays whatever is unsynced at every load, so it is told to sync far sooner than usual.
_HNSW = {"space": "cosine", "sync_threshold": 32}
_LOGIN = re.compile(r"//\S*@")


class Collection(NamedTuple):
    """A collection as last seen. One that is dropped and made again has another `id`."""

    name: str
    id: str
    mark: int


class Unavailable(Exception):
    """Chroma cannot be used now. The message holds no secret."""


class Refused(Unavailable):
    """Chroma answers, but will not do this: a quota is spent, say, or a key may only read."""


class NotOurs(Unavailable):
    """Chroma is well, but is another process's to use."""


class Gone(Exception):
    """The collection no longer exists."""


class Damaged(Exception):
    """Chroma answers, but cannot read or write this collection."""


class Collections:
    """The operations on one chromadb client."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._handles: dict[str, Any] = {}

    def find(self, name: str) -> Collection | None:
        with suppress(Gone), translated():
            return self._keep(self.client.get_collection(name, embedding_function=None))
        return None

    def create(self, name: str) -> Collection:
        """The collection of that name, made if there is none."""
        with translated(missing=Refused):
            options = {"configuration": {"hnsw": dict(_HNSW)}, "embedding_function": None}
            return self._keep(self.client.get_or_create_collection(name, **options))

    def query(self, name: str, id: str, vector: bytes, n: int) -> tuple[bytes, bytes]:
        """The ids of the nearest vectors, and their cosine distances.

        It takes and gives plain values, which pickle quickest.
        """
        with translated():
            asked = [frombuffer(vector, float32)]
            handle = self._handles.get(id) or self._handle(Collection(name, id, 0))
            answer = handle.query(asked, n_results=n, include=["distances"])
            (ids,), (far,) = answer["ids"], answer["distances"]
            return struct.pack(f"{len(ids)}q", *map(int, ids)), struct.pack(f"{len(far)}f", *far)

    def count(self, collection: Collection) -> int:
        with translated():
            return int(self._handle(collection).count())

    def upsert(self, collection: Collection, ids: list[str], vectors: NDArray[float32]) -> None:
        with translated():
            self._handle(collection).upsert(ids, vectors)

    def delete(self, collection: Collection, ids: list[str]) -> None:
        with translated():
            self._handle(collection).delete(ids)

    def set_mark(self, collection: Collection, mark: int) -> None:
        with translated():
            self._handle(collection).modify(metadata={_MARK: mark})

    def drop(self, name: str) -> None:
        """Remove the collection, if there is one."""
        with suppress(Gone), translated():
            self.client.delete_collection(name)

    def check(self) -> None:
        """Raise unless the client's database is there. A look-up would only find nothing."""
        with translated(missing=Refused):
            self.client.set_database(self.client.database)

    def _keep(self, handle: Any) -> Collection:
        if len(self._handles) >= 4096:
            self._handles.clear()
        self._handles[str(handle.id)] = handle
        return Collection(handle.name, str(handle.id), (handle.metadata or {}).get(_MARK, 0))

    def _handle(self, collection: Collection) -> Any:
        if collection.id not in self._handles:
            self.find(collection.name)
        if handle := self._handles.get(collection.id):
            return handle
        raise Gone


class Backend(Protocol):
    """A place where the operations run. Calls are thread-safe, and end in time."""

    place: str
    """Where Chroma is, fit for a log."""
    batch: int
    """How many vectors to send at once. A query may have to wait for one such batch."""

    def call(
        self,
        seconds: float,
        operation: Callable[Concatenate[Collections, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T: ...

    def close(self) -> None: ...

    def abandon(self) -> None:
        """In a forked child: let go of what belongs to the parent, without disturbing it."""


@contextmanager
def translated(missing: type[Exception] = Gone) -> Iterator[None]:
    """The boundary where chromadb's errors become the ones above."""
    try:
        yield
    except (Unavailable, Gone, Damaged, KeyboardInterrupt):
        raise
    except BaseException as error:  # noqa: BLE001 - a panic in Rust is not an Exception
        name = type(error).__name__
        kinds = {"NotFoundError": missing, "InternalError": Damaged, "PanicException": Damaged}
        is_verdict = type(error).__module__ == "chromadb.errors" and name != "RateLimitError"
        kind = kinds.get(name, Refused if is_verdict else Unavailable)
        raise kind(f"{name}: {_LOGIN.sub('//', str(error))[:300]}") from None
