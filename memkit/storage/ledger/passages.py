"""The passage log of a space, and the vectors made from it.

Additions and removals take their numbers from one counter, so whatever follows the log (the
vectors, Chroma, a process's cache) needs to remember only the last number it has seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Executable,
    Select,
    bindparam,
    func,
    select,
    type_coerce,
)

from memkit.checks import MAX_ID
from memkit.entries import Passage
from memkit.storage.ledger.prepared import Rows, among_ids
from memkit.storage.ledger.schema import entries, passages, progress, removals, vectors
from memkit.storage.ledger.spaces import SPACE, Tx, batches

_STORED = np.dtype("<f2")

_p, _v, _r, _e = passages.c, vectors.c, removals.c, entries.c
_SPANS = select(_p.id, _p.entry_id, _p.start, _p.end).where(_p.space_id == SPACE)
_OF_AN_ENTRY = _SPANS.where(_p.entry_id == bindparam("which"))
_UPDATE = passages.update().where(_p.space_id == SPACE, _p.id == bindparam("which"))


def _stretch(query: Select[*tuple[Any, ...]], id: Column[int]) -> Executable:
    """The `most` first rows of `query` that lie `after` one number of the log, `until` another."""
    within = id.table.c.space_id == SPACE, id > bindparam("after"), id <= bindparam("until")
    return query.where(*within).order_by(id).limit(bindparam("most", MAX_ID, BigInteger))


_GENERATION = bindparam("which", type_=BigInteger)
_SPANS_BETWEEN = _stretch(select(*_SPANS.selected_columns), _p.id)
_REMOVED = _stretch(select(_r.passage_id), _r.id)
_VECTORS = _stretch(
    select(_v.passage_id, _v.vector).where(_v.generation == _GENERATION), _v.passage_id
)
_ENCODED = select(_v.passage_id, _v.vector, _v.tokens).where(
    _v.space_id == SPACE, _v.generation == _GENERATION, among_ids(_v.passage_id)
)
_WRITTEN = type_coerce(func.coalesce(_e.updated_at, _e.created_at), BigInteger)
_LOG = _stretch(
    select(_p.id, _p.entry_id, _p.start, _p.end, _p.terms)
    .add_columns(_e.type, _e.scope, _WRITTEN, _e.session, _e.role, _e.speaker, _e.metadata)
    .join_from(passages, entries, (_e.space_id == _p.space_id) & (_e.id == _p.entry_id)),
    _p.id,
)
_MOVE_MARK = progress.update().where(
    progress.c.space_id == SPACE,
    progress.c.generation == _GENERATION,
    progress.c.embedded < bindparam("until"),
)
_OF_ENTRIES = _p.space_id == SPACE, among_ids(_p.entry_id)
_IDS_OF_ENTRIES = select(_p.id).where(*_OF_ENTRIES)
_DELETE = passages.delete().where(*_OF_ENTRIES)
_DELETE_VECTORS = vectors.delete().where(
    _v.space_id == SPACE,
    _v.generation.in_(select(progress.c.generation).where(progress.c.space_id == SPACE)),
    among_ids(_v.passage_id),
)


@dataclass(frozen=True, slots=True)
class Span:
    """A stored passage: where it lies in which entry."""

    id: int
    entry_id: int
    start: int
    end: int


@dataclass(frozen=True, slots=True, eq=False)
class Encoded:
    """A passage's vector, and its packed token vectors where the embedder has them."""

    passage_id: int
    vector: NDArray[np.float32]
    tokens: bytes | None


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


def add(tx: Tx, cut: Sequence[tuple[int, Passage]]) -> None:
    """Append passages, each with its entry's id."""
    rows = [
        {"id": id, "entry_id": entry_id, "start": p.start, "end": p.end, "terms": p.terms}
        for id, (entry_id, p) in enumerate(cut, tx.head + 1)
    ]
    tx.head += len(rows)
    tx.insert(passages, rows)


def remove(tx: Tx, entry_ids: Sequence[int]) -> None:
    """Take the entries' passages and vectors out, and log that they went."""
    for batch in batches(entry_ids):
        ids = [id for (id,) in tx.rows(_IDS_OF_ENTRIES, ids=batch)]
        tx.rows(_DELETE_VECTORS, ids=ids)
        tx.rows(_DELETE, ids=batch)
        tx.insert(removals, [{"id": n, "passage_id": id} for n, id in enumerate(ids, tx.head + 1)])
        tx.head += len(ids)


def at_least(tx: Tx, count: int) -> bool:
    """Whether the space has `count` passages, and any at all."""
    query = select(passages.c.id).where(passages.c.space_id == SPACE)
    return tx.run(query.offset(max(0, count - 1)).limit(1)).first() is not None


def spans(tx: Tx, *, after: int, until: int, limit: int) -> list[Span]:
    """The first `limit` passages in a stretch of the log."""
    return [Span(*row) for row in tx.rows(_SPANS_BETWEEN, after=after, until=until, most=limit)]


def log(tx: Tx, *, after: int, until: int) -> list[Logged]:
    """The passages in a stretch of the log, in order."""
    return list(map(Logged._make, tx.rows(_LOG, after=after, until=until)))


def encoded(tx: Tx, generation: int, ids: Sequence[int]) -> Rows:
    """The id, stored vector and packed tokens of each of these passages that has a vector."""
    return tx.rows(_ENCODED, which=generation, ids=ids)


def spans_of(tx: Tx, entry_id: int) -> list[Span]:
    """An entry's passages."""
    return [Span(*row) for row in tx.run(_OF_AN_ENTRY, which=entry_id)]


def set_postings(tx: Tx, id: int, postings: bytes) -> None:
    """Replace what was derived from a passage's text."""
    tx.run(_UPDATE, which=id, terms=postings)


def removed(tx: Tx, *, after: int, until: int) -> list[int]:
    """The passages whose removal lies in a stretch of the log."""
    return [id for (id,) in tx.rows(_REMOVED, after=after, until=until)]


def add_vectors(
    tx: Tx, generation: int, made: Sequence[Encoded], *, after: int, until: int
) -> None:
    """Store the vectors for a stretch of the log, and move the `embedded` mark to its end.

    Meanwhile another process may have stored the same ones, or a passage may have been removed.
    One that the embedder had no vector for gets no row, and is matched by keyword.
    """
    alive = {span.id for span in spans(tx, after=after, until=until, limit=len(made))}
    rows = [
        {
            "generation": generation,
            "passage_id": one.passage_id,
            "vector": one.vector.astype(_STORED).tobytes(),
            "tokens": one.tokens,
        }
        for one in made
        if one.passage_id in alive and one.vector.any()
    ]
    tx.insert(vectors, rows, new=False)
    tx.insert(progress, [{"generation": generation, "embedded": 0, "indexed": 0}], new=False)
    tx.rows(_MOVE_MARK, which=generation, until=until, embedded=until)


def note_indexed(tx: Tx, generation: int, mark: int) -> None:
    """Record that the index needs no work up to `mark`."""
    tx.update(progress, progress.c.generation == generation, indexed=mark)


def vectors_between(
    tx: Tx, generation: int, *, after: int, until: int, limit: int = MAX_ID
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The passage ids in a stretch of the log, ascending, and a row of floats for each."""
    rows = tx.rows(_VECTORS, which=generation, after=after, until=until, most=limit)
    return np.array([row[0] for row in rows], np.int64), unpack([row[1] for row in rows])


def width(connection: Connection, generation: int) -> int | None:
    """The dimensions of a generation's vectors, if it has any yet."""
    one = select(vectors.c.vector).where(vectors.c.generation == generation).limit(1)
    stored = connection.scalar(one)
    return None if stored is None else len(stored) // _STORED.itemsize


def unpack(stored: Sequence[bytes]) -> NDArray[np.float32]:
    """Stored vectors as the rows of a matrix."""
    flat = np.frombuffer(b"".join(stored), _STORED).astype(np.float32)
    return flat.reshape(len(stored), -1 if stored else 0)


def drop_generation(tx: Tx, generation: int) -> None:
    """Delete the space's vectors of one generation."""
    tx.delete(vectors, vectors.c.generation == generation)
    tx.delete(progress, progress.c.generation == generation)
