"""Reports, their unmerged shards and their stored counts."""

from sqlalchemy.orm import Mapped, mapped_column

from suffice.store.tables.base import SHOWN, Base, JobRecord, Json, refers_to


class ReportRow(JobRecord):
    __tablename__ = "reports"
    noun = "report"

    dataset_id: Mapped[str] = refers_to("datasets", "CASCADE", index=True)
    config: Mapped[Json]
    fingerprint: Mapped[str] = mapped_column(index=True)
    """A hash of everything that decides the result."""
    shard_count: Mapped[int]
    result: Mapped[Json | None] = mapped_column(deferred_group=SHOWN)


class ShardRow(Base):
    __tablename__ = "report_shards"

    report_id: Mapped[str] = refers_to("reports", "CASCADE", primary_key=True)
    index: Mapped[int] = mapped_column(primary_key=True)
    progress: Mapped[float]
    data: Mapped[bytes | None]


class BlobRow(Base):
    __tablename__ = "report_blobs"

    report_id: Mapped[str] = refers_to("reports", "CASCADE", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]
