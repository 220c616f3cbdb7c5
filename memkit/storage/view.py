"""A store as seen from one space and scope. Every operation starts from one."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from memkit import checks, text
from memkit.entries import GLOBAL, Entry, ref_prefix
from memkit.errors import InvalidInput, NotFound
from memkit.policy import Policy
from memkit.storage.ledger import SpaceState, Tx
from memkit.storage.ledger.entries import entries_by_id, entries_where
from memkit.storage.ledger.schema import entries
from memkit.storage.store import Lease, Store
from memkit.text.passages import spans
from memkit.text.redaction import redacted

T = TypeVar("T")

DEFAULT_SPACE = "default"

# About a tenth of a second of work, in which a row costs what 500 characters do.
_MUCH_CHARACTERS, _ROW_CHARACTERS = 200_000, 500
_NUMBER = re.compile(r"\s*#?([0-9]+)\s*")


@dataclass(frozen=True, slots=True)
class View:
    """A space of a store, narrowed to a scope, and perhaps to reading."""

    store: Store
    space: str
    scope: str | None
    read_only: bool
    policy: Policy
    """The store's, in this view's time zone."""
    mask_secrets: bool = False
    also: tuple[str, ...] = ()
    """The spaces that it reads beside its own."""
    lease: Lease | None = None
    """None for background work, which may go on for a while after the store is closed."""
    is_shared: bool = False
    """Whether it is one of another view's `spaces`."""

    @property
    def home(self) -> str:
        """The scope that this view writes to."""
        return self.scope or GLOBAL

    @property
    def spaces(self) -> list["View"]:
        """This view, and one that can only read for each space of `also`."""
        if not self.also:
            return [self]
        shared: dict[str, Any] = {"also": (), "read_only": True, "is_shared": True}
        return [self, *(replace(self, space=space, **shared) for space in self.also)]

    def holder(self, ref: object) -> tuple["View", object]:
        """The one of `spaces` that a ref points into, and the id or name to find there."""
        spelled = ref.strip().removeprefix("#") if isinstance(ref, str) else ""
        for view in self.spaces[1:]:
            if spelled.startswith(prefix := ref_prefix(view.space)):
                return view, spelled.removeprefix(prefix)
        return self, ref

    def reads(self, entry: Entry) -> bool:
        """Whether `entry` is in a scope that this view reads."""
        return self.scope is None or entry.scope in (self.scope, GLOBAL)

    def redact(self, value: T) -> T:
        """`value` as it may be stored. This can be slow, so call it before `writing`."""
        return cast(T, redacted(self.store.settings.redact, value, self.mask_secrets))

    def check_open(self) -> None:
        """Raise if the program has closed the store."""
        if self.lease:
            self.store.check_open()

    def check_writable(self) -> None:
        """Raise if the view is read-only, or closed."""
        self.check_open()
        if self.read_only:
            raise InvalidInput("This view is read-only. Write through a view without read_only.")

    @contextmanager
    def reading(self, state: SpaceState | None = None, *, snapshot: bool = False) -> Iterator[Tx]:
        """Read the space. Its `state`, if that is at hand, saves looking it up."""
        self.check_open()
        with self.store.ledger.reading(state.id if state else self.space, snapshot=snapshot) as tx:
            tx.policy, tx.shared_by = self.policy, self.space if self.is_shared else None
            yield tx

    @contextmanager
    def writing(self, adding: Sequence[str] = ()) -> Iterator[Tx]:
        """Write to the space in one transaction, and have its new passages embedded.

        `adding` are the texts of the entries that it will probably add.
        """
        self.check_writable()
        passages = sum(1 for one in adding for _ in spans(one))
        with self.store.ledger.writing(self.space, len(adding), passages) as tx:
            head, tx.policy = tx.head, self.policy
            yield tx
        if tx.head != head:
            self.store.serving.encoder.jobs.add(tx.space_id)

    def write(self, act: Callable[[Tx], T], texts: Sequence[str], *, new_ids: int = 0) -> T:
        """`writing` that adds `texts`. If they are many or long, it is prepared without a lock."""
        if sum(len(one) + _ROW_CHARACTERS for one in texts) < _MUCH_CHARACTERS:
            with self.writing() as tx:
                return act(tx)
        self.check_writable()

        def in_zone(tx: Tx) -> tuple[int, T]:
            tx.policy = self.policy
            return tx.space_id, act(tx)

        space_id, result = self.store.ledger.write_much(self.space, in_zone, new_ids)
        self.store.serving.encoder.jobs.add(space_id)
        return result

    def catch_up(self, own: SpaceState | None = None) -> dict[str, SpaceState]:
        """Make the vectors that a search would miss, and give each space's state to go by.

        `own` is the state of its own space, if that has just been read.
        """
        self.check_open()
        states = (
            (view.space, view._caught_up(own if view is self else None)) for view in self.spaces
        )
        return {space: state for space, state in states if state}

    def _caught_up(self, state: SpaceState | None) -> SpaceState | None:
        state = state or self.store.state(self.space)
        if state and state.text_version < text.VERSION:
            self.store.refreshing.add(state.id)
        if state is None or state.embedded >= state.head:
            return state
        self.store.serving.encoder.before_recall(state)
        return self.store.state(self.space)

    def find(self, tx: Tx, id: object) -> Entry:
        """The entry with this id, or the document with this name."""
        if self.holder(id)[0] is not self:
            raise InvalidInput(f"{id!r} is in a shared space, which can only be read from here.")
        if isinstance(id, str) and not _NUMBER.fullmatch(id):
            return self._named(tx, checks.name(id, "A document's name"))
        number = _as_number(id)
        entry = entries_by_id(tx, [number]).get(number) if 0 < number <= checks.MAX_ID else None
        if entry is None or not self.reads(entry):
            shown = f"#{number}" if abs(number) <= checks.MAX_ID else "with that id"
            raise NotFound(f"There is no entry {shown} here. It may have been forgotten.")
        return entry

    def _named(self, tx: Tx, name: str) -> Entry:
        found = entries_where(tx, entries.c.type == "document", entries.c.name == name)
        by_scope = {entry.scope: entry for entry in found if self.reads(entry)}
        if nearest := by_scope.get(self.home) or by_scope.get(GLOBAL):
            return nearest
        if len(by_scope) > 1:
            raise InvalidInput(
                f"The scopes {sorted(by_scope)} each have a document named {name!r}. "
                "Use its id, or a view with one of those scopes."
            )
        if not by_scope:
            raise NotFound(f"There is no document named {name!r} here. documents() lists them.")
        return by_scope.popitem()[1]


def _as_number(id: Any) -> int:
    if isinstance(id, str):
        return int(checks.name(id, "id").strip().lstrip("#"))
    if isinstance(id, bool) or not hasattr(id, "__index__"):
        raise InvalidInput(f"id must be a number or a document's name, not {type(id).__name__}.")
    return int(id)
