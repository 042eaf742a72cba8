"""Bringing a database's schema up to date. Alembic, slow to load, loads only if it isn't."""

from contextlib import suppress

from sqlalchemy import Connection, MetaData, func, select, text
from sqlalchemy.exc import ProgrammingError
lazy from alembic import command
lazy from alembic.config import Config
lazy from alembic.util import CommandError

from suffice.discovery import modules_of, shipped
from suffice.errors import UnavailableError
from suffice.store import tables
from suffice.store.database import Database
from suffice.store.tables.base import Base

# The advisory lock under which servers that start together take turns.
_MIGRATION_LOCK = 0x5AFF1CE
_FOLDER = shipped("migrations")


def migrate(database: Database) -> None:
    database.check()
    newest = max(file.name for file in _FOLDER.glob("versions/*.py")).partition("_")[0]
    with suppress(ProgrammingError):
        if database.glance(text("TABLE alembic_version")) == [(newest,)]:
            return
    try:
        with database.engine.begin() as connection:
            upgrade(connection)
    except CommandError as error:
        raise UnavailableError(
            f"The database belongs to a newer Suffice or another program ({error})."
            " Upgrade Suffice, or give it a database of its own."
        ) from None
    except ProgrammingError as error:
        cause = str(error.orig).splitlines()[0]
        raise UnavailableError(
            f"The database can't be set up: {cause}. Give Suffice a database of its own."
        ) from None


def upgrade(connection: Connection, revision: str = "head") -> None:
    connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    command.upgrade(alembic_config(connection), revision)


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    return config


def all_tables() -> MetaData:
    modules_of(tables)
    return Base.metadata
