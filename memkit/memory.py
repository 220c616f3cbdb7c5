"""`Memory`: the public front. The rules live in the modules under it."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial, wraps
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, cast
from uuid import UUID

from memkit import checks, weights
from memkit import work as working
from memkit.blocks import context, replay
from memkit.entries import (
    Concept,
    Document,
    Entry,
    EntryType,
    Image,
    Kind,
    Quote,
    Role,
    Session,
    Topic,
    Turn,
    Version,
)
from memkit.errors import InvalidInput
from memkit.learning import relearning
from memkit.learning.learner import FailedExchange, Learner, as_extractor
from memkit.learning.lessons import Extractor
from memkit.policy import Policy
from memkit.recall.ranking import phrases
from memkit.recall.recaps import with_recap
from memkit.recall.request import Request
from memkit.recall.search import search
from memkit.recall.vectors import Vectors
from memkit.results import About, Context, Hits, Shown
from memkit.storage import status
from memkit.storage.filter import Filter
from memkit.storage.ledger import Tx, exchanges, sessions, spaces, topics, works
from memkit.storage.ledger import concepts as concept_rows
from memkit.storage.ledger import documents as document_rows
from memkit.storage.ledger.entries import page
from memkit.storage.settings import Clock, Progress, Reference, Settings, left_behind
from memkit.storage.store import Store, open_already
from memkit.storage.view import DEFAULT_SPACE, View
from memkit.text.redaction import Redact
from memkit.work import Work
from memkit.writing import concepts, documents, forgetting, quotes, replacing, storing, turns
from memkit.writing.retention import Retention

if TYPE_CHECKING:  # Few programs read or write files, so the others do not wait for that code.
    from memkit.transfer import importing

Name: TypeAlias = str | int | UUID
Within = TypeVar("Within", bound=Callable[..., Any])
Metadata: TypeAlias = Mapping[str, Any]
Id: TypeAlias = int | str
"""An entry's id, or a document's name."""


def _warning_of_no_space(within: Within) -> Within:
    """Only a wrapper can tell `space=None`, which a missing user id gives, from no argument."""

    @wraps(within)
    def checked(memory: "Memory", *given: Any, **named: Any) -> Any:
        if memory.space is None and (given[0] if given else named.get("space", "")) is None:
            warnings.warn(
                'within(space=None) shares the space "default" with every caller that has no id. '
                "Pass the user's id, or leave `space` out if that is meant.",
                stacklevel=2,
            )
        return within(memory, *given, **named)

    return cast(Within, checked)


class Memory:
    """Long-term memory for any number of people. Synchronous, and safe across threads.

    Args:
        path: The store's folder. Left out: `$MEMKIT_HOME`, else the user's data directory.
        space: Whose memory this is. Left out, direct calls use the space "default", and an
            integration takes the space from each run.
        scope: The project or app to read beside `global`, and to write to.
        database: A PostgreSQL URL, in place of SQLite in the folder.
        chroma: A Chroma server's URL or a chromadb client, in place of Chroma in the folder.
        embedder: An `Embedder`, a framework's embedding model, or a model's name or file.
        extractor: What learns from exchanges. Left out, the built-in one; None learns nothing.
        policy: Every tunable number.
        clock: A function that returns the time as an aware datetime.
        create: With False, a store that does not exist is `NotFound` instead of being made.
        redact: A `str -> str` function that all text goes through before it is stored.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        space: Name | None = None,
        scope: Name | None = None,
        database: str | None = None,
        chroma: object = None,
        embedder: object = None,
        extractor: Extractor | EllipsisType | None = ...,
        policy: Policy | None = None,
        clock: Clock | None = None,
        create: bool = True,
        redact: Redact | None = None,
    ) -> None:
        bound, narrowed = _space(space), checks.optional_name(scope, "scope")
        settings = Settings.checked(path, database, chroma, embedder, policy, clock, redact)
        store = _open(settings, extractor, create=checks.flag(create, "create"))
        self._bind(View(store, DEFAULT_SPACE, narrowed, False, store.policy), bound)

    def _bind(self, view: View, space: str | None) -> Self:
        self._store, self._space = view.store, space
        self._view = replace(view, space=space or DEFAULT_SPACE, lease=view.store.lease())
        return self

    # Views

    @_warning_of_no_space
    def within(
        self,
        space: Name | None = None,
        scope: Name | None = None,
        read_only: bool | None = None,
        *,
        also: Iterable[Name] | None = None,
        time_zone: str | None = None,
        mask_secrets: bool = False,
    ) -> Self:
        """A cheap view of the store. A bound space cannot change, nor `read_only` be lifted.

        `also` names spaces to read beside it, which only an unbound memory can grant. With
        `mask_secrets`, it and the views made from it mask the credentials in what they write.
        """
        self._view.check_open()
        bound = _space(space) or self._space
        if self._space not in (None, bound):
            raise InvalidInput(
                "This view is bound to another space. Start from the unbound Memory."
            )
        locked = self.read_only if read_only is None else checks.flag(read_only, "read_only")
        if self.read_only and not locked:
            raise InvalidInput("A read-only view cannot be made writable. Start from the Memory.")
        shared = self.also if also is None else checks.spaces(also)
        if self._space is not None and not {*shared} <= {*self.also, bound}:
            raise InvalidInput("A bound view cannot grant `also`. Start from the unbound Memory.")
        view = replace(
            self._view,
            scope=checks.optional_name(scope, "scope") or self.scope,
            read_only=locked,
            policy=self.policy.in_zone(time_zone),
            mask_secrets=checks.flag(mask_secrets, "mask_secrets") or self._view.mask_secrets,
            also=tuple(one for one in shared if one != (bound or DEFAULT_SPACE)),
        )
        return object.__new__(type(self))._bind(view, bound)

    @property
    def also(self) -> tuple[str, ...]:
        """The spaces that this view reads beside its own, and never writes."""
        return self._view.also

    @property
    def space(self) -> str | None:
        """The space that this view is bound to, if any."""
        return self._space

    @property
    def scope(self) -> str | None:
        """The scope that this view is narrowed to, if any."""
        return self._view.scope

    @property
    def read_only(self) -> bool:
        """Whether this view is barred from writing and from moving weights."""
        return self._view.read_only

    @property
    def time_zone(self) -> str:
        """The zone in which this view reads "yesterday", and shows dates."""
        return self.policy.time_zone

    @property
    def policy(self) -> Policy:
        """The store's tunable numbers."""
        return self._view.policy

    def redacted(self, text: str) -> str:
        """`text` as this view would store it."""
        if self._store.settings.redact is None and not self._view.mask_secrets:
            return text
        return str(self._store.redacted(text, self._view.mask_secrets))

    # Remembering

    def record(
        self,
        text: str,
        role: Role = "user",
        session: Name | None = None,
        speaker: str | None = None,
        at: datetime | str | None = None,
        key: Name | None = None,
        *,
        images: Iterable[Image | str | bytes | os.PathLike[str]] = (),
        files: Iterable[str | os.PathLike[str]] = (),
        work: Work | int | None = None,
        learn: bool = True,
        metadata: Metadata | None = None,
    ) -> Turn:
        """Store a message, durably. The same `key` again in a session gives the first turn.

        `files` are paths touched in the exchange, which `file_block` finds it by. `work` is closed
        with this turn as its answer.
        """
        said = turns.Said.checked(text, role, session, speaker, at, key, images, files, metadata)
        with self._recording([said], learn, _work_id(work)) as recorded:
            return recorded[0]

    def record_many(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        learn: bool = True,
        progress: Progress | None = None,
    ) -> list[Turn]:
        """Store messages, each a dict of `record`'s arguments, all or none, and embed them."""
        checks.progress(progress)
        with self._recording(turns.checked_many(messages), learn) as recorded:
            self._store.embed_now(self._view.space, progress)
            return recorded

    @contextmanager
    def _recording(
        self, said: list[turns.Said], learn: bool, work: int | None = None
    ) -> Iterator[list[Turn]]:
        """Store turns. Learning starts after the block, which so has the cores to itself."""
        learner = self._store.learner
        queue = checks.flag(learn, "learn") and learner.extractor is not None
        said = [one.redacted(self._view.redact) for one in said]
        record = partial(turns.record, self._view, messages=said, learn=queue, work=work)
        recorded = self._view.write(record, [one.text for one in said], new_ids=len(said))
        try:
            yield recorded
        finally:
            if queue:
                learner.wake(self._view)

    def learn(
        self,
        text: str,
        title: str | None = None,
        kind: Kind | None = None,
        topic: str | None = None,
        scope: Name | None = None,
        id: Id | None = None,
        *,
        pinned: bool = checks.NOT_GIVEN,
        replaces: Id | None = None,
        source: int | None = None,
        work: Work | int | None = None,
        metadata: Metadata | None = None,
        expires: timedelta | datetime | str | None = None,
    ) -> Concept:
        """Keep a conclusion, of kind "user" unless told otherwise. Learning it again bumps it.

        `id` rewrites a concept. `replaces` retires one, and inherits the pin, topic, kind and scope
        that are not given. `source` is the turn it came from, and `expires` when it stops holding.
        """
        view, work_id = self._view, _work_id(work)
        text, title, topic, metadata = view.redact((text, title, topic, metadata))

        def keep(tx: Tx) -> Concept:
            concept = concepts.learn(
                view, tx, text, title=title, kind=kind, topic=topic, scope=scope, id=id,
                pinned=pinned, replaces=replaces, source=source, labels=metadata, expires=expires,
            )  # fmt: skip
            if work_id is not None:
                works.answer(tx, work_id, concept.id, tx.now, view.scope)
            return concept

        return storing.write(view, keep)

    def quote(
        self,
        said: str,
        context: str | None = None,
        about: Name | None = None,
        *,
        pinned: bool = checks.NOT_GIVEN,
        replaces: Id | None = None,
        source: int | None = None,
        metadata: Metadata | None = None,
        expires: timedelta | datetime | str | None = None,
    ) -> Quote:
        """Keep the person's own words, with what was being worked on and the scope they concern."""
        said, context, metadata = self._view.redact((said, context, metadata))
        keep = partial(
            quotes.keep, self._view, said=said, context=context, about=about, pinned=pinned,
            replaces=replaces, source=source, labels=metadata, expires=expires,
        )  # fmt: skip
        return storing.write(self._view, keep)

    # Documents and notes

    def write(
        self, name: str, text: str, title: str | None = None, *, metadata: Metadata | None = None
    ) -> Document:
        """Create a document, or update the one of that name in this scope."""
        return documents.write(self._view, name, text, title, self._view.redact(metadata))

    def documents(self) -> list[Document]:
        """The documents that this view reads, by name. Notes are not among them."""
        with self._view.reading() as tx:
            return document_rows.listing(tx, self.scope)

    def search_documents(self, phrase: str, k: int = 20) -> list[Document]:
        """The documents that hold `phrase`, best first. A trailing `*` makes a prefix."""
        wanted, most = checks.text(phrase, "phrase", may_be_empty=True), checks.count(k, "k")
        return phrases.ranked(self.documents(), wanted)[:most]

    def versions(self, name: Id) -> list[Version]:
        """A document's present version, then those of the last 30 days, newest first."""
        return documents.versions(self._view, name)

    def revert(self, name: Id, version: Version | int) -> Document:
        """Make an earlier version the present one. The one it displaces stays a version."""
        return documents.revert(self._view, name, version)

    def notes(self) -> str:
        """The notes of the scope that this view writes to, or ""."""
        with self._view.reading() as tx:
            return "".join(one.text for one in documents.notes(tx, self._view.home))

    def set_notes(self, text: str) -> Document:
        """Replace this scope's notes, which open every conversation. Over 4 KB is refused."""
        return documents.set_notes(self._view, text)

    # Recalling

    def recall(
        self,
        query: str,
        k: int | None = None,
        types: Iterable[EntryType] | EntryType | None = None,
        topic: str | None = None,
        silent: bool = False,
        *,
        since: date | str | None = None,
        until: date | str | None = None,
        session: Name | None = None,
        where: Metadata | None = None,
    ) -> Hits:
        """The `k` entries (15 unless told) that bear most on `query`; none if nothing does.

        The concepts among them are bumped, unless `silent`. `since`, `until`, `session` and
        `where` apply before the cut; with them, an empty query gives the newest.
        """
        checks.flag(silent, "silent")
        self._store.learner.resume(self._view)
        request = Request(
            checks.text(query, "query", may_be_empty=True),
            Filter.checked(self.scope, self.policy.zone, types, session, since, until, where),
            k=self.policy.recall_hits if k is None else checks.count(k, "k"),
            topic=checks.topic(topic),
        )
        hits = search(self._view, self._view.catch_up(), request)
        if not silent:
            context.count_recall(self._view, hits)
        return hits

    def context(
        self,
        query: str = "",
        session: Name | None = None,
        topic: str | None = None,
        *,
        visible: Iterable[str] = (),
        loadable: bool = False,
    ) -> Context:
        """The session block, and the recall block for the person's latest message.

        `visible` holds the messages that the model sees anyway, which are not recalled.
        `loadable` says that the model has the `load_memory` tool.
        """
        seen = [text for text in checks.items(visible, "visible") if isinstance(text, str)]
        self._store.learner.resume(self._view)
        return context.assemble(
            self._view,
            checks.text(query, "query", may_be_empty=True),
            session=checks.optional_name(session, "session"),
            topic=checks.topic(self._view.redact(topic)),
            visible=frozenset(text.strip() for text in (*seen, *map(self.redacted, seen))),
            loadable=checks.flag(loadable, "loadable"),
        )

    def file_block(self, path: str | os.PathLike[str], *, loadable: bool = False) -> str:
        """Five titles that bear on a file that the agent touched, or ""."""
        spelled = checks.text(checks.path(path, "path").as_posix(), "path")
        return context.for_file(self._view, spelled, loadable=checks.flag(loadable, "loadable"))

    def about(self) -> About:
        """The newest quotes, and the notes of every scope that this view reads."""
        return context.about(self._view)

    def open_work(self, question: str, rooms: bool = False, max_images: int = 0) -> Work:
        """Begin a numbered search, in several steps, for one hard question."""
        return working.open_work(self._view, question, rooms=rooms, max_images=max_images)

    def work(self, id: int) -> Work:
        """Take up a work again, in any process."""
        return working.get(self._view, id)

    def works(self) -> list[Work]:
        """The open works, then the recently closed."""
        return working.listing(self._view)

    # Looking, which changes nothing

    def get(self, id: Id) -> Entry:
        """An entry by its id or `ref`, or a document by name. A replaced entry is still found."""
        view, own_id = self._view.holder(id)
        with view.reading() as tx:
            return view.find(tx, own_id)

    def top(self, k: int = 15) -> list[Concept]:
        """The pinned concepts, then the heaviest."""
        with self._view.reading() as tx:
            return concept_rows.heaviest(tx, self.scope, checks.count(k, "k"))

    def topics(self, k: int = 20) -> list[Topic]:
        """The strongest topics, each name once."""
        with self._view.reading() as tx:
            return topics.strongest(tx, self.scope, checks.count(k, "k"))

    def entries(
        self,
        types: Iterable[EntryType] | EntryType | None = None,
        session: Name | None = None,
        limit: int | None = 100,
        after: int | None = None,
        *,
        since: date | str | None = None,
        until: date | str | None = None,
        where: Metadata | None = None,
    ) -> list[Entry]:
        """Current entries by id. For the next page, pass the last id as `after`."""
        wanted = Filter.checked(self.scope, self.policy.zone, types, session, since, until, where)
        start = 0 if after is None else checks.count(after, "after", most=checks.MAX_ID)
        most = None if limit is None else checks.count(limit, "limit", most=checks.MAX_ID)
        with self._view.reading() as tx:
            return page(tx, wanted, start, most)

    def sessions(
        self, names: Iterable[Name] | None = None, *, recaps: bool = True
    ) -> list[Session]:
        """The conversations that have turns, or those of `names`, oldest first, with recaps."""
        given = None if names is None else checks.items(names, "names")
        wanted = given and [checks.name(one, "session") for one in given]
        with self._view.reading() as tx:
            listed = sessions.listing(tx, self.scope, wanted)
            if not checks.flag(recaps, "recaps"):
                return listed
            return [with_recap(tx, self.scope, one) for one in listed]

    def recent(self, session: Name, limit: int = 20) -> list[Turn]:
        """A session's last turns, oldest first."""
        name = checks.name(session, "session")
        most = checks.count(limit, "limit", most=checks.MAX_ID)
        with self._view.reading() as tx:
            return sessions.last_turns(tx, self.scope, name, most)

    def shown(self, session: Name) -> list[Shown]:
        """For each message that an integration sent to a model, the entries that went with it."""
        return replay.seen_in(self._view, checks.name(session, "session"))

    def history(self, id: Id) -> list[Concept | Quote]:
        """What an entry replaced, the last replaced first."""
        return replacing.history(*self._view.holder(id))

    def sources(self, id: Id) -> list[Turn]:
        """The turns that a concept or quote was learned from."""
        return replacing.sources(*self._view.holder(id))

    def spaces(self) -> list[str]:
        """The names of the store's spaces. A bound view knows only of its own."""
        self._view.check_open()
        with self._store.ledger.connect() as connection:
            return [name for name in spaces.names(connection) if self._space in (None, name)]

    def status(self) -> status.Status:
        """The health of the store, its index, its embedder and its learning queue."""
        return status.of(self._view)

    # Weights

    def reinforce(self, id: Id) -> bool:
        """Raise a concept's weight. False if it was reinforced or demoted in the last minute."""
        return concepts.judge(self._view, id, weights.reinforced)

    def demote(self, id: Id) -> bool:
        """Lower a concept's weight. False if it was reinforced or demoted in the last minute."""
        return concepts.judge(self._view, id, weights.demoted)

    def pin(self, id: Id, pinned: bool = True) -> Concept | Quote:
        """Keep a concept or quote from decaying, and first in the session block; or undo that."""
        return replacing.pin(self._view, id, pinned)

    def touch_topic(self, name: str) -> Topic:
        """Create a topic in this scope, or bump it."""
        normal = checks.topic(checks.text(self._view.redact(name), "topic")) or ""
        with self._view.writing() as tx:
            return topics.touch(tx, self._view.home, normal)

    # Forgetting

    def forget(self, id: Id, sources: bool = False, *, history: bool = False) -> list[int]:
        """Delete an entry for good, with whatever was learned only from it. Gives the ids.

        What it had replaced is current again, unless `history` takes that as well. With `sources`,
        the turns that it was learned from go too and, with both, the answers to those turns.
        """
        return forgetting.forget(self._view, id, sources, history)

    def forget_session(self, session: Name) -> list[int]:
        """Delete a conversation for good, with whatever was learned only from it."""
        return forgetting.forget_session(self._view, session)

    def erase(self) -> None:
        """Delete the whole space for good."""
        forgetting.erase(self._view)

    # Moving

    def export(self, file: "importing.File") -> int:
        """Write the whole space as JSON Lines. Gives the number of entries."""
        from memkit.transfer.export import export

        return export(self._view, file)

    def restore(self, file: "importing.File", *, progress: Progress | None = None) -> int:
        """Load an export into this space, ids and all. Gives the number of entries added."""
        from memkit.transfer import importing

        self._view.check_writable()
        return self.import_chats(importing.read_export(file), progress=progress).added

    def import_chats(
        self,
        file: "importing.File | importing.Chats | importing.Export",
        *,
        session: Name | None = None,
        date_order: "importing.DateOrder | None" = None,
        time_zone: str | None = None,
        encoding: str | None = None,
        text_column: str | None = None,
        roles: Mapping[str, "importing.Side"] | None = None,
        learn: bool = True,
        progress: Progress | None = None,
        space_column: str | None = None,
    ) -> "importing.Imported":
        """Load existing chats, in a format that is detected, all or none. Twice adds nothing.

        The options settle what a file leaves open. An error names the one that it needs.
        On an unbound memory, `space_column` is the column or key that names each message's space.
        """
        from memkit.transfer import importing

        self._view.check_writable()
        checks.progress(progress)
        if space_column is not None and self._space is not None:
            raise InvalidInput("space_column fills many spaces. Start from the unbound Memory.")
        if not isinstance(file, importing.Chats | importing.Export):
            options = importing.Options(
                session=checks.optional_name(session, "session"), date_order=date_order,
                time_zone=time_zone or self.policy.time_zone, encoding=encoding,
                text_column=text_column, roles=roles or {}, space_column=space_column,
            )  # fmt: skip
            file = importing.read(file, options)
        return importing.load(self, self._view, file, learn=learn, progress=progress)

    def reindex(self, new_embedder: object, progress: Progress | None = None) -> None:
        """Move the whole store to another embedder. The old one serves until that is done.

        If it is interrupted, call it again to go on where it stopped.
        """
        self._view.check_writable()
        checks.progress(progress)
        self._store.reindex(new_embedder, progress)

    # Background work

    def learn_with(self, extractor: Extractor | EllipsisType | None) -> None:
        """Change what learns from exchanges, for every view of this memory."""
        self._view.check_writable()
        self._store.learner.extractor = as_extractor(extractor)

    def relearn(self, progress: Progress | None = None) -> int:
        """Learn again from the stored turns, as after an upgrade. Counts the new entries.

        It makes no twins, and brings back nothing that was forgotten or replaced.
        """
        checks.progress(progress)
        return relearning.relearn(self._view, progress)

    def failed_exchanges(self) -> list[FailedExchange]:
        """This space's exchanges that the extractor kept failing on."""
        with self._view.reading() as tx:
            failed = exchanges.failed(tx)
        return [
            FailedExchange(one.id, one.session, one.attempts, one.error or "") for one in failed
        ]

    def retry_failed(self) -> int:
        """Queue those exchanges again, and count them."""
        with self._view.writing() as tx:
            count = exchanges.retry_failed(tx, tx.now)
        self._store.learner.wake(self._view)
        return count

    def flush(self) -> None:
        """Wait until everything recorded is learned from, embedded and indexed."""
        self._view.check_open()
        self._store.backlog.flush()
        self._store.learner.flush()
        if not self.read_only:
            self._store.retention.sweep()
        self._store.flush(self._view.space)

    def close(self) -> None:
        """Close the store, for all its views. Slow learning is finished in the background."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        store = self._store
        learns = store.learner.extractor is not None
        reference = Reference(store.token, store.settings.for_a_pickle(), learns)
        narrowing = self._space, self.scope, self.read_only, self.time_zone
        return _unpickle, (reference, *narrowing, self._view.mask_secrets, self.also)

    def __repr__(self) -> str:
        narrowing = {"space": self._space, "scope": self.scope, "read_only": self.read_only}
        details = "".join(f", {name}={value!r}" for name, value in narrowing.items() if value)
        return f"Memory({self._store.ledger.location!r}{details})"


def _open(settings: Settings, extractor: object, *, create: bool) -> Store:
    if settings.redact is left_behind:
        left_behind("")
    checked = as_extractor(extractor)
    store = Store(settings, create=create)
    store.learner = Learner(store, checked)
    store.read_ahead = lambda state: Vectors(store, store.serving).read_ahead(state)
    store.retention = Retention(store)
    return store


def _unpickle(
    reference: Reference,
    space: str | None,
    scope: str | None,
    read_only: bool,
    time_zone: str | None = None,
    mask_secrets: bool = False,
    also: tuple[str, ...] = (),
) -> Memory:
    store, lease = open_already(reference.token, reference.settings) or (
        _open(reference.settings, ... if reference.learns else None, create=False),
        None,
    )
    policy = store.policy.in_zone(time_zone)
    view = View(store, DEFAULT_SPACE, scope, read_only, policy, mask_secrets, also, lease)
    return object.__new__(Memory)._bind(view, space)


def _space(space: object) -> str | None:
    return None if space is None else checks.space(space)


def _work_id(work: Work | int | None) -> int | None:
    if work is None:
        return None
    return work.id if isinstance(work, Work) else checks.count(work, "work", most=checks.MAX_ID)
