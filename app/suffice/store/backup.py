"""Backups: a zip of every table in Postgres's COPY text format, which any major version reads."""

import io
import os
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, cast

import psycopg
from alembic.runtime.migration import MigrationContext
from alembic.util import CommandError
from psycopg import sql
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, MetaData, Table, exists, select

from suffice.errors import ConflictError, InputError
from suffice.store.database import Database, driver_connection
from suffice.store.migrate import upgrade

MANIFEST = "manifest.json"
_CHUNK_BYTES = 2**20
# What belongs to running processes. Queued jobs are kept, and go on after a restore.
_TRANSIENT = {
    "alembic_version",
    "receipts",
    "sessions",
    "procrastinate_events",
    "procrastinate_periodic_defers",
    "procrastinate_workers",
    "procrastinate_jobs.worker_id",
}
_SEQUENCES = """
    SELECT sequencename, last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL
"""
_ADVANCE = "SELECT setval(%(name)s, greatest(%(value)s, nextval(%(name)s)))"


class Manifest(BaseModel):
    revision: str
    """The migration that the tables were at."""
    columns: dict[str, list[str]]
    """Each table's columns. A table comes after those that it refers to."""
    sequences: dict[str, int]


def write_backup(database: Database, path: Path) -> None:
    """One consistent snapshot, taken while the service runs. Only its owner can read the file."""
    with database.transaction() as db:
        connection = db.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision is None:
            raise InputError("This database holds no Suffice data. Check SUFFICE_DATABASE_URL.")
        driver = driver_connection(db)
        manifest = Manifest(
            revision=revision,
            columns={table.name: _kept_columns(table) for table in _tables(connection)},
            sequences=dict(driver.execute(_SEQUENCES).fetchall()),
        )
        try:
            # Written beside its place, so that a failure leaves an earlier backup whole.
            with tempfile.TemporaryDirectory(prefix=".suffice-", dir=path.parent) as folder:
                draft = Path(folder, "backup.zip")
                draft.touch(0o600)
                with draft.open("wb") as file:
                    _write_zip(driver, manifest, file)
                    file.flush()
                    os.fsync(file)
                draft.replace(path)
        except OSError as error:
            raise InputError(f"Can't write {path}: {error.strerror}.") from None


def restore_backup(database: Database, path: Path) -> None:
    """Fill an empty database, all or nothing, and migrate it to this version."""
    try:
        with zipfile.ZipFile(path) as archive, database.transaction() as db:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            _prepare(db.connection(), manifest.revision)
            with driver_connection(db).cursor() as cursor:
                for table, columns in manifest.columns.items():
                    statement = _copy(table, columns, "FROM STDIN")
                    with archive.open(f"{table}.tsv") as rows, cursor.copy(statement) as copy:
                        while chunk := rows.read(_CHUNK_BYTES):
                            copy.write(chunk)
                for name, value in manifest.sequences.items():
                    cursor.execute(_ADVANCE, {"name": name, "value": value})
            upgrade(db.connection())
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except zipfile.BadZipFile, zlib.error, KeyError, ValidationError, psycopg.DataError:
        raise InputError(f"{path} is damaged, or is not from `suffice backup`.") from None
    except CommandError:
        raise InputError(f"{path} is from a newer Suffice. Upgrade, then restore it.") from None


def _prepare(connection: Connection, revision: str) -> None:
    upgrade(connection, revision)
    moved_on = MigrationContext.configure(connection).get_current_revision() != revision
    if moved_on or any(connection.scalar(select(exists(t.select()))) for t in _tables(connection)):
        raise ConflictError(
            "This database is already in use, and a restore overwrites nothing. Restore into a"
            " new --data-dir or an empty database."
        )


def _write_zip(driver: psycopg.Connection[Any], manifest: Manifest, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=2))
        for table, columns in manifest.columns.items():
            member = cast(io.RawIOBase, archive.open(f"{table}.tsv", "w", force_zip64=True))
            with (
                io.BufferedWriter(member, _CHUNK_BYTES) as rows,
                driver.cursor() as cursor,
                cursor.copy(_copy(table, columns, "TO STDOUT")) as copy,
            ):
                rows.writelines(copy)


def _tables(connection: Connection) -> list[Table]:
    """As the database has them, which may be from before this version's migrations."""
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name not in _TRANSIENT]


def _kept_columns(table: Table) -> list[str]:
    return [c.name for c in table.columns if f"{table.name}.{c.name}" not in _TRANSIENT]


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), names, sql.SQL(direction))
