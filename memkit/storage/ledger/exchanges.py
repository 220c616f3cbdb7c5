"""The queue of exchanges that wait to be learned from.

An exchange is `unanswered` until its response is recorded, then `ready`, and `failed` once it is
set aside. It holds the ids of its turns and none of their text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, case, func, literal, select

from memkit.entries import Turn
from memkit.storage.ledger import prepared
from memkit.storage.ledger.prepared import among_ids
from memkit.storage.ledger.schema import Instant, exchanges, spaces
from memkit.storage.ledger.spaces import SPACE, Tx, batches, insert_into
from memkit.text.digests import digest

_x = exchanges.c
_WAITING = _x.state.in_([literal("unanswered"), literal("ready")])
_ROWS = select(_x.id, _x.session, _x.response_id, _x.files, _x.attempts, _x.error).where(
    _x.space_id == SPACE
)
_UNANSWERED = select(_x.session).where(_x.state == "unanswered", _x.space_id == SPACE)
_UPDATE = exchanges.update().where(_x.space_id == SPACE, _x.id == bindparam("which"))
_WAITING_SPACES = (
    select(spaces.c.name, func.min(_x.due_at))
    .join(spaces, spaces.c.id == _x.space_id)
    .where(_WAITING)
    .group_by(spaces.c.id, spaces.c.name)
)
_WAITING_SPACE = _WAITING_SPACES.where(spaces.c.digest == bindparam("digest"))
_HELD = _ROWS.where(_WAITING, _x.claimed_until > bindparam("now")).limit(1)
_DUE = _ROWS.where(_WAITING, _x.due_at <= bindparam("by")).order_by(_x.id).limit(bindparam("most"))
_CLAIM = exchanges.update().where(_x.space_id == SPACE, among_ids(_x.id))
_CLAIMED = _x.space_id == SPACE, _x.claim == bindparam("token")
_EXTEND = exchanges.update().where(*_CLAIMED, _WAITING)
_FINISH = exchanges.delete().where(*_CLAIMED, among_ids(_x.id)).returning(_x.id)
_UNTRIED = (
    select(_x.state)
    .where(_x.space_id == SPACE, _WAITING, _x.attempts == 0, _x.session != bindparam("besides"))
    .distinct()
)


@dataclass(frozen=True, slots=True)
class Queued:
    """An exchange in the queue. `id` and `files` are its first turn's."""

    id: int
    session: str
    response_id: int | None
    files: list[str]
    attempts: int
    error: str | None


def enqueue(tx: Tx, turns: Sequence[Turn], give_up_waiting: datetime) -> None:
    """Pair newly recorded turns into exchanges. A tool's result is part of none."""
    by_session: dict[str, list[dict[str, Any]]] = {}
    for turn in (turn for turn in turns if turn.role != "tool"):
        rows = by_session.setdefault(turn.session, [])
        answer = turn.id if turn.role == "assistant" else None
        ready = {"state": "ready", "due_at": tx.now, "response_id": answer}
        if is_awaited := bool(rows) and rows[-1]["state"] == "unanswered":
            rows[-1].update(ready)
        if not (answer and is_awaited):
            waiting = {"state": "unanswered", "due_at": give_up_waiting, "response_id": None}
            own = {"id": turn.id, "session": turn.session, "files": turn.files, "attempts": 0}
            rows.append(own | (ready if answer else waiting))
    following = set(by_session)
    if len(following) > 1:  # Each takes a statement, and an import has very many.
        following &= set(tx.run(_UNANSWERED).scalars())
    for session in following:
        first = by_session[session].pop(0)
        answer = first["id"] if first["response_id"] == first["id"] else None
        tx.rows(_follow_on(tx.connection.dialect.name), **first, answer=answer, now=tx.now)
    tx.insert(exchanges, [row for rows in by_session.values() for row in rows])


@cache
def _follow_on(dialect: str) -> Executable:
    """Make a session's unanswered exchange ready, and add the next unless that is its `answer`."""
    changed = ["state", "due_at", "response_id"]
    kept = ["id", "session", "files", "attempts"]
    given = {name: bindparam(name, type_=_x[name].type) for name in (*kept, *changed)}
    now, answer = bindparam("now", type_=Instant), bindparam("answer", type_=_x.id.type)
    closed = select(SPACE, *_x[tuple(kept)], literal("ready"), now, answer).where(
        _x.state == "unanswered",
        _x.space_id == SPACE,
        _x.session == given["session"],
        # A staged write adds its later rows first. Given a bare `id`, SQLite scans the queue by it.
        _x.id + 0 < given["id"],
    )
    added = select(SPACE, *given.values()).where(answer.is_(None) | ~closed.exists())
    insert = insert_into(dialect, exchanges).from_select(
        ["space_id", *given], closed.union_all(added)
    )
    values = {name: insert.excluded[name] for name in changed}
    return insert.on_conflict_do_update(index_elements=exchanges.primary_key, set_=values)


def waiting_spaces(connection: Connection, only: str | None) -> list[tuple[str, datetime]]:
    """Each space with a queue, or `only` one, and when its first exchange is due."""
    query = _WAITING_SPACES if only is None else _WAITING_SPACE
    return [
        (name, due)
        for name, due in prepared.rows(connection, query, {"digest": digest(only or "")})
    ]


def claim(
    tx: Tx, token: str, due_by: datetime, wall_time: datetime, until: datetime, limit: int
) -> list[Queued]:
    """Take the space's oldest due exchanges, or none while another worker is at work on it."""
    if tx.rows(_HELD, now=wall_time):
        return []
    taken = [Queued(*row) for row in tx.rows(_DUE, by=due_by, most=limit)]
    ids = [one.id for one in taken]
    tx.rows(_CLAIM, ids=ids, state="ready", claim=token, claimed_until=until, error=None)
    return taken


def extend_claim(tx: Tx, token: str, until: datetime | None) -> None:
    """Hold the claimed exchanges until a later time or, with None, let them go."""
    tx.rows(_EXTEND, token=token, claimed_until=until)


def finish(tx: Tx, token: str, ids: Sequence[int]) -> bool:
    """Take exchanges off the queue. False if they were forgotten or taken over meanwhile."""
    return bool(tx.rows(_FINISH, token=token, ids=ids))


def fail(tx: Tx, token: str, id: int, error: str, retry_at: datetime | None) -> None:
    """Count a failed attempt. With no `retry_at`, set the exchange aside."""
    outcome = {"state": "failed"} if retry_at is None else {"due_at": retry_at}
    # A claim clears the error, so there is one only if `shorten_errors` has come by since.
    kept = case((_x.error.is_(None), error), else_=_kind(error))
    counted = {"attempts": _x.attempts + 1, "error": kept, "claim": None, "claimed_until": None}
    tx.update(exchanges, _x.id == id, _x.claim == token, **counted, **outcome)


def failed(tx: Tx) -> list[Queued]:
    """The exchanges that were set aside."""
    return [Queued(*row) for row in tx.run(_ROWS.where(_x.state == "failed").order_by(_x.id))]


def retry_failed(tx: Tx, now: datetime) -> int:
    """Queue the exchanges that were set aside again, and count them."""
    afresh = {"state": "ready", "attempts": 0, "error": None, "due_at": now}
    return tx.update(exchanges, _x.state == "failed", **afresh)


def untried_elsewhere(tx: Tx, session: str) -> set[str]:
    """The states of the space's exchanges that were never tried, outside `session`."""
    return {state for (state,) in tx.rows(_UNTRIED, besides=session)}


def stop_waiting_elsewhere(tx: Tx, session: str, now: datetime) -> None:
    """Make the unanswered turns of the space's other sessions due."""
    tx.update(exchanges, _x.state == "unanswered", _x.session != session, state="ready", due_at=now)


def counts(connection: Connection) -> tuple[int, int]:
    """How many exchanges wait in the whole store, and how many were set aside."""
    query = select(func.count().filter(_WAITING), func.count().filter(_x.state == "failed"))
    waiting, set_aside = connection.execute(query).one()
    return waiting, set_aside


def drop_with(tx: Tx, turn_ids: Sequence[int]) -> None:
    """Delete the exchanges that hold any of these turns."""
    for batch in batches(turn_ids):
        tx.delete(exchanges, _x.id.in_(batch) | _x.response_id.in_(batch))


def shorten_errors(tx: Tx) -> None:
    """Cut errors down to their kind, those under way too: they may quote any memory."""
    for one in tx.run(_ROWS.where(_x.error.is_not(None) | _x.claim.is_not(None))).all():
        tx.run(_UPDATE, which=one.id, error=_kind(one.error or ""))


def _kind(error: str) -> str:
    kind = error.partition("(")[0]
    return kind if kind.isidentifier() else "Exception"
