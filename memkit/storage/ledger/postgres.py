"""The ledger in a PostgreSQL database."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from sqlalchemy import URL, Connection, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError

from memkit.errors import InvalidInput, MissingExtra
from memkit.policy import Policy

_MIGRATION_LOCK = int.from_bytes(b"memkit")
# An unescaped @ in a password has part of it read as the host or the user, which are shown.
_STRAY_AT = re.compile(r"(@|[?&]\w+=).*@", re.DOTALL)
_HOSTS = re.compile(r"([^:]*://(?:.*@)?+)([^/?]*,[^/?]*)(.*)", re.DOTALL)


class PostgreSQL:
    """One database, shared by any number of machines.

    Nothing is set for a whole session, since a pooler may lend each transaction another.
    """

    def __init__(self, address: str, policy: Policy) -> None:
        url = _parse(address)
        self._secrets = [str(word) for word in (url.password, url.query.get("password")) if word]
        where = {name: url.query[name] for name in ("host", "port") if name in url.query}
        shown = URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database, where
        )
        self.location = unquote(shown.render_as_string())
        network = max(1, math.ceil(policy.network_timeout_seconds))
        patience = round(policy.lock_timeout_seconds * 1000)
        limits = "".join(
            f"; SET LOCAL {name} = {patience}"
            for name in ("statement_timeout", "idle_in_transaction_session_timeout")
            if name not in str(url.query.get("options"))
        )
        self.begin_snapshot = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY{limits}"
        self._begin = f"BEGIN ISOLATION LEVEL READ COMMITTED{limits}"
        settings = {
            "connect_timeout": str(network),
            "tcp_user_timeout": str(network * 1000),
            "keepalives_idle": str(network),
            "keepalives_interval": "1",
            "client_encoding": "utf8",
            **url.query,
        }
        if "," in str(url.query.get("host")):
            settings.setdefault("target_session_attrs", "read-write")  # A standby is of no use.
        try:
            from memkit.storage.ledger import deadlines

            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg", query=settings),
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
                pool_size=8,
                max_overflow=0,
                pool_timeout=policy.lock_timeout_seconds,
                pool_use_lifo=True,
            )
        except ImportError as error:
            raise MissingExtra.named("postgres", "A PostgreSQL database") from error
        # A statement may wait for a lock, so the server's own timeout gets to speak first.
        deadlines.enforce(
            self.engine, greeting=network, statement=policy.lock_timeout_seconds + network
        )

    def connect(self) -> Connection:
        return self.engine.connect()

    def disconnect(self) -> None:
        self.engine.dispose()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            connection.exec_driver_sql(self._begin)
            yield connection
            connection.commit()

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self.writing() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection

    def scrub(self) -> None:
        """Nothing: when dead rows and the log are overwritten is up to the server."""

    def damage(self, connection: Connection) -> str | None:
        """Nothing: the server checks its own pages."""
        return None

    def explain(self, error: BaseException) -> str:
        # Later lines quote the offending row, which is a user's text.
        cause = str(error).partition("\n")[0]
        for secret in self._secrets:
            cause = cause.replace(secret, "***")
        return f"{cause}. Check that the server is up, and that the URL and its rights are right"


def _parse(address: str) -> URL:
    try:
        url = (
            _with_hosts(*several.groups())
            if (several := _HOSTS.match(address))
            else make_url(address)
        )
    except (ArgumentError, ValueError):
        url = None
    if url is None or _STRAY_AT.search(address) or not url.drivername.startswith("postgres"):
        raise InvalidInput(
            "database must be a URL such as postgresql://user:password@host/name, with any "
            "special characters in the user and password percent-encoded. For SQLite, pass a "
            "folder as path."
        )
    return url


def _with_hosts(before: str, hosts: str, after: str) -> URL:
    """libpq's `one:5432,two:5433`, which SQLAlchemy takes only as options."""
    each = [urlsplit(f"//{host}") for host in hosts.split(",")]
    names = ",".join(unquote(host.hostname or "") for host in each)
    ports = ",".join(str(host.port or 5432) for host in each)
    return make_url(before + after).update_query_dict({"host": names, "port": ports})
