"""Learning concepts, and moving their weights."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from memkit import checks, metadata, weights
from memkit.entries import GLOBAL, KINDS, Concept, title_of
from memkit.errors import InvalidInput
from memkit.policy import Policy
from memkit.storage.ledger import Tx, concepts, entries, topics
from memkit.storage.view import View
from memkit.text.terms import terms
from memkit.writing import replacing, storing


def learn(
    view: View,
    tx: Tx,
    text: object,
    *,
    title: object = None,
    kind: object = None,
    topic: object = None,
    scope: object = None,
    id: object = None,
    pinned: object = checks.NOT_GIVEN,
    replaces: object = None,
    source: object = None,
    labels: object = None,
    expires: object = None,
    slot: str | None = None,
    said_at: datetime | None = None,
    importance: float = 1.0,
) -> Concept:
    """Add a concept, rewrite the one with `id`, or bump the one that says the same.

    `said_at` is given for what the person said themselves. Every check comes before the first
    write, so a refusal leaves the transaction usable.
    """
    if id is not None and replaces is not None:
        raise InvalidInput("Give id (to rewrite a concept) or replaces (to retire one), not both.")
    body, at = checks.text(text), said_at or tx.now
    old = None if id is None else replacing.current(view, tx, id, Concept, "rewritten")
    outdated = replacing.named(view, tx, replaces)
    like = old or (outdated if isinstance(outdated, Concept) else None)
    new = Concept(
        id=0,
        text=body,
        title=checks.title(title) or title_of(body),
        scope=checks.optional_name(scope, "scope") or (like.scope if like else view.home),
        kind=(like.kind if like else "user")
        if kind is None
        else checks.choice(kind, "kind", KINDS),
        topic=checks.topic(topic) or (like.topic if like else None),
        pinned=replacing.pinned(pinned, outdated),
        metadata=old.metadata if old and labels is None else metadata.checked(labels),
        weight=weights.starting(importance, tx.policy),
        created_at=at,
        last_touched=at,
        expires_at=checks.end(expires, at),
    )
    turn_id = replacing.source_turn(view, tx, source)
    rivals = [*(concepts.in_slot(tx, slot) if slot else ()), *filter(None, [outdated])]
    twins = [one for one in replacing.twins_of(tx, new) if not _titled_apart(one, new)]
    twins.sort(key=lambda twin: (twin.scope != GLOBAL, twin.id))
    new = replace(new, pinned=new.pinned or any(twin.pinned for twin in twins))

    if old is not None:
        kept = _rewrite(tx, old, new)
    elif twins and replacing.stands_for(tx, twins[0], new):
        is_repeat = (twins[0].id, turn_id) in concepts.links(tx, of=[twins[0].id])
        weight = twins[0].weight if is_repeat else _again(tx, twins[0], new, said=bool(said_at))
        kept = _merge(tx, twins[0], new, weight)
    else:
        kept = replace(new, id=storing.next_id(tx))
        storing.add(tx, [kept])
    if slot:
        entries.save(tx, kept, slot=slot)
    concepts.link(tx, kept.id, turn_id)
    for twin in twins:
        if kept.scope in (twin.scope, GLOBAL):
            replacing.retire(tx, twin, kept.id, at)
    replacing.settle(
        tx, kept, [rival for rival in rivals if rival not in twins], as_said=bool(said_at)
    )
    if new.topic:
        topics.touch(tx, kept.scope, new.topic)
    return kept


def _titled_apart(one: Concept, other: Concept) -> bool:
    """Whether only their titles name their subjects, as "Bin day" and "Piano" over "Tuesday"."""
    body, first, second = (set(terms(text)) for text in (one.text, one.title, other.title))
    return first != second and not body & (first | second)


def _rewrite(tx: Tx, old: Concept, new: Concept) -> Concept:
    rewritten = replace(
        _reweighed(old, weights.used, tx),
        text=new.text,
        title=new.title,
        kind=new.kind,
        metadata=new.metadata,
        scope=new.scope,
        topic=new.topic,
        pinned=new.pinned or old.pinned,
        expires_at=new.expires_at or old.expires_at,
    )
    storing.rewrite(tx, rewritten)
    if not {*terms(old.text)} <= {*terms(new.text)}:  # Its sources tell what was corrected.
        concepts.unlearn(tx, [turn_id for _, turn_id in concepts.links(tx, of=[old.id])])
    if old.topic and old.topic != new.topic:  # or nothing would tie it to what may be forgotten
        storing.drop_topics(tx, {old.topic})
    return rewritten


def _again(tx: Tx, twin: Concept, new: Concept, *, said: bool) -> float:
    if said:
        return weights.said_again(twin.weight, new.weight, new.created_at, tx.now, tx.policy)
    return weights.used(twin.weight, tx.policy)


def _merge(tx: Tx, twin: Concept, new: Concept, weight: float) -> Concept:
    merged = replace(twin, weight=weight, last_touched=tx.now, topic=twin.topic or new.topic)
    merged = replace(merged, pinned=new.pinned, expires_at=replacing.end_of(tx, twin, new))
    scope = GLOBAL if new.scope == GLOBAL else twin.scope
    merged = replace(merged, scope=scope, metadata=new.metadata or twin.metadata)
    if (merged.scope, merged.metadata) != (twin.scope, twin.metadata):
        storing.refile(tx, merged)
    else:
        entries.save(tx, merged)
    return merged


def judge(view: View, id: object, verdict: Callable[[float, Policy], float]) -> bool:
    """Reinforce or demote a concept. False, and no change, within the refractory period."""
    with view.writing() as tx:
        concept = replacing.current(view, tx, id, Concept, "reinforced or demoted")
        if weights.is_refractory(concepts.last_judged(tx, concept.id), tx.now, tx.policy):
            return False
        entries.save(tx, _reweighed(concept, verdict, tx), last_judged=tx.now)
        return True


def _reweighed(concept: Concept, rule: Callable[[float, Policy], float], tx: Tx) -> Concept:
    return replace(concept, weight=rule(concept.weight, tx.policy), last_touched=tx.now)
