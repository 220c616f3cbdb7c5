"""Which shared entries a space's stored blocks have shown, so that forgetting one can find them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from sqlalchemy import select

from memkit.entries import Entry, Ref, ref_prefix
from memkit.storage.ledger.entries import entries_by_id
from memkit.storage.ledger.prepared import among_ids
from memkit.storage.ledger.schema import borrowed, spaces
from memkit.storage.ledger.spaces import SPACE, Tx
from memkit.text.digests import digest

_b = borrowed.c
_LENT = select(_b.entry_id, _b.space_id, spaces.c.name).where(
    spaces.c.id == SPACE, _b.lender == spaces.c.digest
)
_LENT_AMONG = _LENT.where(among_ids(_b.entry_id))


def note(tx: Tx, refs: Iterable[Ref]) -> None:
    """Note the shared ones among the entries of a block that is being stored."""
    shared = (_place(ref) for ref in refs if isinstance(ref, str))
    tx.insert(borrowed, [{"lender": digest(of), "entry_id": id} for of, id in shared], new=False)


def found(tx: Tx, refs: Iterable[Ref]) -> list[Entry]:
    """Those of a block's entries, own or shared, that are still there."""
    ids: defaultdict[str, list[int]] = defaultdict(list)
    for space, id in map(_place, refs):
        ids[space].append(id)
    read = (entries_by_id(tx.beside(space) if space else tx, ids[space]) for space in ids)
    return [entry for some in read for entry in some.values()]


def _place(ref: Ref) -> tuple[str, int]:
    space, _, id = str(ref).rpartition(":")
    return unquote(space), int(id)


def lent(tx: Tx) -> set[int]:
    """Those of the space's entries that another has shown."""
    return set(tx.run(_LENT).scalars())


def readers(tx: Tx, ids: Collection[int]) -> list[tuple[Tx, set[Ref]]]:
    """Each space whose blocks may show some of these entries, with the refs it knows them by."""
    refs: defaultdict[int, set[Ref]] = defaultdict(set, {tx.space_id: {*ids}})
    for id, reader, name in tx.rows(_LENT_AMONG, ids=ids):
        refs[reader].add(f"{ref_prefix(name)}{id}")
    return [(Tx(tx.connection, tx.policy, tx.now, id), known) for id, known in refs.items()]
