"""What has changed among the entries that a chat's earlier blocks show."""

from collections.abc import Collection
from datetime import datetime

from memkit.blocks.layout import Updates
from memkit.entries import Concept, Entry, Quote, Ref, Turn, has_expired
from memkit.storage.ledger import SpaceState, changes
from memkit.storage.ledger.changes import Watch
from memkit.storage.ledger.entries import entries_by_id
from memkit.storage.ledger.shown import Lines
from memkit.storage.view import View
from memkit.text.digests import text_number

ENDED = -1
_NEVER_REWRITTEN = 0


def state(entry: Entry | None, now: datetime) -> int:
    """A number that changes when a block's line for `entry` no longer tells the truth."""
    if isinstance(entry, Turn):
        return _NEVER_REWRITTEN
    if entry is None or _has_ended(entry, now):
        return ENDED
    return text_number(entry.text)


def found(view: View, refs: Collection[Ref], own: SpaceState | None = None) -> dict[Ref, Entry]:
    """Those of `refs` that are still in a space that the view reads."""
    entries: list[Entry] = []
    # A ref into a space that the view was not granted comes back whole, and is no number.
    held = [(holder, str(id)) for holder, id in map(view.holder, refs) if str(id).isdecimal()]
    for space in view.spaces:
        if ids := [int(id) for holder, id in held if holder.space == space.space]:
            with space.reading(own if space is view else None) as tx:
                entries += entries_by_id(tx, ids).values()
    return {entry.ref: entry for entry in entries}


def watching(lines: Lines, opened: datetime) -> Watch:
    """What `since` needs of the view's own space."""
    return Watch([ref for ref in _watched(lines) if isinstance(ref, int)], opened)


def since(view: View, own: SpaceState | None, lines: Lines, watch: Watch) -> Updates:
    """What was replaced, rewritten or ended among `lines`, and what was pinned meanwhile."""
    watched, now = _watched(lines), view.store.now()
    shared = [ref for ref in watched if isinstance(ref, str)]
    present = found(view, shared) if shared else {}
    if watch.found is None:
        with view.reading(own) as tx:
            changes.linked(tx, (), watch=watch)
    present |= {entry.id: entry for entry in watch.found or ()}
    # No message is like an allergy, so recall would never bring one up.
    entries = {ref: one for ref, one in present.items() if ref not in lines and view.reads(one)}
    replaced: dict[Ref, Ref] = {}
    ended = []
    for ref in (ref for ref, n in watched.items() if state(present.get(ref), now) != n):
        if (heir := _heir(view, present.get(ref), now)) is None:
            ended.append(ref)
        else:
            entries[heir.ref], replaced[ref] = heir, heir.ref
    current = [entry for entry in entries.values() if not _has_ended(entry, now)]
    return Updates(current, replaced, ended)


def _watched(lines: Lines) -> Lines:
    return {ref: n for ref, n in lines.items() if n not in (_NEVER_REWRITTEN, ENDED)}


def _heir(view: View, entry: Entry | None, now: datetime) -> Entry | None:
    """The entry itself if it still holds, else the one that holds in its place."""
    while isinstance(entry, Concept | Quote) and entry.replaced_by is not None:
        with view.holder(entry.ref)[0].reading() as tx:
            entry = entries_by_id(tx, [entry.replaced_by]).get(entry.replaced_by)
    return entry if entry and view.reads(entry) and not _has_ended(entry, now) else None


def _has_ended(entry: Entry, now: datetime) -> bool:
    if isinstance(entry, Concept | Quote):
        return entry.replaced_at is not None or has_expired(entry, now)
    return not entry.text  # notes can be emptied
