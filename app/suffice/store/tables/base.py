"""What every table shares."""

import uuid
from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, DateTime, Double, ForeignKey, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedColumn, mapped_column

from suffice.models.stored import Status

# Unlike JSONB, JSON keeps the order of keys and accepts any text.
Json = dict[str, Any]
SHOWN = "shown"
"""Large columns, which are loaded with a record only where it is shown whole."""


def now() -> datetime:
    return datetime.now(UTC)


def refers_to(table: str, on_delete: str | None, **options: Any) -> MappedColumn[Any]:
    """A column that holds the id of another table's record."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete=on_delete), **options)


class Base(DeclarativeBase):
    metadata = MetaData()
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        Json: JSON(none_as_null=True),
    }


class Record(Base):
    """Something with an id of its own."""

    __abstract__ = True
    noun: ClassVar[str] = "record"
    """What messages call it."""
    details: ClassVar[str | None] = None
    """The JSON column, if any, that holds more of the record's fields."""

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: str(uuid.uuid4()))
    created_at: Mapped[datetime] = mapped_column(default=now)


class JobRecord(Record):
    """A record that a worker fills in."""

    __abstract__ = True

    status: Mapped[Status] = mapped_column(Text, default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    error: Mapped[str | None]
    finished_at: Mapped[datetime | None]
