"""What a recall is asked for, and which passages that leaves to look at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np

from memkit.arrays import Mask
from memkit.entries import ENTRY_TYPES, GLOBAL, Entry, Ref, ids_among
from memkit.policy import Policy
from memkit.recall.ranking.catalog import Catalog, Facts, code
from memkit.storage.filter import Filter
from memkit.storage.ledger.changes import Watch

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MOST_SEEN = 100


@dataclass(frozen=True)
class Opening:
    """The session block, and the ids of the entries that it names."""

    text: str = ""
    ids: frozenset[Ref] = frozenset()

    def holds(self, passage: str) -> bool:
        """Whether the block has these words, and not only their entry's title."""
        return " ".join(passage.split()).rstrip(".") in self._words

    @cached_property
    def _words(self) -> str:
        return " ".join(self.text.split())


@dataclass(frozen=True, slots=True)
class Request:
    """One search."""

    query: str
    filter: Filter
    k: int
    topic: str | None = None
    """The turn's topic, unless the hits point to another."""
    session: str | None = None
    """The conversation that the query belongs to, whose last turns explain a follow-up."""
    again: bool = False
    """Whether the query is a message that a recall may just have embedded."""
    exclude: frozenset[Ref] = frozenset()
    """Entries that the model has been shown. They are ranked as ever, and then left out."""
    visible: frozenset[int] = frozenset()
    """The same, by the `text_number` of their text."""
    opening: Opening = field(default_factory=Opening)
    cut: bool = True
    """Whether to leave out what is irrelevant, even if that is everything."""
    among: Mapping[str, Sequence[int]] | None = None
    """By space, the only entries to look at, if the caller has picked them out."""
    learned_places: int = 0
    """How many of the `k` go to the nearest concepts and quotes, which turns would crowd out."""
    watch: Watch | None = None
    """What the caller needs of its own space anyway."""

    @property
    def only_quotes(self) -> bool:
        """Whether quotes alone are asked for. They have no cut: few words tie one to its use."""
        return self.filter.types == frozenset({"quote"})

    @property
    def cuts(self) -> bool:
        """Whether what is irrelevant is left out."""
        return self.cut and not self.only_quotes

    def of_shared(self, space: str) -> "Request":
        """The same for one of `also`, whose entries then go by their own ids."""
        opening = replace(self.opening, ids=ids_among(self.opening.ids, space))
        exclude = ids_among(self.exclude, space)
        return replace(self, session=None, exclude=exclude, opening=opening, watch=None)

    def wanted(self, policy: Policy, spaces: int) -> int:
        """How many unseen candidates it takes from each space to fill `k` places."""
        return max(policy.candidates // spaces, self.k + len(self.opening.ids))

    @property
    def spare(self) -> int:
        """For how many entries that the model is shown anyway a search leaves room."""
        return len(self.exclude) + min(len(self.visible), _MOST_SEEN)

    def has_seen(self, facts: Facts) -> Mask:
        """Which of some passages belong to such an entry."""
        if not self.spare:
            return np.zeros(len(facts), np.bool_)
        seen = np.frombuffer(bytes(map(self.visible.__contains__, facts.digest.tolist())), np.bool_)
        if self.exclude:
            return seen | np.array([id in self.exclude for id in facts.entry.tolist()], np.bool_)
        return seen

    def would_add(self, entry: Entry) -> bool:
        """Whether an entry that was not searched for may join the hits, and would tell anything."""
        if self.filter.is_narrow or entry.type not in (self.filter.types or ENTRY_TYPES):
            return False
        return not (entry.id in self.exclude or entry.id in self.opening.ids)

    def within(self, catalog: Catalog) -> Mask:
        """Which rows of `catalog` pass the filter."""
        facts, allowed, wanted = catalog.facts, catalog.alive, self.filter
        if wanted.scope is not None:
            allowed = allowed & (
                (facts.scope == code(wanted.scope)) | (facts.scope == code(GLOBAL))
            )
        if wanted.types is not None:
            allowed = allowed & np.array([name in wanted.types for name in ENTRY_TYPES])[facts.type]
        if wanted.session is not None:
            allowed = allowed & (facts.session == code(wanted.session))
        if wanted.where is not None:
            allowed = allowed & wanted.where(catalog.metadata)
        if wanted.since is not None:
            allowed = allowed & (facts.at >= (wanted.since - _EPOCH) // _MICROSECOND)
        if wanted.until is not None:
            allowed = allowed & (facts.at <= (wanted.until - _EPOCH) // _MICROSECOND)
        return allowed
