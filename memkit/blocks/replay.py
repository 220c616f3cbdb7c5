"""Requests that only grow: each one repeats the blocks of the one before, and adds its own.

Providers cache the start of a request, and some refuse a model's reasoning once anything before
it has changed. So the ledger keeps each block with the place where it went, and a seal over all
the blocks of that request. If the seal still fits, the next request extends it. If not, whatever
the cause, all earlier recall blocks go at once, and the reasoning made under them goes too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from memkit import blocks
from memkit.blocks import context, escaping, updates
from memkit.blocks.layout import Block, Updates, new_day, today_in
from memkit.blocks.lines import replaced_by
from memkit.entries import Entry, Ref, Turn
from memkit.policy import Policy
from memkit.recall.request import Opening
from memkit.results import Hit, Hits, Shown
from memkit.storage.ledger import SpaceState, Tx, borrowed, shown
from memkit.storage.ledger.shown import Lines, Sent
from memkit.storage.view import View
from memkit.text.digests import short_name


@dataclass(frozen=True, slots=True)
class History:
    """Where a request stands in its conversation."""

    places: Sequence[str] = ()
    """A name for each of the user's messages, made of all that was said up to it."""
    extends: Sequence[str] = ()
    """Those with which the request before this one may have ended, the latest first."""
    answers: int = 0
    """How many messages are the assistant's."""
    visible: Callable[[], frozenset[str]] = frozenset
    """The texts that the model sees anyway."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """What the model can take. Tokens are as `count` sees them."""

    loadable: bool = False
    is_repeated: bool = True
    """False for a framework that builds each request anew, so that no block's text is kept."""
    replayed: int = 0
    """The most tokens for earlier recall blocks."""
    room: int | None = None
    """The most for all blocks together."""
    spare: int | None = None
    """The same as an estimate, for which only earlier recall blocks are given up."""
    count: Callable[[str], int] = blocks.count_tokens


@dataclass(frozen=True, slots=True)
class Draft:
    """A request's blocks, and what the ledger is to keep of them."""

    session_block: str = ""
    recall_blocks: Mapping[str, str] = field(default_factory=dict)
    """By place."""
    stale: int = 0
    """How many of the assistant's messages, from the first, must go without their reasoning."""
    refs: frozenset[Ref] = frozenset()
    """The entries in all the blocks."""
    replayed: int = 0
    """The tokens of the earlier recall blocks."""
    hits: tuple[Hit, ...] = ()
    topic: str | None = None
    own: Sent | None = None
    """The newest block, unless the ledger has it already."""
    opening: Sent | None = None
    """The session block, on the same terms."""
    previous: Sent | None = None
    """The request that this one extends."""
    head: int = 0
    """Where the space's log ended before anything was read."""


def draft(
    view: View,
    states: Mapping[str, SpaceState],
    session: str | None,
    query: str,
    history: History,
    limits: Limits,
    kept: Sequence[Sent],
) -> Draft:
    """The blocks for a request. `kept` is what the ledger has at its places."""
    rows = {sent.place: sent for sent in kept}
    previous = next((rows[place] for place in history.extends if place in rows), None)
    before = history.places[: history.places.index(previous.place) + 1] if previous else ()
    earlier = [rows[place] for place in before if place in rows and rows[place].block]
    held = rows.get(opening_place(view, limits))
    here = history.places[-1] if history.places else ""
    extended = None
    if previous is None or held is None or held.block is None:
        opening = _opening(view, session, limits)
    else:
        opening, repeated = held, _request(held, earlier, here, limits, _stale(previous, history))
        if has_room(repeated, limits) and _is_intact(view, previous, repeated, earlier):
            if previous.place == here:  # A turn goes on that another process began.
                return repeated
            extended = previous
        elif view.store.now() - previous.at >= _idle(view.policy):
            opening = _opening(view, session, limits)

    state, topic = states.get(view.space), (previous or opening).topic
    first = Opening(opening.block or "", frozenset(opening.lines))
    earlier = earlier if extended else []
    watch = updates.watching(_merged([opening, *earlier]), opening.at)
    hits = context.recall(view, states, query, session, topic, first, history.visible(), watch)
    for extending in (extended, None):
        if earlier and not extending:
            earlier, watch = [], updates.watching(opening.lines, opening.at)
        news = updates.since(view, state, _merged([opening, *earlier]), watch)
        own = _newest(view, query, hits, news, here, limits, [opening, *earlier])
        request = _request(opening, [*earlier, own], here, limits, _stale(extending, history))
        if extending is None or has_room(request, limits):
            break
    seal = _seal(request.session_block, [*earlier, own])
    # If two different requests have ended here, a later history may hold the answer to either.
    stale = None if here in rows and rows[here].seal != seal else request.stale
    own = replace(own, seal=seal, stale=stale, beside=list(_merged([opening, *earlier])))
    is_held = not limits.is_repeated or (held is not None and held.block == opening.block)
    return replace(
        request,
        hits=tuple(hit for hit in hits if hit.entry.ref in own.lines),
        topic=hits.topic,
        own=own if limits.is_repeated else replace(own, block=None),
        opening=None if is_held else opening,
        previous=extending,
        head=state.head if state else 0,
    )


def bare(history: History, now: datetime) -> Draft:
    """A request that goes without blocks, since none could be had. The next cannot extend it."""
    own = Sent(place=history.places[-1], at=now) if history.places else None
    return Draft(stale=history.answers, own=own)


def keep(tx: Tx, head: int, session: str, request: Draft, history: History, own: Sent) -> None:
    """Store a request's new blocks, and let go of those that it left behind.

    `head` is where the log ended when `tx` began.
    """
    rows = [own, *filter(None, [request.opening])]
    # Something may have been forgotten since the request was drafted, here or in a shared space.
    has_moved = head != request.head
    refs = {ref for sent in rows for ref in sent.lines if has_moved or isinstance(ref, str)}
    if len(borrowed.found(tx, refs)) < len(refs):
        rows = [replace(sent, block=None, topic=None) for sent in rows]
    if request.previous is None:
        shown.let_go(tx, session, history.places, tx.now - _idle(tx.policy))
    shown.keep(tx, session, rows)


def has_room(request: Draft, limits: Limits) -> bool:
    """Whether a request's blocks are still within `limits`, which shrink as its turn goes on."""
    texts = [request.session_block, *request.recall_blocks.values()]
    bounds = [limits.room, limits.spare if request.replayed else None]
    # No text has more tokens than bytes, so under a large window nothing needs counting.
    most = sum(len(text.encode()) for text in texts)
    tight = [max(bound, 0) for bound in bounds if bound is not None and bound < most]
    is_too_long = bool(tight) and sum(map(limits.count, texts)) > min(tight)
    return request.replayed <= limits.replayed and not is_too_long


def opening_place(view: View, limits: Limits) -> str:
    """Where a session's block is kept for this kind of view."""
    return context.variant(view, limits.loadable).hex()


def seen_in(view: View, session: str) -> list[Shown]:
    """For each message of a session that went to a model, the entries that went with it."""
    with view.reading() as tx:
        rows = shown.of_messages(tx, session)
    refs = {ref for sent in rows for ref in (sent.turn_id, *sent.lines, *sent.beside)}
    found = {ref: one for ref, one in updates.found(view, refs).items() if view.reads(one)}

    def entries(listed: Sequence[Ref]) -> tuple[Entry, ...]:
        return tuple(found[ref] for ref in listed if ref in found)

    return [
        Shown(
            turn if isinstance(turn := found.get(sent.turn_id), Turn) else None,
            sent.at,
            entries(list(sent.lines)),
            entries([ref for ref in sent.beside if ref not in sent.lines]),
        )
        for sent in rows
        if sent.turn_id in found or sent.turn_id == shown.NO_TURN
    ]


def trimmed(text: str, tokens: int, count: Callable[[str], int]) -> str:
    """Blocks less whole entries, down to `tokens` as the framework's own `count` sees them."""
    while text and (excess := count(text) - tokens) > 0:
        size = blocks.count_tokens(text)
        text = blocks.truncate(text, size * tokens // (tokens + excess)) if tokens > 0 else ""
    return text


def _opening(view: View, session: str | None, limits: Limits) -> Sent:
    carried, now = context.opening(view, session, limits.loadable), view.store.now()
    found = updates.found(view, carried.shown)
    lines: Lines = {ref: updates.state(found.get(ref), now) for ref in carried.shown}
    place = opening_place(view, limits)
    return Sent(place=place, at=now, block=carried.block, lines=lines, topic=carried.topic)


def _is_intact(view: View, previous: Sent, repeated: Draft, earlier: Sequence[Sent]) -> bool:
    """Whether the blocks of the previous request can all be sent again."""
    # Forgetting drops a block's text at once only in the space that forgets.
    shared = [ref for ref in repeated.refs if isinstance(ref, str)]
    is_whole = len(updates.found(view, shared)) == len(shared)
    return is_whole and previous.seal == _seal(repeated.session_block, earlier)


def _stale(extended: Sent | None, history: History) -> int:
    if extended is None or extended.stale is None:
        return history.answers
    return min(extended.stale, history.answers)


def _idle(policy: Policy) -> timedelta:
    return timedelta(hours=policy.session_idle_hours)


def _newest(
    view: View,
    query: str,
    hits: Hits,
    news: Updates,
    place: str,
    limits: Limits,
    before: Sequence[Sent],
) -> Sent:
    """The recall block that tells the model what the blocks `before` it do not."""
    now, policy, (opening, *earlier) = view.store.now(), view.policy, before
    fresh = [hit for n, hit in enumerate(hits) if _adds_to(earlier, hit, n < policy.bodies)]
    texts, today = [sent.block for sent in before if sent.block], today_in(policy, now)
    is_new_day = bool(texts) and not any(today in text.split("\n")[1] for text in texts)
    block, left = Block("", []), _room_after(opening, limits)
    while policy.recall_tokens > 0:
        block = blocks.recall_block(
            fresh, query, scope=view.scope, policy=policy, loadable=limits.loadable,
            now=now, updates=news,
        )  # fmt: skip
        block = new_day(policy, now) if is_new_day and not block.text else block
        if left is None or not block.text or (size := limits.count(block.text)) <= left:
            break
        tokens = min(policy.recall_tokens, block.tokens) * max(left, 0) // size
        block, policy = Block("", []), replace(policy, recall_tokens=tokens)
    known = {one.ref: one for one in (*(hit.entry for hit in fresh), *news.entries)}
    lines: Lines = {ref: updates.state(known.get(ref), now) for ref in block.shown}
    lines |= {old: updates.ENDED for old, new in news.replaced.items() if old != new in lines}
    text, tokens = block.text, block.tokens
    return Sent(place=place, at=now, block=text, lines=lines, tokens=tokens, topic=hits.topic)


def _adds_to(earlier: Sequence[Sent], hit: Hit, gets_a_body: bool) -> bool:
    """Whether a hit tells more than the earlier blocks, which may have only its title."""
    ref = hit.entry.ref
    if not (told := "\n".join(sent.block or "" for sent in earlier if ref in sent.lines)):
        return True
    if hit.replaced_by and replaced_by(hit.entry, hit.replaced_by) not in told:
        return True
    return gets_a_body and not Opening(told).holds(escaping.inert(hit.passage))


def _request(
    opening: Sent, recalled: Sequence[Sent], here: str, limits: Limits, stale: int
) -> Draft:
    return Draft(
        _fitted(opening, limits),
        {sent.place: sent.block for sent in recalled if sent.block},
        stale,
        refs=frozenset(_merged([opening, *recalled])),
        replayed=sum(sent.tokens for sent in recalled if sent.place != here),
    )


def _fitted(opening: Sent, limits: Limits) -> str:
    text = opening.block or ""
    return text if limits.room is None else trimmed(text, limits.room, limits.count)


def _room_after(opening: Sent, limits: Limits) -> int | None:
    return None if limits.room is None else limits.room - limits.count(_fitted(opening, limits))


def _merged(sent: Sequence[Sent]) -> Lines:
    return {ref: state for one in sent for ref, state in one.lines.items()}


def _seal(session_block: str, recalled: Sequence[Sent]) -> str:
    return short_name(session_block, *(sent.place + sent.block for sent in recalled if sent.block))
