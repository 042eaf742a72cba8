"""Dataset versions, their tasks and their attempts."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    Identity,
    Index,
    Table,
    Text,
)
from sqlalchemy.orm import Mapped, mapped_column

from suffice.attempts import MEASURES
from suffice.store.tables.base import SHOWN, Base, Json, Record, refers_to


class DatasetRow(Record):
    __tablename__ = "datasets"
    noun = "dataset"
    details = "summary"

    number: Mapped[int] = mapped_column(BigInteger, Identity(), unique=True)
    """A short stand-in for the id, which millions of attempts repeat."""
    name: Mapped[str] = mapped_column(index=True)
    parent_id: Mapped[str | None] = refers_to("datasets", "SET NULL", index=True)
    content_hash: Mapped[str]
    attempt_count: Mapped[int]
    system_count: Mapped[int]
    task_count: Mapped[int]
    summary: Mapped[Json] = mapped_column(deferred_group=SHOWN)
    packed: Mapped[bytes] = mapped_column(deferred=True)
    """The rows below once more, as one file that loads far faster."""


# A foreign key or a B-tree would be visited for each row, and double the time of a COPY. So
# these have a block-range index, and `store.datasets.delete_dataset` removes their rows.
TASKS = Table(
    "tasks",
    Base.metadata,
    Column("dataset_number", BigInteger, nullable=False),
    *(Column(name, Text) for name in ("benchmark", "task", "group")),
    Index("ix_tasks_dataset_number", "dataset_number", postgresql_using="brin"),
)

ATTEMPTS = Table(
    "attempts",
    Base.metadata,
    Column("dataset_number", BigInteger, nullable=False),
    *(Column(name, Text) for name in ("system", "benchmark", "task", "trial", "status")),
    *(Column(name, Double) for name in ("score", *MEASURES)),
    Column("error", Boolean),
    Column("hard_violation", Boolean),
    Column("date", DateTime),
    Column("tags", JSON),
    Index("ix_attempts_dataset_number", "dataset_number", postgresql_using="brin"),
)
