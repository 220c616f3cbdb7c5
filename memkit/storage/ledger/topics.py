"""Topics, weighted per scope."""

from collections.abc import Collection

from sqlalchemy import select

from memkit import weights
from memkit.entries import GLOBAL, Topic
from memkit.storage.ledger import bumps
from memkit.storage.ledger.schema import entries, topics
from memkit.storage.ledger.spaces import SPACE, Tx

_t = topics.c
_ALL = select(_t.name, _t.weight, _t.last_touched, _t.scope).where(_t.space_id == SPACE)


def strongest(tx: Tx, scope: str | None, k: int) -> list[Topic]:
    """The `k` strongest topics that `scope` reads, each name once."""
    policy = tx.policy
    best: dict[str, Topic] = {}
    for name, weight, touched, own_scope in tx.rows(_ALL):
        if scope is None or own_scope in (scope, GLOBAL):
            now = weights.decayed(weight, touched, tx.now, policy.topic_half_life_days, policy)
            if name not in best or now > best[name].weight:
                best[name] = Topic(name, now, own_scope)
    return sorted(best.values(), key=lambda topic: (-topic.weight, topic.name))[:k]


def touch(tx: Tx, scope: str, name: str) -> Topic:
    """Create a topic, or bump it."""
    return Topic(name, bumps.topic(tx, scope, name), scope)


def names(tx: Tx) -> list[str]:
    """The names of the space's topics."""
    return list(tx.run(select(_t.name).where(_t.space_id == SPACE).distinct()).scalars())


def drop_unused(tx: Tx, names: Collection[str]) -> set[str]:
    """Delete those of `names` that no concept has any more, and give them."""
    e = entries.c
    used = select(e.topic).where(e.space_id == SPACE, e.type == "concept").distinct()
    unused = set(names) - set(tx.run(used).scalars()) if names else set()
    for name in unused:
        tx.delete(topics, _t.name == name)
    return unused
