"""Preparing a large write beside SQLite's tables, since its one write lock is every space's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    CursorResult,
    Executable,
    MetaData,
    Select,
    Table,
    exists,
    func,
    select,
    true,
)

from memkit.storage.ledger import schema
from memkit.storage.ledger.prepared import Rows
from memkit.storage.ledger.spaces import SPACE, Tx, insert_missing


@dataclass(slots=True)
class Staging(Tx):
    """A transaction that holds no lock. It sees none of its own writes, which wait for `publish`.

    Its passage log starts from 0, so the space may be written to meanwhile.
    """

    _staged: dict[Table, Table] = field(default_factory=dict)
    _postponed: list[tuple[Executable, dict[str, Any]]] = field(default_factory=list)

    def run(self, statement: Executable, **parameters: Any) -> "CursorResult[*tuple[Any, ...]]":
        if statement.is_dml:
            self._postponed.append((statement, parameters))
            statement, parameters = select(true()), {}
        return Tx.run(self, statement, **parameters)

    def rows(self, statement: Executable, **parameters: Any) -> Rows:
        return self.run(statement, **parameters).all()

    def insert(self, table: Table, rows: Sequence[dict[str, Any]], *, new: bool = True) -> None:
        if not rows:
            return
        if table not in self._staged:
            columns = (Column(column.name, column.type) for column in table.c)
            staged = Table(f"staged_{table.name}", MetaData(), *columns, prefixes=["TEMPORARY"])
            staged.create(self.connection)
            self._staged[table] = staged
        self.connection.exec_driver_sql("BEGIN")
        Tx.insert(self, self._staged[table], rows)
        self.connection.commit()

    def collides(self, head: int) -> bool:
        """Whether a staged id, key or name was taken since the space's log ended at `head`."""
        taken = []
        for table in self._staged.keys() & {schema.entries, schema.works}:
            staged = self._staged[table].c
            first = self.run(select(func.min(staged.id))).scalar()
            taken.append(staged.id.in_(_of(table.c.id, table.c.id >= first)))
            if table is schema.entries:
                newer = _of(schema.passages.c.entry_id, schema.passages.c.id > head)
                prints = _of(table.c.fingerprint, table.c.id.in_(newer))
                taken.append(staged.fingerprint.in_(prints))
        return any(self.run(select(exists().where(one))).scalar() for one in taken)

    def publish(self, tx: Tx) -> None:
        """Make the writes in `tx`, which is on the same connection and holds the lock."""
        for table, staged in self._staged.items():
            values: list[Any] = [
                column + tx.head if (table, column.name) == (schema.passages, "id") else column
                for column in staged.c
            ]
            # Without a WHERE, SQLite reads ON CONFLICT as part of a join.
            rows = select(*values).where(true())
            tx.run(insert_missing(tx.connection, table).from_select(table.c.keys(), rows))
        for statement, parameters in self._postponed:
            tx.run(statement, **parameters)
        tx.head += self.head
        tx.last_entry = max(tx.last_entry, self.last_entry)
        tx.last_work = max(tx.last_work, self.last_work)
        tx.text_version = min(tx.text_version, self.text_version)


def _of(column: Column[Any], condition: ColumnElement[bool]) -> Select[Any]:
    return select(column).where(column.table.c.space_id == SPACE, condition)
