"""Connections to Postgres."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, cast

import psycopg
from psycopg.conninfo import make_conninfo
from sqlalchemy import Executable, create_engine
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, sessionmaker

from suffice.errors import UnavailableError

CONNECT_SECONDS = 5
POOL_SIZE = 20


class Database:
    def __init__(self, url: str, *, durable: bool = True) -> None:
        """Unless `durable`, a commit doesn't wait for the disk."""
        self._durable = durable
        # libpq reads the URL, so every form that psql takes works, as does SQLAlchemy's.
        self.url = re.sub(r"^(postgres(ql)?)\+\w+:", r"\1:", url)
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self.connect,
            pool_size=POOL_SIZE,
            max_overflow=2 * POOL_SIZE,
            pool_pre_ping=True,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        self._glances = create_engine(
            "postgresql+psycopg://",
            creator=self.connect,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )
        self.session = sessionmaker(self.engine, expire_on_commit=False)

    @cached_property
    def conninfo(self) -> str:
        # A database made under the C locale would otherwise hand back bytes for text.
        return make_conninfo(self.url, client_encoding="utf8", connect_timeout=CONNECT_SECONDS)

    def connect(self) -> psycopg.Connection[Any]:
        """A connection outside the pool."""
        connection = psycopg.connect(self.conninfo)
        if not self._durable:
            connection.execute("SET synchronous_commit = off")
            connection.commit()
        return connection

    def check(self) -> None:
        """Raise a one-line error unless the database answers."""
        try:
            self.connect().close()
        except psycopg.ProgrammingError:
            # libpq's message would quote the URL, password and all.
            raise UnavailableError(
                "SUFFICE_DATABASE_URL is not a Postgres URL. Write it as"
                " postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
            ) from None
        except psycopg.OperationalError as error:
            cause = str(error).splitlines()[0]
            raise UnavailableError(f"The database can't be reached: {cause}") from None

    def transaction(self) -> AbstractContextManager[Session]:
        """A session that commits if its block ends well, and otherwise rolls back."""
        return self.session.begin()

    def glance(self, query: Executable, **values: Any) -> Sequence[Any]:
        """A query's rows in one round trip, for the checks that come before most requests."""

        def ask() -> Sequence[Any]:
            with self._glances.connect() as connection:
                return connection.execute(query, values).all()

        try:
            return ask()
        except OperationalError:
            # The connection may be left over from before a restart.
            return ask()

    def close(self) -> None:
        self._glances.dispose()
        self.engine.dispose()


def driver_connection(db: Session) -> psycopg.Connection[Any]:
    """The psycopg connection under a session, inside the same transaction."""
    return cast(psycopg.Connection[Any], db.connection().connection.driver_connection)
