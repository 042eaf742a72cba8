"""Stored reports: their shards while they run, and their counts afterwards."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import delete, func, insert, literal, select, update
from sqlalchemy.dialects.postgresql import insert as upsert
from sqlalchemy.orm import Session

from suffice.analysis.report import Report
from suffice.errors import ConflictError, NotFoundError
from suffice.models.report import ReportResult
from suffice.models.stored import ACTIVE
from suffice.store.cache import Cache
from suffice.store.database import Database, driver_connection
from suffice.store.records import end_job, fetch
from suffice.store.tables.reports import BlobRow, ReportRow, ShardRow

# The share of a report's progress that its shards make up. The merge is the rest.
_REPLAY_SHARE = 0.95
# Sizes are in counts of pairs, each about six bytes.
opened: Cache[Report] = Cache(100_000_000)
SMALL_COUNTS = 5_000_000


def open_report(database: Database, id: str) -> Report:
    """A finished report, ready for questions. A large one reads its counts as they are needed."""
    with database.transaction() as db:
        row = fetch(db, ReportRow, id)
        if row.status != "succeeded":
            wait = f"Wait for it with GET /v1/reports/{id}?wait=60."
            remedy = wait if row.status in ACTIVE else row.error or ""
            raise ConflictError(f"This report has no result: its status is {row.status}. {remedy}")
        if report := opened.peek(id):
            return report
        result = ReportResult.model_validate(row.result)

    def load() -> Report:
        if is_small(result):
            query = "SELECT name, data FROM report_blobs WHERE report_id = %s"
            return Report.from_blobs(result, dict(_read(database, query, id)).__getitem__)
        query = "SELECT data FROM report_blobs WHERE report_id = %s AND name = %s"
        return Report.from_blobs(result, lambda name: _read(database, query, id, name)[0][0])

    return opened.get(id, load, _counts(result))


def is_small(result: ReportResult) -> bool:
    """Whether it is opened whole, so that no question about it waits for the database."""
    return _counts(result) <= SMALL_COUNTS


def reuse_result(db: Session, row: ReportRow) -> bool:
    """Finish a new report with a copy of an earlier one's result, if one asked the same."""
    same = select(ReportRow.id).filter_by(fingerprint=row.fingerprint, status="succeeded")
    earlier = db.scalar(same.limit(1).with_for_update(read=True, key_share=True))
    if earlier is None:
        return False
    blobs = select(literal(row.id), BlobRow.name, BlobRow.data).filter_by(report_id=earlier)
    db.execute(insert(BlobRow).from_select(["report_id", "name", "data"], blobs))
    result = select(ReportRow.result).filter_by(id=earlier).correlate(None).scalar_subquery()
    db.execute(update(ReportRow).filter_by(id=row.id).values(result=result))
    end_job(db, row, "succeeded")
    return True


def record_shard(
    db: Session, row: ReportRow, index: int, progress: float, data: bytes | None = None
) -> bool:
    """Note a shard's progress or its outcome. True for the one call that completes the report."""
    shard = upsert(ShardRow).values(report_id=row.id, index=index, progress=progress, data=data)
    changes = {"progress": shard.excluded.progress, "data": shard.excluded.data}
    unfinished = ShardRow.data.is_(None)
    shard = shard.on_conflict_do_update("report_shards_pkey", set_=changes, where=unfinished)
    if db.scalar(shard.returning(ShardRow.index)) is None:
        return False
    totals = select(func.sum(ShardRow.progress), func.count(ShardRow.data))
    done, finished = db.execute(totals.where(ShardRow.report_id == row.id)).one()
    row.progress = max(row.progress, _REPLAY_SHARE * done / row.shard_count)
    return finished == row.shard_count


def shard_data(database: Database, id: str, count: int) -> Iterator[bytes]:
    """One at a time, since together they may not fit in memory."""
    query = "SELECT data FROM report_shards WHERE report_id = %s AND index = %s"
    for index in range(count):
        yield _read(database, query, id, index)[0][0]


def save_result(db: Session, row: ReportRow, report: Report) -> None:
    with (
        driver_connection(db).cursor() as cursor,
        cursor.copy("COPY report_blobs (report_id, name, data) FROM STDIN (FORMAT binary)") as copy,
    ):
        for name, data in report.to_blobs().items():
            copy.write_row((row.id, name, data))
    row.result = report.result.model_dump(mode="json")
    end_job(db, row, "succeeded")
    db.execute(delete(ShardRow).filter_by(report_id=row.id))


def _counts(result: ReportResult) -> int:
    config = result.config
    points = len(result.policies) * len(config.thresholds_pp) * len(config.budgets_pct)
    return points * len(result.systems) ** 2


def _read(database: Database, query: str, *keys: str | int) -> list[Any]:
    """In binary: as text, bytes would travel as hex at twice the size."""
    with database.transaction() as db:
        rows = driver_connection(db).execute(query.encode(), keys, binary=True).fetchall()
    if not rows:
        raise NotFoundError("This report has just been deleted.")
    return rows
