"""Reading, adding, ending and removing records of any table."""

from functools import cache
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Executable, Select, any_, bindparam, func, select, update
from sqlalchemy.orm import Session, undefer_group

from suffice.errors import ConflictError, NotFoundError
from suffice.models.stored import ACTIVE, Status
from suffice.store.database import Database
from suffice.store.tables.base import SHOWN, JobRecord, Record, now

ENDED_CHANNEL = "suffice_ended"


def fetch[AnyRecord: Record](
    db: Session, table: type[AnyRecord], id: str, *options: Any, lock: bool = False
) -> AnyRecord:
    """The record with this id. With `lock`, nobody else changes it until the transaction ends."""
    # FOR NO KEY UPDATE, which lets others go on adding rows that refer to it.
    locking: Any = {"with_for_update": {"key_share": True}, "populate_existing": True}
    row = (
        db.get(table, id, options=options, **(locking if lock else {}))
        if id.isprintable()
        else None
    )
    if row is None:
        raise NotFoundError(f"No {table.noun} has the id {id!r}.")
    return row


def add[AnyRecord: Record](db: Session, row: AnyRecord) -> AnyRecord:
    """Insert a record now, so that it has its id."""
    db.add(row)
    db.flush()
    return row


def newest_first[AnyRecord: Record](table: type[AnyRecord], **filters: Any) -> Select[AnyRecord]:
    """A table's records with the given values. A filter of None is left out."""
    given = {name: value for name, value in filters.items() if value is not None}
    return select(table).filter_by(**given).order_by(table.created_at.desc(), table.id)


def as_model[AnyModel: BaseModel](model: type[AnyModel], row: Record, **fields: Any) -> AnyModel:
    """A model with the given fields, then the record's columns, and then its details."""
    columns = model.model_fields.keys() & row.__table__.columns.keys()
    fields |= {name: getattr(row, name) for name in columns}
    if row.details and model.model_fields.keys() - fields.keys():
        fields = getattr(row, row.details) | fields
    return model.model_validate(fields)


def read[AnyModel: BaseModel](
    db: Session, model: type[AnyModel], table: type[Record], id: str
) -> AnyModel:
    return as_model(model, fetch(db, table, id, undefer_group(SHOWN)))


def remove(db: Session, table: type[Record], id: str) -> None:
    """Delete a record, and by cascade what was stored on it. Any work on it stops."""
    row = fetch(db, table, id, lock=True)
    if hasattr(row, "parent_id"):
        # The line of versions closes over the gap.
        db.execute(update(table).filter_by(parent_id=id).values(parent_id=row.parent_id))
    db.delete(row)


def job_states(database: Database, table: type[JobRecord], ids: list[str]) -> dict[str, Any]:
    """Each record's columns but for its result, as cheaply as they can be had."""
    rows = database.glance(_states_query(table), ids=[id for id in ids if id.isprintable()])
    return {row.id: row for row in rows}


@cache
def _states_query(table: type[JobRecord]) -> Executable:
    columns = table.__table__.columns
    state = (column for column in columns if column.name != "result")
    return select(*state).where(columns.id == any_(bindparam("ids")))


def end_job(db: Session, row: JobRecord, status: Status, error: str | None = None) -> None:
    """End a locked record's work, and wake the requests that wait for it."""
    if row.status not in ACTIVE:
        raise ConflictError(f"This {row.noun} has already ended as {row.status}.")
    row.status, row.error, row.finished_at = status, error, now()
    if status == "succeeded":
        row.progress = 1
    db.execute(select(func.pg_notify(ENDED_CHANNEL, row.id)))


def cancel(db: Session, table: type[JobRecord], id: str) -> JobRecord:
    """Stop a record's work. Asking again changes nothing."""
    row = fetch(db, table, id, lock=True)
    if row.status != "cancelled":
        end_job(db, row, "cancelled")
    return row
