"""Gathering what the model is shown for one turn."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import PurePath

from memkit import blocks
from memkit.blocks import choosing
from memkit.entries import GLOBAL, Concept, has_expired
from memkit.errors import StorageError
from memkit.recall import recaps
from memkit.recall.request import Opening, Request
from memkit.recall.search import search
from memkit.results import About, Context, Hit, Hits, Why
from memkit.storage.filter import Filter
from memkit.storage.ledger import SpaceState, Tx, borrowed, bumps, concepts, sessions, topics
from memkit.storage.ledger.changes import Watch
from memkit.storage.ledger.documents import listing
from memkit.storage.ledger.entries import touching
from memkit.storage.ledger.sessions import Carried
from memkit.storage.view import View
from memkit.text.digests import digest, text_number
from memkit.writing import documents

logger = logging.getLogger("memkit")

# A read-only view has nothing else to write, so it notes a session's turns only this often.
_SEEN_LATELY = timedelta(minutes=1)


def assemble(
    view: View,
    query: str,
    *,
    session: str | None,
    topic: str | None,
    visible: frozenset[str],
    loadable: bool,
) -> Context:
    """Both blocks for a turn."""
    carried, policy = opening(view, session, loadable), view.policy
    first = Opening(carried.block or "", frozenset(carried.shown))
    states = view.catch_up() if query.strip() else {}
    hits = recall(view, states, query, session, topic or carried.topic, first, visible)
    now = view.store.now()
    block = blocks.recall_block(
        hits, query, scope=view.scope, policy=policy, loadable=loadable, now=now
    )
    shown = tuple(hit for hit in hits if hit.entry.ref in block.shown)
    if session is None:
        count_recall(view, shown)
    elif (
        not view.read_only or hits.topic != carried.topic or now - carried.last_seen > _SEEN_LATELY
    ):
        with _bookkeeping(), _writable(view).writing() as tx:
            mark_seen(view, tx, session, loadable, hits.topic)
            if query.strip() and not view.read_only:
                count_turn(view, tx, shown, hits.topic)
    return Context(carried.block or "", block.text, hits.topic, shown)


def recall(
    view: View,
    states: Mapping[str, SpaceState],
    query: str,
    session: str | None,
    topic: str | None,
    first: Opening,
    visible: frozenset[str],
    watch: Watch | None = None,
) -> Hits:
    """The hits for a turn, less what the session block `first` or the `visible` texts show."""
    if not query.strip():
        return Hits(topic=topic)
    request = Request(
        query,
        Filter(scope=view.scope),
        k=blocks.hits_for(query, view.policy),
        topic=topic,
        session=session,
        opening=first,
        visible=frozenset(map(text_number, visible)),
        learned_places=view.policy.learned_places,
        watch=watch,
    )
    return search(view, states, request)


def count_turn(view: View, tx: Tx, shown: Sequence[Hit], topic: str | None) -> None:
    """Bump the concepts that a recall block shows, and the turn's topic."""
    bumps.concepts(tx, _concept_ids(shown))
    if topic:
        topics.touch(tx, view.home, topic)


def mark_seen(view: View, tx: Tx, session: str, loadable: bool, topic: str | None) -> None:
    """Note that a session goes on, and with which topic."""
    sessions.mark_seen(tx, session, variant(view, loadable), topic, tx.now)


def variant(view: View, loadable: bool) -> bytes:
    """What tells apart the views that share a session, and each need a session block."""
    return digest(view.scope or "", str(loadable), *view.also)


def count_recall(view: View, hits: Sequence[Hit]) -> None:
    """Bump the concepts that a recall gave, unless the view may not."""
    if (ids := _concept_ids(hits)) and not view.read_only:
        with _bookkeeping(), view.writing() as tx:
            bumps.concepts(tx, ids)


def for_file(view: View, path: str, *, loadable: bool) -> str:
    """The file block: the turns that touched it, then what is recalled for it. No bump."""
    policy = view.policy
    hits = search(
        view, view.catch_up(), Request(path, Filter(scope=view.scope), policy.file_titles)
    )
    with view.reading() as tx:
        turns = touching(tx, view.scope, PurePath(path), policy.file_titles)
    found = [Hit(turn, 1.0, None, Why(exact=1.0)) for turn in turns]
    found += [hit for hit in hits if hit.entry not in turns][: policy.file_titles - len(turns)]
    return blocks.file_block(found, path, scope=view.scope, policy=policy, loadable=loadable).text


def about(view: View) -> About:
    """The newest quotes, and the notes of every scope that the view reads."""
    with view.reading() as tx:
        quotes = concepts.newest_quotes(tx, tx.policy.session_quotes)
        notes = listing(tx, view.scope, notes=True)
    return About(tuple(quotes), {one.scope: one.text for one in notes})


def opening(view: View, session: str | None, loadable: bool) -> Carried:
    """The session's block as it stands, or a new one, stored so that every process shows it."""
    kind = variant(view, loadable)
    if session is not None:
        with view.reading() as tx:
            carried = sessions.carried(tx, session, kind)
            if carried and _still_holds(tx, carried):
                return carried
    if session is not None and not view.store.ledger.is_held_up():
        # Built under the space's lock, so that it cannot show what is being forgotten.
        with _bookkeeping():
            view.store.learner.catch_up(view, session)
            with _writable(view).writing() as tx:
                carried = sessions.carried(tx, session, kind)
                if not (carried and _still_holds(tx, carried)):
                    carried = _build(
                        view, tx, session, loadable, carried.topic if carried else None
                    )
                    sessions.carry(tx, session, kind, carried)
            return carried
    with view.reading(snapshot=True) as tx:
        return _build(view, tx, session, loadable, None)


def _still_holds(tx: Tx, carried: Carried) -> bool:
    idle = timedelta(hours=tx.policy.session_idle_hours)
    if carried.block is None or tx.now - carried.last_seen >= idle:
        return False
    # Few blocks show an end, and the others need no look at their entries.
    refs = [ref for ref in carried.shown if isinstance(ref, str) or "expires" in carried.block]
    # A shared space has its own lock, so it may have forgotten an entry as the block was stored.
    found = borrowed.found(tx, refs)
    return len(found) == len({*refs}) and not any(has_expired(one, tx.now) for one in found)


def _build(view: View, tx: Tx, session: str | None, loadable: bool, topic: str | None) -> Carried:
    policy, scope, shared = tx.policy, view.scope, [tx.beside(space) for space in view.also]
    chosen = choosing.together([choosing.choose(one, scope) for one in (tx, *shared)], policy)
    block = blocks.session_block(
        chosen.leading,
        chosen.quotes,
        [notes for one in (tx, *shared) for notes in documents.notes(one, GLOBAL, view.home)],
        topics.strongest(tx, scope, policy.session_topics),
        scope=scope,
        policy=policy,
        loadable=loadable,
        now=tx.now,
        last_time=recaps.latest(tx, scope, session),
    )
    return Carried(block.text, block.shown, topic, tx.now)


def _writable(view: View) -> View:
    """What a session carries is not memory, so a read-only view keeps it too."""
    return replace(view, read_only=False)


def _concept_ids(hits: Sequence[Hit]) -> list[int]:
    return [
        hit.entry.id for hit in hits if isinstance(hit.entry, Concept) and not hit.entry.shared_by
    ]


@contextmanager
def _bookkeeping() -> Iterator[None]:
    """A store that can be read but not written, such as on a full disk, still gives its answer."""
    try:
        yield
    except StorageError as error:
        logger.warning("Recalled without updating weights or the session: %s", error)
