"""`weights.used` in SQL, so that a recall's bumps take one statement and no read."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Double,
    Executable,
    bindparam,
    case,
    cast,
    func,
    null,
    type_coerce,
)

from memkit import weights
from memkit.storage.ledger.entries import PINNED_ORDER
from memkit.storage.ledger.prepared import among_ids
from memkit.storage.ledger.schema import Instant, entries, topics
from memkit.storage.ledger.spaces import SPACE, Tx, insert_into

_DAY = 86_400e6
_MOST_HALVINGS = 200.0
"""PostgreSQL takes a product that is too small for an error."""
_NOW = bindparam("now", type_=Instant)
_LEAST, _MOST, _BUMP, _HALF_LIFE, _ORDER = (
    bindparam(name, type_=Double) for name in ("least", "most", "bump", "half_life", "order")
)


def _bounded(weight: Any) -> Any:
    return func.least(_MOST, func.greatest(_LEAST, weight), type_=Double)


def _decayed(row: Any) -> Any:
    passed = cast(_NOW, BigInteger) - type_coerce(row.last_touched, BigInteger)
    halvings = func.least(func.greatest(passed / _DAY / _HALF_LIFE, 0.0), _MOST_HALVINGS)
    return _bounded(row.weight * func.power(0.5, halvings, type_=Double))


_e = entries.c
_USED = _bounded(case((_e.pinned, _e.weight), else_=_decayed(_e)) + _BUMP)
_CONCEPTS = (
    entries.update()
    .where(_e.space_id == SPACE, among_ids(_e.id), _e.weight.is_not(None))
    .values(
        weight=_USED,
        last_touched=_NOW,
        access_count=_e.access_count + 1,
        weight_order=case(
            (_e.replaced_at.is_not(None), null()),
            (_e.pinned, _USED + PINNED_ORDER),
            else_=func.ln(_USED, type_=Double) / math.log(2) + _ORDER,
        ),
    )
)


def concepts(tx: Tx, ids: Sequence[int]) -> None:
    """Bump the concepts among `ids` for having been recalled."""
    if ids:
        rule = _rule(tx, tx.policy.half_life_days)
        tx.rows(_CONCEPTS, ids=ids, order=weights.order(1, tx.now), **rule)


def topic(tx: Tx, scope: str, name: str) -> float:
    """Create a topic, or bump it, and give its weight."""
    policy, statement = tx.policy, _topic(tx.connection.dialect.name)
    new = {"of": scope, "called": name, "first": policy.initial_weight}
    return float(tx.rows(statement, **new, **_rule(tx, policy.topic_half_life_days))[0][0])


@cache
def _topic(dialect: str) -> Executable:
    given: Any = {
        "scope": bindparam("of"),
        "name": bindparam("called"),
        "weight": bindparam("first"),
    }
    insert = insert_into(dialect, topics).values(space_id=SPACE, last_touched=_NOW, **given)
    used = {"weight": _bounded(_decayed(topics.c) + _BUMP), "last_touched": _NOW}
    upsert = insert.on_conflict_do_update(index_elements=topics.primary_key, set_=used)
    return upsert.returning(topics.c.weight)


def _rule(tx: Tx, half_life: float) -> dict[str, Any]:
    policy = tx.policy
    bounds = {"least": policy.min_weight, "most": policy.max_weight}
    return {"now": tx.now, "bump": policy.use_bump, "half_life": half_life, **bounds}
