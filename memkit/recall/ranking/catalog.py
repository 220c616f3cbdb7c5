"""A space's passages as columns of numbers: all that ranking knows before it reads any text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Self

import numpy as np

from memkit.arrays import Ints, Mask, places_in, run_starts
from memkit.entries import ENTRY_TYPES
from memkit.metadata import NO_ROWS, Table
from memkit.recall.ranking.postings import Postings

TURN = ENTRY_TYPES.index("turn")
NOWHERE = -1


@dataclass(frozen=True, slots=True, eq=False)
class Facts:
    """A row for each passage, in the order of the log, where an entry's passages lie together."""

    id: Ints
    entry: Ints
    ordinal: Ints
    """Which of its entry's passages it is, from 0."""
    siblings: Ints
    """How many passages its entry has."""
    start: Ints
    end: Ints
    type: Ints
    """A place in `ENTRY_TYPES`."""
    scope: Ints
    session: Ints
    speaker: Ints
    """These three are `code`s."""
    assistant: Mask
    """Whether it is the assistant's or a tool's, and so not the person's."""
    tool: Mask
    at: Ints
    """In microseconds since 1970."""
    length: Ints
    """In terms."""
    digest: Ints
    features: Ints
    first_day: Ints
    last_day: Ints
    telling: Ints
    """From 1, if it tells something of its speaker, down to -2, if it does nothing but ask."""

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*[column.take(rows) for column in _columns_of(self)])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of all `parts`, in order."""
        return cls(*(np.concatenate([getattr(one, name) for one in parts]) for name in _COLUMNS))

    def numbered(self) -> Self:
        """These facts with `ordinal` and `siblings` worked out. No entry may be here in part."""
        starts = run_starts(self.entry)
        counts = np.diff(starts, append=len(self))
        ordinal = np.arange(len(self)) - starts.repeat(counts)
        siblings = counts.repeat(counts)
        return replace(self, ordinal=ordinal.astype(np.int32), siblings=siblings.astype(np.int32))


_COLUMNS = tuple(column.name for column in fields(Facts))
_columns_of = attrgetter(*_COLUMNS)


def code(name: str | None) -> int:
    """The number that stands for a scope, session or speaker within this process."""
    return hash(name) if name else 0


@dataclass(frozen=True, slots=True, eq=False)
class Catalog:
    """Never changed, so threads share it freely. A removed passage keeps its row, not `alive`."""

    facts: Facts
    alive: Mask
    before: Ints
    after: Ints
    """For a turn's first row, the first row of its neighbour in the session, or `NOWHERE`."""
    postings: Postings = field(default_factory=Postings)
    metadata: Table = NO_ROWS
    speakers: frozenset[str] = frozenset()
    size: int = 0
    """How many passages are alive."""
    mean_length: float = 1.0

    @classmethod
    def empty(cls, like: Facts) -> Self:
        """A catalog with no rows."""
        none = np.zeros(0, np.int64)
        return cls(like[none], none.astype(np.bool_), none, none)

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        columns = [getattr(self.facts, name) for name in _COLUMNS]
        arrays = sum(one.nbytes for one in (*columns, self.alive, self.before, self.after))
        return (
            arrays
            + self.postings.nbytes
            + self.metadata.nbytes
            + sum(100 + len(name) for name in self.speakers)
        )

    def first_rows(self, rows: Ints) -> Ints:
        """For each of `rows`, the row of its entry's first passage."""
        return rows - self.facts.ordinal[rows]

    def changed(
        self, added: Facts, postings: Postings, speakers: set[str], removed: Sequence[int]
    ) -> Self:
        """This catalog with more passages, whose terms are in `postings`, and less some by id."""
        facts = Facts.joined([self.facts, added])
        alive = np.concatenate([self.alive, np.ones(len(added), np.bool_)])
        gone = places_in(facts.id, np.array(removed, np.int64))
        gone = gone[gone != NOWHERE]
        alive[gone] = False
        unlinked = np.full(len(added), NOWHERE)
        before, after = (np.concatenate([links, unlinked]) for links in (self.before, self.after))
        sessions = np.unique(np.concatenate([added.session, facts.session[gone]]))
        _link(facts, alive, sessions[sessions != 0], before, after)
        size = int(np.count_nonzero(alive))
        return replace(
            self,
            facts=facts,
            alive=alive,
            before=before,
            after=after,
            postings=postings,
            speakers=self.speakers | speakers,
            size=size,
            mean_length=max(1.0, float(facts.length.sum(where=alive)) / max(size, 1)),
        )


def _link(facts: Facts, alive: Mask, sessions: Ints, before: Ints, after: Ints) -> None:
    """Join each turn of `sessions` to the one recorded before it."""
    rows = np.flatnonzero(np.isin(facts.session, sessions, kind="sort") & alive)
    rows = rows[facts.ordinal[rows] == 0]
    rows = rows[np.argsort(facts.session[rows], kind="stable")]
    together = facts.session[rows[1:]] == facts.session[rows[:-1]]
    before[rows], after[rows] = NOWHERE, NOWHERE
    before[rows[1:][together]] = rows[:-1][together]
    after[rows[:-1][together]] = rows[1:][together]
