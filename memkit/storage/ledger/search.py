"""What recall reads: the passage log with its entries' facts, and vectors by id."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, bindparam, func, select, type_coerce

from memkit.storage.ledger.among import among_ids
from memkit.storage.ledger.schema import entries, passages, vectors
from memkit.storage.ledger.spaces import SPACE, Tx


class Logged(NamedTuple):
    """A passage, and those facts of its entry that cannot change while the passage lasts."""

    id: int
    entry_id: int
    start: int
    end: int
    postings: bytes
    type: str
    scope: str
    microseconds: int
    session: str | None
    role: str | None
    speaker: str | None
    metadata: dict[str, Any] | None


_p, _e, _v = passages.c, entries.c, vectors.c
_WRITTEN = type_coerce(func.coalesce(_e.updated_at, _e.created_at), BigInteger)
_LOG = (
    select(_p.id, _p.entry_id, _p.start, _p.end, _p.terms)
    .add_columns(_e.type, _e.scope, _WRITTEN, _e.session, _e.role, _e.speaker, _e.metadata)
    .join_from(passages, entries, (_e.space_id == _p.space_id) & (_e.id == _p.entry_id))
    .where(_p.space_id == SPACE, _p.id > bindparam("after"), _p.id <= bindparam("until"))
    .order_by(_p.id)
)
_ENCODED = select(_v.passage_id, _v.vector, _v.tokens).where(
    _v.space_id == SPACE, _v.generation == bindparam("generation"), among_ids(_v.passage_id)
)


def log(tx: Tx, *, after: int, until: int) -> list[Logged]:
    """The passages in a stretch of the log, in order."""
    return list(map(Logged._make, tx.rows(_LOG, after=after, until=until)))


def encoded(tx: Tx, generation: int, ids: Sequence[int]) -> list[tuple[int, bytes, bytes | None]]:
    """The id, stored vector and packed tokens of each of these passages that has a vector."""
    found = tx.rows(_ENCODED, generation=generation, ids=ids)
    return [(id, vector, tokens) for id, vector, tokens in found]
