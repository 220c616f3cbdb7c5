"""Statements that are built once, and run straight on SQLite's driver.

SQLAlchemy takes three times as long around such a statement as SQLite takes over it. So it
compiles each one once, and only its types' conversions are left for each call.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Dialect, Text, TypeDecorator, bindparam
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

Rows = Sequence[Sequence[Any]]

_SQLITE = sqlite.dialect()


class _Compiled(NamedTuple):
    sql: str
    parameters: list[tuple[str, Any, Callable[[Any], Any] | None]]
    """In order: the name, the value unless one is given, and its conversion."""
    conversions: list[tuple[int, Callable[[Any], Any]]]
    """For those columns of the result that need one."""

    def bound(self, given: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(
            [
                convert(given.get(name, fixed)) if convert else given.get(name, fixed)
                for name, fixed, convert in self.parameters
            ]
        )


def rows(connection: Connection, statement: Any, *given: Mapping[str, Any]) -> Rows:
    """Run a statement once for each of `given`. It must be built once, with no expanding IN."""
    if connection.dialect.name != "sqlite":
        result = connection.execute(statement, given)
        return result.all() if result.returns_rows else []
    compiled = _compiled(statement, *given[0])
    found: list[Any] = on_sqlite(connection, compiled.sql, [*map(compiled.bound, given)])
    if compiled.conversions:
        found = [*map(list, found)]
        for place, convert in compiled.conversions:
            for row in found:
                if row[place] is not None:
                    row[place] = convert(row[place])
    return found


def on_sqlite(connection: Connection, sql: str, values: list[tuple[Any, ...]]) -> list[Any]:
    """Run SQL once for each of `values`."""
    if connection.engine.dispatch.before_cursor_execute:  # Tracers listen there.
        result = connection.exec_driver_sql(sql, values)
        return [*result] if result.returns_rows else []
    driver: Any = connection.connection.dbapi_connection
    cursor = driver.executemany(sql, values) if len(values) > 1 else driver.execute(sql, *values)
    return list(cursor)


@lru_cache(maxsize=512)
def _compiled(statement: Any, *names: str) -> _Compiled:
    compiled = statement.compile(dialect=_SQLITE, column_keys=names)
    parameters = []
    for name in compiled.positiontup:
        bind = compiled.binds[name]
        if bind.required and name not in names:
            raise KeyError(name)
        convert = bind.type.dialect_impl(_SQLITE).bind_processor(_SQLITE)
        parameters.append((name, bind.value, convert))
    types = (column.type.dialect_impl(_SQLITE) for column in statement.exported_columns)
    conversions = enumerate(one.result_processor(_SQLITE, None) for one in types)
    return _Compiled(str(compiled), parameters, [one for one in conversions if one[1]])


def among_ids(column: ColumnElement[Any], parameter: str = "ids") -> ColumnElement[bool]:
    """Whether `column` is one of the numbers or digests in a parameter of the statement.

    An expanding IN has SQLAlchemy write the statement out, and the database plan it, on every call.
    """
    return column.bool_op("IN")(_Listed(bindparam(parameter, type_=_Ids), column))


class _Ids(TypeDecorator[Iterable[int | str]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Iterable[int | str] | None, dialect: Dialect) -> str:
        listed = json.dumps([*(value or ())])
        return listed if dialect.name == "sqlite" else f"{{{listed[1:-1]}}}"


class _Listed(FunctionElement[int]):
    inherit_cache = True


@compiles(_Listed)
def _listed(element: _Listed, compiler: SQLCompiler, **options: Any) -> str:
    parameter, column = element.clauses
    ids = compiler.process(parameter, **options)
    if compiler.dialect.name == "sqlite":
        return f"(SELECT value FROM json_each({ids}))"
    return f"(SELECT unnest(CAST({ids} AS {column.type.compile(compiler.dialect)}[])))"
