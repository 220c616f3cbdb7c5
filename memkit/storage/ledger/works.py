"""Works as rows, and what recording and forgetting do to them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, select, true

from memkit.entries import GLOBAL, Document, Entry, Quote, Turn, searchable_text
from memkit.errors import InvalidInput, NotFound
from memkit.storage.ledger.entries import ALL, entries_of
from memkit.storage.ledger.schema import entries, sources, work_places, work_steps, works
from memkit.storage.ledger.spaces import SPACE, Tx, batches, readable
from memkit.text.blanking import Redactor


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkRow:
    """A work. `last_step` and `last_n` count its calls and its numbers, and never go back."""

    id: int
    question: str
    scope: str | None
    rooms: bool
    max_images: int
    opened_at: datetime
    updated_at: datetime
    state: str
    steps_left: int
    deepenings_left: int
    turns_left: int
    last_step: int = 0
    last_n: int = 0
    answer_id: int | None = None


@dataclass(frozen=True, slots=True)
class StepRow:
    """One call in a work's trail."""

    step: int
    at: datetime
    action: str
    detail: str


@dataclass(frozen=True, slots=True)
class Place:
    """An entry's number in a work, the step that gave it, and how much of it was brought up."""

    n: int
    entry_id: int
    step: int
    start: int
    end: int
    images: int


def create(tx: Tx, work: WorkRow) -> WorkRow:
    """Store a new work under the space's next number."""
    tx.last_work += 1
    work = replace(work, id=tx.last_work)
    tx.insert(works, [asdict(work)])
    return work


def get(tx: Tx, work_id: int, scope: str | None) -> WorkRow:
    """The work, if a view with `scope` reads everything that it may have shown."""
    found = _works(tx, works.c.id == work_id, readable(works, scope))
    if not found:
        raise NotFound(f"There is no work {work_id} here. List the open works, or open a new one.")
    return found[0]


def listing(tx: Tx, scope: str | None, closed_since: datetime) -> list[WorkRow]:
    """The open works and then the recently closed, each newest first."""
    recent = (works.c.state != "closed") | (works.c.updated_at >= closed_since)
    found = _works(tx, readable(works, scope), recent)
    return sorted(found, key=lambda work: (work.state == "closed", -work.id))


def advance(
    tx: Tx, work: WorkRow, now: datetime, action: str, detail: str = "", new: Sequence[Place] = ()
) -> WorkRow:
    """Store `work` as a call left it, with that call in its trail and the places it gave."""
    work = replace(
        work, updated_at=now, last_step=work.last_step + 1, last_n=work.last_n + len(new)
    )
    tx.update(works, works.c.id == work.id, **asdict(work))
    step = StepRow(work.last_step, now, action, detail)
    tx.insert(work_steps, [{"work_id": work.id, **asdict(step)}])
    tx.insert(work_places, [{"work_id": work.id, **asdict(place)} for place in new])
    return work


def places(tx: Tx, work_id: int) -> list[Place]:
    """What the work has shown and is not forgotten, by number."""
    query = _select(work_places, Place).where(work_places.c.work_id == work_id)
    return [Place(**row) for row in tx.run(query.order_by(work_places.c.n)).mappings()]


def steps(tx: Tx, work_id: int, since: datetime) -> list[StepRow]:
    """The work's trail from `since` on, in order."""
    step = work_steps.c
    query = _select(work_steps, StepRow).where(step.work_id == work_id, step.at >= since)
    return [StepRow(**row) for row in tx.run(query.order_by(step.step)).mappings()]


def drop_steps(tx: Tx, before: datetime) -> None:
    """Delete every work's steps that have had their time."""
    tx.delete(work_steps, work_steps.c.at < before)


def origin(tx: Tx, entry: Entry, scope: str | None) -> Turn | None:
    """The turn that `entry` is, or the latest that it was learned from and `scope` reads."""
    if isinstance(entry, Turn):
        return entry
    taught = select(sources.c.turn_id).where(
        sources.c.space_id == SPACE, sources.c.entry_id == entry.id
    )
    query = ALL.where(entries.c.id.in_(taught), readable(entries, scope))
    found = _turns(tx, query.order_by(entries.c.id.desc()).limit(1))
    return found[0] if found else None


def neighbours(tx: Tx, turn: Turn, scope: str | None, first: int, last: int) -> list[Turn]:
    """The turns of its session from `first` to `last` places after `turn`, which is at 0."""
    session = ALL.where(entries.c.session == turn.session, readable(entries, scope))
    id = entries.c.id
    earlier = session.where(id < turn.id).order_by(id.desc()).limit(max(-first, 0))
    later = session.where(id > turn.id).order_by(id).limit(max(last, 0))
    before = _turns(tx, earlier)[::-1]
    run = enumerate([*before, turn, *_turns(tx, later)], start=-len(before))
    return [each for offset, each in run if first <= offset <= last]


def answer(tx: Tx, work_id: int, entry_id: int, now: datetime, scope: str | None) -> None:
    """Close a work with a new entry as its answer. A retry with the same entry does nothing."""
    work = get(tx, work_id, scope)
    if work.state != "closed":
        advance(tx, replace(work, state="closed", turns_left=0, answer_id=entry_id), now, "close")
    elif work.answer_id != entry_id:
        raise InvalidInput(f"Work {work_id} is closed, so it takes no answer. Leave `work` out.")


def count_user_turns(tx: Tx, n: int, scope: str | None, now: datetime) -> None:
    """Count `n` of the person's turns in `scope` against the kept works that read it."""
    if not (tx.last_work and n):
        return
    reads_it = works.c.scope.is_(None) | (works.c.scope == scope)
    for work in _works(
        tx, works.c.state == "kept", true() if scope in (None, GLOBAL) else reads_it
    ):
        if work.turns_left > n:
            tx.update(works, works.c.id == work.id, turns_left=work.turns_left - n)
        else:
            advance(tx, replace(work, state="closed", turns_left=0), now, "close")


def purge(tx: Tx, forgotten: Sequence[Entry]) -> None:
    """Take entries out of every work, and their words out of every question."""
    if not tx.last_work:
        return
    for ids in batches([entry.id for entry in forgotten]):
        tx.delete(work_places, work_places.c.entry_id.in_(ids))
        tx.update(works, works.c.answer_id.in_(ids), answer_id=None)
    redact = Redactor(_texts(forgotten))
    for work in _works(tx):
        if (question := redact(work.question)) != work.question:
            tx.update(works, works.c.id == work.id, question=question)
    step = work_steps.c
    asked = select(step.work_id, step.step, step.detail).where(
        step.space_id == SPACE, step.action.in_(("open", "search"))
    )
    for row in tx.run(asked).all():
        if (detail := redact(row.detail)) != row.detail:
            tx.update(work_steps, step.work_id == row.work_id, step.step == row.step, detail=detail)


def _texts(forgotten: Iterable[Entry]) -> Iterator[str]:
    for entry in forgotten:
        yield from (searchable_text(entry), entry.title)
        if isinstance(entry, Quote):
            yield entry.context or ""
        elif isinstance(entry, Document):
            yield entry.name


def _works(tx: Tx, *conditions: ColumnElement[bool]) -> list[WorkRow]:
    return [WorkRow(**row) for row in tx.run(_select(works, WorkRow).where(*conditions)).mappings()]


def _turns(tx: Tx, query: Select[Any]) -> list[Turn]:
    return [entry for entry in entries_of(tx, query) if isinstance(entry, Turn)]


def _select(table: Table, shape: type[WorkRow | StepRow | Place]) -> Select[Any]:
    columns = (table.c[field.name] for field in fields(shape))
    return select(*columns).where(table.c.space_id == SPACE)
