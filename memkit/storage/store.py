"""An open store: the ledger, the vectors and index that follow it, and its life in a process."""

import atexit
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial
from typing import TYPE_CHECKING
from uuid import uuid4
from weakref import WeakValueDictionary

from memkit import checks
from memkit.background import forking, threads, timeout
from memkit.background.backlog import Backlog
from memkit.background.jobs import Jobs
from memkit.embedding import as_embedder
from memkit.embedding.checked import Checked
from memkit.embedding.protocol import Embedder
from memkit.errors import InvalidInput, MemkitError, NotFound, StorageError, WrongEmbedder
from memkit.storage.cache import Cache
from memkit.storage.index import Index, Shelf
from memkit.storage.ledger import Ledger, SpaceState, embedders, passages, spaces
from memkit.storage.ledger.postgres import PostgreSQL
from memkit.storage.ledger.sqlite import FILE_NAME, SQLite
from memkit.storage.settings import Progress, Settings
from memkit.storage.sync import Encoder, Indexer
from memkit.storage.sync.refresher import refresh
from memkit.text.redaction import redacted

if TYPE_CHECKING:
    from memkit.learning.learner import Learner
    from memkit.writing.retention import Retention


_CLOSING_SECONDS = 2.0
_MOST_CONNECTED = 16


@dataclass(frozen=True, slots=True)
class Generation:
    """Everything that belongs to one embedder, so that a reindex swaps it all at once."""

    encoder: Encoder
    indexer: Indexer
    cache: Cache

    def stop(self) -> None:
        """End its background work."""
        self.encoder.stop()
        self.indexer.jobs.stop()


class Lease:
    """Held by every view that a program can reach, and by no background work."""


class Store:
    """What all views of one `Memory` share. `token` tells it from others in the process."""

    learner: "Learner"
    read_ahead: Callable[[SpaceState], None]
    retention: "Retention"

    def __init__(self, settings: Settings, *, create: bool) -> None:
        self.settings, self.policy, self.token = settings, settings.policy, uuid4().hex
        # A chat's whole history is compared with the stored turns again on each of its turns.
        self.redacted = lru_cache(4096)(partial(redacted, settings.redact))
        embedder = as_embedder(settings.embedder)
        self.ledger = Ledger(_open_database(settings, create), self.policy, self.now)
        try:
            identity = _identify(self.ledger, embedder, create)
            self.id = identity.id
            if isinstance(embedder, Checked):
                with self.ledger.connect() as connection:
                    embedder.expect(passages.width(connection, identity.generation))
            self._start(embedder, identity.generation)
        except MemkitError:
            self.ledger.close()
            raise
        step, patience = partial(refresh, self.ledger), self.policy.lock_timeout_seconds
        self.refreshing = Jobs("refreshing", step, linger=0, patience=patience)
        self.backlog = Backlog(patience)
        self._lease: Callable[[], Lease | None] = lambda: None
        # A memory that was dropped in a reference cycle may wait long for the collector.
        for older in list(_open.values())[:-_MOST_CONNECTED][-1:]:
            older.ledger.disconnect()
        _open[self.token] = self
        forking.watch(self)

    def now(self) -> datetime:
        """The time on the store's clock."""
        return checks.moment(self.settings.clock(), "The clock's time")

    def unfinished(self, generation: int) -> list[SpaceState]:
        """The spaces that have passages to embed or to index."""
        with self.ledger.connect() as connection:
            return spaces.unfinished(connection, generation, self.policy.index_threshold)

    def embed_now(self, space: str, progress: Progress | None) -> None:
        """Make a space's missing vectors on this thread, if the embedder can be had."""
        if state := self.state(space):
            self.serving.encoder.try_embed(state.id, _reporting(progress, [state]))

    def flush(self, space: str) -> None:
        """Embed and index all that waits in the store, and check the index of one space."""
        encoder, indexer = self.serving.encoder, self.serving.indexer
        behind = {state.id for state in self.unfinished(encoder.generation)}
        own = self.state(space)
        for one in sorted({*behind, *indexer.jobs.waiting(), *([own.id] if own else [])}):
            if not encoder.try_embed(one):
                encoder.jobs.add(one)
            indexer.index(one)

    def reindex(self, given: object, progress: Progress | None) -> None:
        """Make a new generation of vectors, and serve from it once it is whole."""
        embedder = as_embedder(given)
        embedder.embed_query("A model that cannot be had fails here, before anything changes.")
        with self._reindexing:
            with self.ledger.transaction() as connection:
                number = embedders.begin_move(connection, embedder.name)
            new = self._generation(embedder, number)
            try:
                self._fill(new, progress)
                with self.ledger.transaction() as connection:
                    embedders.finish_move(connection, number, embedder.name)
                self.serving, new = new, self.serving
                self.settings = replace(self.settings, embedder=given)
            finally:
                new.stop()
            self._drop_generations_before(number)

    def close(self, *, unless_used: bool = False) -> None:
        """Let go of the store. What is due to a slow extractor is first learned behind."""
        with self._closing:
            if self.token not in _open or (unless_used and self._lease()):
                return
            self.backlog.stop()
            _finishing.add(_open.pop(self.token))
        if self.learner.finish(_CLOSING_SECONDS) or not self.learner.may_be_slow:
            self.release()
        else:
            timeout.started("closing", self._finish)

    def _finish(self) -> None:
        self.learner.finish(None)
        self.release()

    def release(self) -> None:
        """Stop all background work now, and let go of the database and the index."""
        with self._closing:
            self.learner.jobs.stop()
            self.refreshing.stop()
            self.retention.jobs.stop()
            self.serving.stop()
            self.ledger.close()
            self.index.close()
            _finishing.discard(self)
        threads.dismiss_idle()

    def lease(self) -> "Lease":
        """What the store's users hold. When the last of them is dropped, the store closes."""
        if (lease := self._lease()) is None:
            self._lease = weakref.ref(lease := Lease())
            # On a thread, since the collector may run while this one holds any lock.
            close = partial(self.close, unless_used=True)
            weakref.finalize(lease, timeout.started, "closing", close).atexit = False
        return lease

    def lease_if_open(self) -> "Lease | None":
        """A lease for one who holds none, and so may come just as the store closes."""
        with self._closing:
            return self.lease() if self.token in _open else None

    def check_open(self) -> None:
        """Raise if the store has been closed."""
        if self.token not in _open:
            raise MemkitError("This memory is closed. Open a new Memory to use the store again.")

    def before_fork(self) -> None:
        """Let go of the connections, which a child must not share."""
        self.ledger.disconnect()

    def after_fork(self) -> None:
        """Replace what a forked child cannot inherit: locks and Chroma's client."""
        self._closing = threading.Lock()
        if self.token in _open or self in _finishing:
            self.index.abandon()
            self._start(self.serving.encoder.embedder, self.serving.encoder.generation)

    def _start(self, embedder: Embedder, generation: int) -> None:
        folder, chroma = self.settings.folder, self.settings.chroma
        self.index = Index(
            folder=folder / "chroma" if folder and chroma is None else None,
            chroma=chroma,
            store_id=self.id,
            policy=self.policy,
        )
        self._reindexing, self._closing = threading.Lock(), threading.Lock()
        self.serving = self._generation(embedder, generation)

    def _generation(self, embedder: Embedder, number: int) -> Generation:
        indexer = Indexer(self.ledger, self.index, number, self.policy)

        def on_embedded(state: SpaceState) -> None:
            indexer.consider(state)
            if self.serving.indexer is indexer:
                self.read_ahead(state)

        encoder = Encoder(self.ledger, embedder, number, self.policy, on_embedded)
        return Generation(encoder, indexer, Cache(self.policy.cache_megabytes << 20))

    def _fill(self, new: Generation, progress: Progress | None) -> None:
        # The second pass takes what was written during the first. What is written after that is
        # embedded as any new passage is.
        for told in (progress, None):
            behind = self.unfinished(new.encoder.generation)
            advance = _reporting(told, behind)
            for state in behind:
                new.encoder.embed(state.id, advance)
                new.indexer.index(state.id)

    def state(self, space: str) -> SpaceState | None:
        """How far a space's log has been followed. None if it was never written to."""
        with self.ledger.connect() as connection:
            return spaces.state(connection, space, self.serving.encoder.generation)

    def _drop_generations_before(self, number: int) -> None:
        with self.ledger.connect() as connection:
            older = embedders.generations_before(connection, number)
        for generation in older:
            with self.ledger.connect() as connection:
                filled = spaces.embedded(connection, generation)
            for state in filled:
                with self.ledger.writing(state.id) as tx:
                    passages.drop_generation(tx, generation)
                if state.head >= self.policy.index_threshold:
                    self.index.drop(Shelf(state.id, generation))


_open: WeakValueDictionary[str, Store] = WeakValueDictionary()
_finishing: weakref.WeakSet[Store] = weakref.WeakSet()


def open_already(token: str, settings: Settings) -> tuple[Store, Lease] | None:
    """The open store that has `token`, else any that can stand for it, and what keeps it open."""
    same = [store for store in list(_open.values()) if store.settings.serve(settings)]
    leased = ((store, store.lease_if_open()) for store in filter(None, [_open.get(token), *same]))
    return next(((store, lease) for store, lease in leased if lease), None)


@atexit.register
def _close_all() -> None:
    # A thread that is still inside the model or Chroma when Python shuts down aborts the process.
    for store in [*_open.values(), *_finishing]:
        store.backlog.stop()
        store.release()


def _reporting(progress: Progress | None, spaces: list[SpaceState]) -> Callable[[int, int], None]:
    """Turns "this space is embedded up to here" into progress over all of `spaces`."""
    pending = {state.id: state for state in spaces}
    done, total = 0, sum(state.head - state.embedded for state in spaces)

    def advance(space_id: int, mark: int) -> None:
        nonlocal done
        state = pending[space_id]
        pending[space_id] = replace(state, embedded=min(mark, state.head))
        done += pending[space_id].embedded - state.embedded
        if progress and total:
            progress(done, total)

    return advance


def _open_database(settings: Settings, create: bool) -> PostgreSQL | SQLite:
    if settings.database is not None:
        return PostgreSQL(settings.database, settings.policy)
    folder = settings.folder
    assert folder is not None
    try:
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        elif not (folder / FILE_NAME).exists():
            raise NotFound(f"There is no store at {folder}. Check the path.")
    except (FileExistsError, NotADirectoryError):
        raise InvalidInput(f"{folder} is a file, or lies in one. A store is a folder.") from None
    except OSError as error:
        raise StorageError(
            f"Cannot open the folder {folder}: {error.strerror}. Choose a writable path."
        ) from None
    return SQLite(folder, settings.policy)


def _identify(ledger: Ledger, embedder: Embedder, create: bool) -> embedders.Identity:
    if not create and not ledger.is_set_up():
        raise NotFound(f"There is no store at {ledger.location}. Check the path or URL.")
    ledger.migrate()
    with ledger.connect() as connection:
        identity = embedders.identity(connection)
    if identity is None:
        with ledger.exclusively() as connection:
            identity = embedders.establish(connection, embedder.name)
    if identity.embedder not in (embedder.name, *getattr(embedder, "former_names", ())):
        raise WrongEmbedder(identity.embedder, embedder.name)
    return identity
