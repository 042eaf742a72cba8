"""Saving and loading immutable dataset versions."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from suffice.analysis.summary import summarize
from suffice.attempts import Attempts
from suffice.attempts.parquet import pack, unpack
from suffice.limits import MAX_ATTEMPTS
from suffice.models.stored import Dataset
from suffice.store.attempts import copy_rows
from suffice.store.cache import Cache
from suffice.store.records import add, as_model, fetch, read, remove
from suffice.store.tables.datasets import ATTEMPTS, TASKS, DatasetRow

# Sizes are in rows.
_loaded: Cache[Attempts] = Cache(MAX_ATTEMPTS)


def save_dataset(
    db: Session, attempts: Attempts, name: str, parent_id: str | None = None
) -> Dataset:
    row = DatasetRow(
        name=name,
        parent_id=parent_id,
        content_hash=attempts.content_hash,
        attempt_count=len(attempts.rows),
        system_count=len(attempts.systems),
        task_count=len(attempts.tasks),
        summary=summarize(attempts).model_dump(mode="json"),
        packed=pack(attempts),
    )
    copy_rows(db, add(db, row).number, attempts)
    _loaded.get(row.id, lambda: attempts, row.attempt_count)
    return as_model(Dataset, row)


def get_dataset(db: Session, id: str) -> Dataset:
    return read(db, Dataset, DatasetRow, id)


def load_attempts(db: Session, id: str) -> Attempts:
    row = fetch(db, DatasetRow, id)
    return _loaded.get(id, lambda: unpack(row.packed), row.attempt_count)


def delete_dataset(db: Session, id: str) -> None:
    """Remove a version, and by cascade what was stored on it. Later versions stay whole."""
    row = fetch(db, DatasetRow, id, lock=True)
    for table in (ATTEMPTS, TASKS):
        db.execute(delete(table).where(table.c.dataset_number == row.number))
    remove(db, DatasetRow, id)
    _loaded.drop(id)
