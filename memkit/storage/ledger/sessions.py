"""Conversations: their turns, and what each carries from one turn to the next."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, Text, bindparam, cast, func, select

from memkit.checks import MAX_ID
from memkit.entries import Entry, Ref, Session, Turn
from memkit.storage.ledger import borrowed, shown
from memkit.storage.ledger.entries import ALL, CURRENT, READABLE, entries_where, fetch_entries
from memkit.storage.ledger.schema import entries, sessions
from memkit.storage.ledger.spaces import SPACE, Tx, readable

_e, _s = entries.c, sessions.c
_THIS = (_s.space_id == SPACE, _s.name == bindparam("which"), _s.variant == bindparam("view"))
_GET = select(_s.block, _s.shown, _s.topic, _s.last_seen).where(*_THIS)
_TOPIC = select(_s.topic).where(*_THIS[:2]).order_by(_s.last_seen.desc()).limit(1)
_SPOKEN = _e.role != "tool"
_WITH_A_BLOCK = (_s.space_id == SPACE, _s.block.is_not(None))
_UPDATE = sessions.update().where(*_THIS)
_SHOWING = select(_s.name, _s.variant, _s.shown).where(
    *_WITH_A_BLOCK, cast(_s.shown, Text).contains(bindparam("id"))
)
# By id: a turn may be dated in the future, and a clock may step back.
_TURNS = ALL.where(_e.session == bindparam("which"), _e.id <= bindparam("until"), READABLE, CURRENT)
_FIRST_SPOKEN = _TURNS.where(_SPOKEN).order_by(_e.id).limit(bindparam("most"))
_LAST = _TURNS.order_by(_e.id.desc()).limit(bindparam("most"))
_LAST_SPOKEN = _LAST.where(_SPOKEN)
_ELSEWHERE = (
    _e.space_id == SPACE,
    _e.created_at <= bindparam("now"),
    func.coalesce(_e.session, "").not_in(bindparam("besides", expanding=True)),  # by no index
    READABLE,
    CURRENT,
)
# Going back in time would pass every concept before it found that there is no such turn.
_ANY_ELSEWHERE = select(_e.created_at).where(*_ELSEWHERE, _e.session > "").order_by(_e.session)
_LATEST = (
    select(_e.session)
    .where(*_ELSEWHERE, _e.created_at >= _ANY_ELSEWHERE.limit(1).correlate(None).scalar_subquery())
    .order_by(_e.created_at.desc(), _e.id.desc())
    .limit(1)
)


@dataclass(frozen=True, slots=True)
class Carried:
    """A session's block (None when it must be built anew), the ids it shows, and the topic."""

    block: str | None
    shown: list[Ref]
    topic: str | None
    last_seen: datetime


def listing(tx: Tx, scope: str | None, names: Sequence[str] | None) -> list[Session]:
    """The sessions that have turns, or those of `names`, oldest first."""
    started = func.min(_e.created_at)
    query = select(_e.session, func.count(), started, func.max(_e.created_at)).where(
        _e.space_id == SPACE, _e.session.is_not(None), readable(entries, scope), CURRENT
    )
    query = query if names is None else query.where(_e.session.in_(names))
    rows = tx.run(query.group_by(_e.session).order_by(started, func.min(_e.id)))
    return [Session(*row) for row in rows]


def latest(tx: Tx, scope: str | None, besides: Sequence[str]) -> str | None:
    """The session that was last spoken in. An import may be old, and a turn dated ahead."""
    name: str | None = tx.run(_LATEST, scope=scope, now=tx.now, besides=["", *besides]).scalar()
    return name


def both_ends(tx: Tx, scope: str | None, session: str, first: int, last: int) -> list[Turn]:
    """A session's `first` and `last` messages, in order, and no answer without its question."""
    ending = last_spoken(tx, scope, session, last)
    if len(ending) < last:
        return ending
    opening = _turns(tx, _FIRST_SPOKEN, scope, session, first, ending[0].id - 1)
    start = next((n for n, turn in enumerate(ending) if turn.role == "user"), 0)
    return [*opening, *ending[start:]]


def keys(tx: Tx, prefix: str) -> list[tuple[str, str]]:
    """The session and key of each turn, in any scope, whose key begins with `prefix`, by id."""
    query = select(_e.session, _e.key).where(_e.space_id == SPACE, _e.key.startswith(prefix))
    return [(session, key) for session, key in tx.run(query.order_by(_e.id))]


def every_turn(tx: Tx, scope: str | None, session: str) -> list[Entry]:
    """A session's turns, with those that were edited away."""
    return entries_where(tx, _e.session == session, readable(entries, scope))


def last_turns(tx: Tx, scope: str | None, session: str, limit: int) -> list[Turn]:
    """A session's last `limit` turns, oldest first."""
    return _turns(tx, _LAST, scope, session, limit)[::-1]


def last_spoken(tx: Tx, scope: str | None, session: str, limit: int) -> list[Turn]:
    """The same, less tools' results."""
    return _turns(tx, _LAST_SPOKEN, scope, session, limit)[::-1]


def count_spoken(tx: Tx, scope: str | None, session: str) -> int:
    """How many of a session's turns are not tools' results."""
    theirs = _e.space_id == SPACE, _e.session == session, readable(entries, scope)
    return int(tx.run(select(func.count()).where(*theirs, CURRENT, _SPOKEN)).scalar_one())


def turns_before(tx: Tx, turn: Turn, limit: int) -> list[Turn]:
    """The last `limit` messages before `turn` in its session, oldest first."""
    return _turns(tx, _LAST_SPOKEN, turn.scope, turn.session, limit, turn.id - 1)[::-1]


def _turns(
    tx: Tx, query: Select[Any], scope: str | None, session: str, limit: int, until: int = MAX_ID
) -> list[Turn]:
    found = fetch_entries(tx, query, scope=scope, which=session, most=limit, until=until)
    return [entry for entry in found if isinstance(entry, Turn)]


def answers_to(tx: Tx, turn: Turn) -> list[Turn]:
    """The turns that follow `turn` in its session, until the person speaks again."""
    later = _e.space_id == SPACE, _e.session == turn.session, _e.id > turn.id
    end = tx.run(select(func.min(_e.id)).where(*later, _e.role == "user")).scalar()
    found = entries_where(tx, *later, _e.id < (end or tx.last_entry + 1))
    return [entry for entry in found if isinstance(entry, Turn)]


def carried(tx: Tx, session: str, variant: bytes) -> Carried | None:
    """What the session carries for one kind of view."""
    return next((Carried(*row) for row in tx.rows(_GET, which=session, view=variant)), None)


def carry(tx: Tx, session: str, variant: bytes, state: Carried) -> None:
    """Store a session's block with its topic and time."""
    borrowed.note(tx, state.shown)
    tx.upsert(sessions, [{"name": session, "variant": variant, **asdict(state)}])


def mark_seen(tx: Tx, session: str, variant: bytes, topic: str | None, now: datetime) -> None:
    """Note a turn of the session, leaving its block as it is."""
    tx.rows(_UPDATE, which=session, view=variant, topic=topic, last_seen=now)


def topic_of(tx: Tx, session: str) -> str | None:
    """The topic of the session's latest turn."""
    return next((topic for (topic,) in tx.rows(_TOPIC, which=session)), None)


def drop_blocks_showing(tx: Tx, ids: Collection[int]) -> None:
    """Have every block that shows one of these entries built anew, in any space."""
    only = str(*ids) if len(ids) == 1 else ""  # the usual case, which the database can narrow down
    for reader, refs in borrowed.readers(tx, ids):
        for name, variant, listed in reader.rows(_SHOWING, id=only):
            if not refs.isdisjoint(listed):
                reader.run(_UPDATE, which=name, view=variant, block=None, shown=[])


def drop_topic(tx: Tx, name: str) -> None:
    """Take a topic out of every session that carries or lists it."""
    tx.update(sessions, _s.topic == name, topic=None)
    # A name with marks in it may have been escaped in a block, so then every block goes.
    is_plain = name.replace(" ", "").isalnum()
    listed = re.compile(rf"(?:^ +|, ){name}(?:,|$)" if is_plain else "", re.MULTILINE)
    shown.drop_topic(tx, name, listed.search)
    blocks = select(_s.name, _s.variant, _s.block).where(*_WITH_A_BLOCK)
    for session, variant, block in tx.run(blocks).all():
        if listed.search(block):
            tx.run(_UPDATE, which=session, view=variant, block=None, shown=[])


def drop(tx: Tx, session: str) -> bool:
    """Delete what a session carries. False if it carried nothing."""
    shown.drop(tx, session)
    return bool(tx.delete(sessions, _s.name == session))
