"""What each request of a chat showed the model, kept so that the next one can repeat it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import Column, Connection, Text, bindparam, cast, func, select

from memkit.entries import Ref
from memkit.storage.ledger import borrowed, prepared
from memkit.storage.ledger.prepared import among_ids
from memkit.storage.ledger.schema import shown, spaces
from memkit.storage.ledger.spaces import SPACE, STATE_BY_NAME, SpaceState, Tx, space_digest

Lines: TypeAlias = dict[Ref, int]
"""The entries that a block shows, in order: each ref, with a number for the state it was in."""

NO_TURN = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Sent:
    """A block as it went out. It is a message's recall block, or a chat's session block."""

    place: str
    """A digest of the history up to the message, or of the kind of view for a session block."""
    at: datetime
    block: str | None = None
    """None once it is not to be sent again."""
    lines: Lines = field(default_factory=dict)
    tokens: int = 0
    beside: list[Ref] = field(default_factory=list)
    """The entries in the request's other blocks."""
    seal: str = ""
    """A digest of all the request's blocks, which tells whether they can still be repeated."""
    stale: int | None = None
    """How many of the assistant's messages lost their reasoning. None if that is not known."""
    topic: str | None = None
    turn_id: int = NO_TURN
    said: int | None = None
    """The `text_number` of the message."""
    message: str | None = None
    """A digest of the id that the framework gave the message."""
    follows: str | None = None
    """A digest of the history before it. A second message that follows the same is an edit."""
    after: str | None = None
    """The key of the turn before it, which tells the same of a history that is trimmed."""


_s = shown.c
# `beside` grows with a chat, and only `of_messages` needs it. So it comes last, or not at all.
_FIELDS = sorted((one.name for one in fields(Sent)), key=lambda name: name == "beside")
_OF_SESSION = (_s.space_id == SPACE, _s.session == bindparam("which"))
_ALL = select(*(_s[name] for name in _FIELDS)).where(*_OF_SESSION).order_by(_s.turn_id, _s.at)
_SAYING = _s.message + cast(_s.said, Text)
_IS_RELATED = (
    among_ids(_s.place, "places")
    | ((_s.block != "") & among_ids(_s.place, "blocks"))
    | (among_ids(_s.message, "messages") & ~among_ids(_SAYING, "sayings"))
    | (_s.follows == bindparam("history"))
    | (_s.after == bindparam("key"))
)
_STATE = len(fields(SpaceState))
_RELATED = (
    STATE_BY_NAME.add_columns(*_ALL.selected_columns[:-1])
    .outerjoin(shown, (_s.space_id == spaces.c.id) & _OF_SESSION[1] & _IS_RELATED)
    .order_by(_s.turn_id, _s.at)
)
_LET_GO = shown.update().where(
    *_OF_SESSION,
    _s.said.is_not(None),
    _s.block.is_not(None),
    among_ids(_s.place) | (_s.at < bindparam("before")),
)


class Related(NamedTuple):
    """Which of a session's rows bear on a request. They are few, however long the chat."""

    places: Sequence[str]
    blocks: Sequence[str]
    """More places, of interest only while they have a block."""
    said: Mapping[str, int]
    """What each `message` says now. A row is of interest if it has other words."""
    follows: str | None
    after: str | None


def related(
    connection: Connection, space: str, generation: int, session: str, wanted: Related
) -> tuple[SpaceState | None, list[Sent]]:
    """A session's rows, by turn. The space's state comes with them, as a turn needs both."""
    keys = {
        "places": wanted.places,
        "blocks": wanted.blocks,
        "messages": wanted.said,
        "sayings": [f"{message}{said}" for message, said in wanted.said.items()],
        "history": wanted.follows,
        "key": wanted.after,
    }
    which = {"digest": space_digest(space), "generation": generation, "which": session}
    rows = prepared.rows(connection, _RELATED, keys | which)
    state = SpaceState(*rows[0][:_STATE]) if rows else None
    return state, _sent([row[_STATE:] for row in rows if row[_STATE] is not None])


def of_messages(tx: Tx, session: str) -> list[Sent]:
    """The rows of a session's messages, by turn."""
    return _sent(tx.run(_ALL.where(_s.said.is_not(None)), which=session).all())


def keep(tx: Tx, session: str, sent: Sequence[Sent]) -> None:
    """Store rows, in place of those with the same place and turn."""
    rows = [
        {name: getattr(one, name) for name in _FIELDS}
        | {"session": session, "lines": list(one.lines.items())}
        for one in sent
    ]
    borrowed.note(tx, (ref for one in sent for ref in one.lines))
    tx.upsert(shown, rows)


def link(tx: Tx, session: str, said: int, turn_id: int) -> None:
    """Give a message's rows its turn, where the message was recorded after the request."""
    theirs = _s.space_id == SPACE, _s.session == session, _s.said == said
    linked = select(func.count()).where(*theirs, _s.turn_id == turn_id).correlate(None)
    tx.update(shown, *theirs, _s.turn_id == NO_TURN, linked.scalar_subquery() == 0, turn_id=turn_id)


def unlink(tx: Tx, session: str, turn_ids: Sequence[int]) -> None:
    """Let no later message be taken for an edit of these turns."""
    theirs = _s.session == session, _s.turn_id.in_(turn_ids)
    tx.update(shown, *theirs, message=None, follows=None, after=None)


def let_go(tx: Tx, session: str, places: Sequence[str], before: datetime) -> None:
    """Drop the text of the recall blocks at these places, and of those from `before` a time."""
    tx.rows(_LET_GO, which=session, ids=places, before=before, block=None)


def drop_showing(tx: Tx, ids: Collection[int]) -> None:
    """Drop the text of every block that shows one of these entries, in any space."""
    for reader, refs in borrowed.readers(tx, ids):
        # The usual case, which the database can narrow down.
        likely = [cast(_s.lines, Text).contains(str(*ids))] if len(ids) == 1 else []
        _drop_blocks(reader, _s.lines, partial(_shows_any, refs), *likely)


def _shows_any(refs: set[Ref], lines: Sequence[tuple[Ref, int]]) -> bool:
    return any(ref in refs for ref, _ in lines)


def drop_topic(tx: Tx, name: str, is_listed: Callable[[str], object]) -> None:
    """Take a topic out of every row, and drop the text of every block in which it `is_listed`."""
    tx.update(shown, _s.topic == name, topic=None)
    _drop_blocks(tx, _s.block, is_listed)


def drop(tx: Tx, session: str) -> None:
    """Delete a session's rows."""
    tx.delete(shown, _s.session == session)


def _drop_blocks(
    tx: Tx, column: Column[Any], is_unwanted: Callable[[Any], object], *likely: Any
) -> None:
    query = select(_s.session, _s.place, _s.turn_id, column).where(*likely)
    for session, place, turn_id, value in tx.run(
        query.where(_s.space_id == SPACE, _s.block != "")
    ).all():
        if is_unwanted(value):
            this = _s.session == session, _s.place == place, _s.turn_id == turn_id
            tx.update(shown, *this, block=None)


def _sent(found: prepared.Rows) -> list[Sent]:
    rows: list[Any] = [dict(zip(_FIELDS, row, strict=False)) for row in found]
    return [Sent(**row | {"lines": dict(row["lines"])}) for row in rows]
