"""What became of an entry since it was said: replaced, perhaps changed, or expired."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from memkit.entries import GLOBAL, Concept, Quote, has_expired
from memkit.storage.ledger import Tx, changes
from memkit.storage.ledger.changes import Linked
from memkit.text.fingerprints import fingerprint

_MOST_NEWER = 2


@dataclass(slots=True)
class News:
    """What the model must be told beside one entry."""

    newer: list[Concept | Quote] = field(default_factory=list)
    """Current entries that replace what it says, or perhaps do. The last said comes first."""
    replaced_by: int | None = None
    """The one of them that surely does."""
    expired: list[Concept | Quote] = field(default_factory=list)
    """What was learned from a turn, and has expired."""


def of(tx: Tx, ids: Collection[int], scope: str | None) -> dict[int, News]:
    """The news, as far as `scope` reads it, of those entries that have any."""
    read = with_trail(tx, changes.linked(tx, ids, with_news=True), ids)
    return among(read, ids, scope, tx.now)


def with_trail(tx: Tx, read: Mapping[int, Linked], ids: Iterable[int]) -> Mapping[int, Linked]:
    """`read`, and every entry that its `ids` lead to, which are read a step at a time."""
    step = _with_news(read, ids)
    seen = {one.entry.id for one in step}
    while step:
        reached = {one.replaced_by for one in _learned(step) if one.replaced_by}
        reached.update(id for one in step for id in (*one.newer, *one.overtaken))
        read = {**read, **changes.linked(tx, reached - read.keys())}
        step = [read[id] for id in reached - seen if id in read]
        seen |= reached
    return read


def among(
    read: Mapping[int, Linked], ids: Iterable[int], scope: str | None, now: datetime
) -> dict[int, News]:
    """`of`, for entries that have been read `with_trail`."""
    if not (told := _with_news(read, ids)):
        return {}
    trail = _Trail(read, scope, now)
    return {one.entry.id: trail.news_of(one.entry.id) for one in told}


def _with_news(read: Mapping[int, Linked], ids: Iterable[int]) -> list[Linked]:
    return [one for one in map(read.get, ids) if one and (one.newer or one.overtaken)]


class _Trail:
    def __init__(self, read: Mapping[int, Linked], scope: str | None, now: datetime) -> None:
        self._now, self._scope, self._read = now, scope, read
        self._entries = {one.id: one for one in _learned(read.values())}

    def news_of(self, id: int) -> News:
        news, leads = News(), list(self._read[id].newer)
        for lesson in filter(None, map(self._entries.get, self._read[id].overtaken)):
            latest = self._latest(lesson.id)
            if latest and fingerprint(latest) != fingerprint(lesson):
                news.replaced_by = latest.id
                leads.insert(0, latest.id)
            elif has_expired(lesson, self._now):
                news.expired.append(lesson)
            elif latest:
                leads += self._read[latest.id].newer
        for lead in leads:  # which grows, so that a change of a change is shown too
            newer = self._latest(lead)
            if newer is None or newer.id == id or has_expired(newer, self._now):
                continue
            if newer not in news.newer and len(news.newer) < _MOST_NEWER:
                news.newer.append(newer)
                leads += self._read[newer.id].newer
        news.newer.sort(key=lambda one: (one.created_at, one.id), reverse=True)
        return news

    def _latest(self, id: int) -> Concept | Quote | None:
        """The current entry that `id` is, or has been replaced by."""
        entry = self._entries.get(id)
        for _ in self._entries:  # bounded, since a restored file can say anything
            if entry is None or entry.replaced_at is None:
                break
            entry = self._entries.get(entry.replaced_by or 0)
        if entry is None or entry.replaced_at:
            return None
        return entry if self._scope is None or entry.scope in (self._scope, GLOBAL) else None


def _learned(read: Iterable[Linked]) -> list[Concept | Quote]:
    return [one.entry for one in read if isinstance(one.entry, Concept | Quote)]
