"""Entries as rows: storing them, and reading them back by id or in order."""

import json
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import compress
from pathlib import PurePath
from typing import Any

from sqlalchemy import ColumnElement, Select, Text, bindparam, func, select, type_coerce

from memkit import metadata, weights
from memkit.entries import (
    Concept,
    Document,
    Entry,
    Image,
    Quote,
    Turn,
    searchable_text,
    title_of,
)
from memkit.storage.filter import Filter
from memkit.storage.ledger.prepared import among_ids
from memkit.storage.ledger.schema import entries, images
from memkit.storage.ledger.spaces import SPACE, Tx, batches, readable
from memkit.text.fingerprints import fingerprint

PINNED_ORDER = 1e12

_STRETCH = 8192
_e = entries.c
CURRENT = _e.replaced_at.is_(None)
READABLE = readable(entries, func.coalesce(bindparam("scope", type_=Text), _e.scope))
"""For a statement that is built once, and given a view's `scope`."""
ALL = select(entries).where(_e.space_id == SPACE)
_BY_IDS = ALL.where(among_ids(_e.id))
_BY_FINGERPRINT = ALL.where(_e.fingerprint.in_(bindparam("prints", expanding=True)))
_BLANK = dict.fromkeys(_e.keys())
_PLACES = {name: place for place, name in enumerate(_BLANK)}
_ID, _TYPE, _IMAGE_COUNT = (_PLACES[name] for name in ("id", "type", "image_count"))
_CLASSES: dict[str, type[Entry]] = {kind.type: kind for kind in (Turn, Quote, Concept, Document)}
# A field is stored when the schema has a column of its name.
_STORED_FIELDS = {
    kind: {field.name: _PLACES[field.name] for field in fields(kind) if field.name in _e}
    for kind in _CLASSES.values()
}


def entries_by_id(tx: Tx, ids: Sequence[int]) -> dict[int, Entry]:
    """Those of `ids` that exist, in any scope, retired or not."""
    return {one.id: one for one in fetch_entries(tx, _BY_IDS, ids=ids)} if ids else {}


def entries_by_fingerprint(tx: Tx, prints: Sequence[bytes]) -> list[Entry]:
    """The entries that have one of these fingerprints."""
    found = (tx.run(_BY_FINGERPRINT, prints=batch).all() for batch in batches(prints))
    return [entry_in(tx, row) for batch in found for row in batch]


def entries_where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Entry]:
    """The entries that meet `conditions`, by id."""
    return entries_of(tx, ALL.where(*conditions).order_by(_e.id))


def entries_after(
    tx: Tx, after: int, limit: int | None, *conditions: ColumnElement[bool]
) -> list[Entry]:
    """The first `limit` entries with an id above `after` that meet `conditions`."""
    return entries_of(tx, ALL.where(_e.id > after, *conditions).order_by(_e.id).limit(limit))


def page(tx: Tx, wanted: Filter, after: int = 0, limit: int | None = None) -> list[Entry]:
    """The current entries that pass a filter, by id."""
    written = func.coalesce(_e.updated_at, _e.created_at)
    conditions = [CURRENT, readable(entries, wanted.scope)]
    if wanted.types is not None:
        conditions.append(_e.type.in_(wanted.types))
    if wanted.session is not None:
        conditions.append(_e.session == wanted.session)
    if wanted.since is not None:
        conditions.append(written >= wanted.since)
    if wanted.until is not None:
        conditions.append(written <= wanted.until)
    if wanted.where is None:
        return entries_after(tx, after, limit, *conditions)
    labels = select(_e.id, _e.metadata).where(_e.space_id == SPACE, *conditions).order_by(_e.id)
    ids: list[int] = []
    while limit is None or len(ids) < limit:
        if not (rows := tx.run(labels.where(_e.id > after).limit(_STRETCH)).all()):
            break
        passing = wanted.where(metadata.NO_ROWS.extended([row.metadata for row in rows]))
        ids += [row.id for row in compress(rows, passing)]
        after = rows[-1].id
    return [entry for _, entry in sorted(entries_by_id(tx, ids[:limit]).items())]


def touching(tx: Tx, scope: str | None, path: PurePath, limit: int) -> list[Entry]:
    """The newest turns that were recorded with a file, whichever has the longer path to it."""
    name = json.dumps(path.name, ensure_ascii=False).lstrip('"')
    query = select(_e.id, _e.files).where(
        _e.space_id == SPACE,
        _e.files.is_not(None),
        type_coerce(_e.files, Text).contains(name, autoescape=True),
        readable(entries, scope),
    )
    rows = tx.run(query.order_by(_e.id.desc())).all()
    ids = [id for id, files in rows if any(_same_file(path, PurePath(one)) for one in files)]
    return [entry for _, entry in sorted(entries_by_id(tx, ids[:limit]).items(), reverse=True)]


def _same_file(one: PurePath, other: PurePath) -> bool:
    return all(map(operator.eq, reversed(one.parts), reversed(other.parts)))


def entries_of(tx: Tx, query: Select[Any]) -> list[Entry]:
    """The entries of a query built on `ALL`, each concept's weight decayed to now."""
    return [entry_in(tx, row) for row in tx.run(query).all()]


def fetch_entries(tx: Tx, query: Select[Any], **parameters: Any) -> list[Entry]:
    """The same, but quicker, for a query that is built once."""
    return [entry_in(tx, row) for row in tx.rows(query, **parameters)]


def entry_of(row: Mapping[str, Any], pictures: tuple[Image, ...]) -> Entry:
    """The entry that a row holds, with its weight as it was stored."""
    kind = _CLASSES[row["type"]]
    values = {name: row[name] for name in _STORED_FIELDS[kind] if row[name] is not None}
    return _entry(kind, values, pictures)


def _entry(kind: type[Entry], values: dict[str, Any], pictures: tuple[Image, ...]) -> Entry:
    if kind is Turn:
        return new_turn(values | {"images": pictures} if pictures else values)
    values["title"] = values.get("title") or title_of(values["text"])
    return kind(**values)


def derived(entry: Entry) -> dict[str, Any]:
    """The columns that an export leaves out."""
    order = _weight_order(entry) if isinstance(entry, Concept) else None
    return {"fingerprint": fingerprint(entry), "weight_order": order}


def image_of(row: Mapping[Any, Any]) -> Image:
    """The image that a row holds."""
    return Image(row["url"] or row["data"], row["caption"], row["media_type"])


def entry_in(tx: Tx, row: Sequence[Any]) -> Entry:
    """The entry in a row that starts with the columns of `ALL`, as it stands now."""
    kind = _CLASSES[row[_TYPE]]
    values = {name: row[at] for name, at in _STORED_FIELDS[kind].items() if row[at] is not None}
    values["shared_by"] = tx.shared_by
    if kind is Concept and not values.get("pinned"):
        values["weight"] = weights.decayed(
            values["weight"], values["last_touched"], tx.now, tx.policy.half_life_days, tx.policy
        )
    return _entry(kind, values, _images(tx, row[_ID]) if row[_IMAGE_COUNT] else ())


def _images(tx: Tx, entry_id: int) -> tuple[Image, ...]:
    query = select(images).where(images.c.space_id == SPACE, images.c.entry_id == entry_id)
    return tuple(map(image_of, tx.run(query.order_by(images.c.position)).mappings()))


def new_turn(values: dict[str, Any]) -> Turn:
    """A turn whose title comes from its text or, failing that, its images."""
    values["title"] = title_of(values["text"])
    turn = Turn(**values)
    return turn if turn.title else replace(turn, title=title_of(searchable_text(turn)) or "[image]")


def insert(tx: Tx, new: Sequence[Entry]) -> None:
    """Store entries, each with its fingerprint."""
    tx.insert(entries, list(map(_new_row, new)))
    tx.insert(images, [row for one in new if isinstance(one, Turn) for row in _image_rows(one)])


_GIVEN = {column.name: bindparam(column.name, type_=column.type) for column in _e}
_IS_KNOWN = ALL.where(_e.fingerprint == _GIVEN["fingerprint"]).exists()
_INSERT_IF_NEW = (
    entries.insert()
    .from_select(list(_GIVEN), select(*_GIVEN.values()).where(~_IS_KNOWN))
    .returning(_e.id)
)


def insert_if_new(tx: Tx, turn: Turn) -> bool:
    """Store a turn. False if the space has its fingerprint already."""
    if is_new := bool(tx.rows(_INSERT_IF_NEW, **_new_row(turn) | {"space_id": tx.space_id})):
        tx.insert(images, _image_rows(turn))
    return is_new


def _new_row(entry: Entry) -> dict[str, Any]:
    unlearned = False if isinstance(entry, Turn) else None
    return {**_BLANK, **_columns(entry), "fingerprint": fingerprint(entry), "unlearned": unlearned}


_UPDATE = entries.update().where(_e.space_id == SPACE, _e.id == bindparam("which"))


def save(tx: Tx, entry: Entry, **columns: Any) -> None:
    """Overwrite an entry's row with its new state, and with any `columns` beyond its fields."""
    tx.rows(_UPDATE, which=entry.id, **_columns(entry), **columns)


def refresh(tx: Tx, stored: Iterable[Entry]) -> None:
    """Derive the fingerprints and titles of some entries again."""
    for entry in stored:
        tx.run(_UPDATE, which=entry.id, fingerprint=fingerprint(entry), title=_given_title(entry))


def counts(tx: Tx) -> dict[str, int]:
    """How many current entries the space has, by type."""
    query = select(_e.type, func.count()).where(_e.space_id == SPACE, CURRENT)
    return {row.type: row[1] for row in tx.run(query.group_by(_e.type))}


def _columns(entry: Entry) -> dict[str, Any]:
    columns = {name: getattr(entry, name) for name in ("type", *_STORED_FIELDS[type(entry)])}
    columns["title"] = _given_title(entry)
    if isinstance(entry, Turn):
        columns["image_count"] = len(entry.images)
    elif isinstance(entry, Concept):
        columns["weight_order"] = _weight_order(entry)
    return columns


def _given_title(entry: Entry) -> str | None:
    """A title that only comes from the text is not stored, so it follows the code that makes it."""
    return None if isinstance(entry, Turn) or entry.title == title_of(entry.text) else entry.title


def _weight_order(concept: Concept) -> float | None:
    """Where a concept stands in `top`: the pinned above all others, the retired nowhere."""
    if concept.replaced_at is not None:
        return None
    if concept.pinned:
        return PINNED_ORDER + concept.weight
    return weights.order(concept.weight, concept.last_touched)


def _image_rows(turn: Turn) -> list[dict[str, Any]]:
    return [_image_row(turn.id, *numbered) for numbered in enumerate(turn.images)]


def _image_row(entry_id: int, position: int, image: Image) -> dict[str, Any]:
    url, data = (image.source, None) if isinstance(image.source, str) else (None, image.source)
    return {
        "entry_id": entry_id,
        "position": position,
        "caption": image.caption,
        "media_type": image.media_type,
        "url": url,
        "data": data,
    }
