"""The things a space remembers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal, TypeAlias, get_args
from urllib.parse import quote

from memkit import pickles

EntryType: TypeAlias = Literal["turn", "quote", "concept", "document"]
Ref: TypeAlias = int | str
Kind: TypeAlias = Literal["user", "feedback", "project", "reference"]
Role: TypeAlias = Literal["user", "assistant", "tool"]

ENTRY_TYPES: tuple[EntryType, ...] = get_args(EntryType)
KINDS: tuple[Kind, ...] = get_args(Kind)
ROLES: tuple[Role, ...] = get_args(Role)

GLOBAL = "global"
"""The scope that every view of a space reads."""
ITEMS = "item://"
"""How the name of a key-value store's document starts."""
NOTES = "notes"
"""The name of the document that holds a scope's notes."""
TITLE_LENGTH = 80


def ref_prefix(space: str) -> str:
    """How the refs of a shared space's entries begin: one word, whatever its name holds."""
    return re.sub(r"[^\w.@-]", lambda mark: quote(mark[0], safe=""), space) + ":"


def ids_among(refs: Iterable[Ref], space: str) -> frozenset[int]:
    """The ids, in a shared space, of those of `refs` that point into it."""
    prefix = ref_prefix(space)
    return frozenset(int(ref[len(prefix) :]) for ref in map(str, refs) if ref.startswith(prefix))


def title_of(text: str) -> str:
    """The first non-empty line of `text`, cut to the length of a title."""
    line = (text.lstrip()[: 4 * TITLE_LENGTH].splitlines() or [""])[0].rstrip()
    return line if len(line) <= TITLE_LENGTH else line[: TITLE_LENGTH - 1].rstrip() + "…"


@dataclass(frozen=True, slots=True)
class Image:
    """A picture on a turn: a path, a URL or bytes. The caption is what recall searches.

    A path is read when the turn is recorded, so a stored image holds bytes or a URL.
    """

    source: str | bytes = field(repr=False)
    caption: str = ""
    media_type: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class _Entry:
    id: int
    text: str
    title: str
    scope: str
    created_at: datetime
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    shared_by: str | None = None
    """The space that it is in, if that is one of a view's `also` and not its own."""

    @property
    def ref(self) -> "Ref":
        """What the view's `get` finds it by: its id, or `acme:12` for one that is shared."""
        return self.id if self.shared_by is None else f"{ref_prefix(self.shared_by)}{self.id}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}(#{self.ref} {self.title!r})"


@pickles.by_name
@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Turn(_Entry):
    """One message as it was said. Never rewritten."""

    type: ClassVar[Literal["turn"]] = "turn"

    role: Role
    session: str
    speaker: str | None = None
    key: str | None = None
    images: tuple[Image, ...] = ()
    files: tuple[str, ...] = ()
    replaced_at: datetime | None = None
    """When the person edited it away. It is then neither listed nor recalled."""

    @property
    def at(self) -> datetime:
        """When it was said."""
        return self.created_at


@pickles.by_name
@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Quote(_Entry):
    """A person's sentence about how they want things done. Never rewritten or shown in part."""

    type: ClassVar[Literal["quote"]] = "quote"

    context: str | None = None
    about: str | None = None
    pinned: bool = False
    replaced_by: int | None = None
    replaced_at: datetime | None = None
    expires_at: datetime | None = None

    @property
    def said(self) -> str:
        """The person's words."""
        return self.text


@pickles.by_name
@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Concept(_Entry):
    """Something the agent concluded. `weight` is as of the moment it was read."""

    type: ClassVar[Literal["concept"]] = "concept"

    kind: Kind
    last_touched: datetime
    topic: str | None = None
    weight: float = 1.0
    access_count: int = 0
    pinned: bool = False
    replaced_by: int | None = None
    replaced_at: datetime | None = None
    expires_at: datetime | None = None

    @property
    def body(self) -> str:
        """The conclusion in full."""
        return self.text


@pickles.by_name
@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Document(_Entry):
    """Named prose. Writing the name again updates it and keeps the old text as a version."""

    type: ClassVar[Literal["document"]] = "document"

    name: str
    updated_at: datetime
    version: int = 1
    value: dict[str, Any] | None = field(default=None, hash=False)
    """What a key-value store put there, if one did. The text is then the part that is searched."""
    expires_at: datetime | None = None
    """When that store lets it go."""

    @property
    def body(self) -> str:
        """The prose in full."""
        return self.text


Entry: TypeAlias = Turn | Quote | Concept | Document
_LEARNED = Concept, Quote


def has_expired(entry: Entry, now: datetime) -> bool:
    """Whether a concept or quote was given an end, and that has come."""
    return isinstance(entry, _LEARNED) and bool(entry.expires_at and entry.expires_at <= now)


def searchable_text(entry: Entry) -> str:
    """The text that passages are cut from: the entry's own, then its images' captions."""
    if isinstance(entry, Turn) and entry.images:
        captions = (f"[image: {image.caption}]" for image in entry.images if image.caption)
        return "\n".join(filter(None, [entry.text, *captions]))
    return entry.text


@dataclass(frozen=True, slots=True)
class Version:
    """One state of a document."""

    version: int
    title: str
    text: str = field(repr=False)
    written_at: datetime


@dataclass(frozen=True, slots=True)
class Topic:
    """A subject that a scope keeps coming back to, with its weight as of now."""

    name: str
    weight: float
    scope: str


@pickles.by_name
@dataclass(frozen=True, slots=True)
class Session:
    """One conversation: how many turns it has, and when the first and last were said."""

    name: str
    turns: int
    started_at: datetime
    ended_at: datetime
    recap: str = ""
    """Its day, subject and outcome, in its own words. Empty for a bare greeting."""


@dataclass(frozen=True, slots=True)
class Passage:
    """A slice of an entry's searchable text that fits the embedder's window.

    `terms` is its keyword postings, packed and hashed so that no word is stored twice.
    """

    start: int
    end: int
    terms: bytes
