"""Live runs with their tasks, and backtests."""

from datetime import datetime

from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column

from suffice.store.tables.base import SHOWN, Base, JobRecord, Json, Record, now, refers_to


class RunRow(Record):
    __tablename__ = "runs"
    noun = "run"

    dataset_id: Mapped[str] = refers_to("datasets", "CASCADE", index=True)
    added_dataset_id: Mapped[str | None] = refers_to("datasets", "SET NULL", index=True)
    system: Mapped[str]
    status: Mapped[str]
    updated_at: Mapped[datetime] = mapped_column(default=now)
    progress: Mapped[Json]
    design_bytes: Mapped[int]
    design: Mapped[bytes] = mapped_column(deferred=True)


class RunTaskRow(Base):
    __tablename__ = "run_tasks"
    # Finding the next tasks skips every finished one, however many there are.
    __table_args__ = (
        Index("ix_run_tasks_open", "run_id", "position", postgresql_where=text("score IS NULL")),
    )

    run_id: Mapped[str] = refers_to("runs", "CASCADE", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    score: Mapped[float | None]
    errors: Mapped[int]
    claimed_until: Mapped[datetime | None]
    result: Mapped[Json | None]


class BacktestRow(JobRecord):
    __tablename__ = "backtests"
    noun = "backtest"

    dataset_id: Mapped[str] = refers_to("datasets", "CASCADE", index=True)
    config: Mapped[Json]
    result: Mapped[Json | None] = mapped_column(deferred_group=SHOWN)
