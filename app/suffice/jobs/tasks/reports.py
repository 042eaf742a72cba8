"""A report as jobs: one for each shard of the replay, and then one that merges them."""

import hashlib
from collections.abc import Iterator

import orjson
from sqlalchemy.orm import Session

from suffice.analysis.report import ENGINE_VERSION, ReportReplay
from suffice.attempts import Attempts
from suffice.errors import ConflictError
from suffice.jobs.queue import Job, admit, task
from suffice.models.config import ReportConfig
from suffice.settings import Settings
from suffice.store import reports
from suffice.store.cache import Cache
from suffice.store.datasets import load_attempts
from suffice.store.records import add, fetch
from suffice.store.tables.reports import ReportRow

_replays: Cache[ReportReplay] = Cache(2)


def submit_report(
    db: Session, settings: Settings, dataset_id: str, config: ReportConfig
) -> ReportRow:
    """Queue a report, or finish it at once if it repeats an earlier one."""
    attempts = load_attempts(db, dataset_id)
    row = ReportRow(
        dataset_id=dataset_id,
        config=config.model_dump(mode="json"),
        fingerprint=_fingerprint(attempts, config),
        shard_count=ReportReplay(attempts, config).shard_count,
    )
    if reports.reuse_result(db, add(db, row)):
        return row
    admit(db, settings, ReportRow)
    for index in range(row.shard_count):
        # Every report's first shard comes before any report's second, and so on. A small report
        # therefore never waits for more than the shards that are already running.
        replay_shard.enqueue(db, row.id, priority=-index, index=index)
    return row


@task(ReportRow)
def replay_shard(job: Job[ReportRow], index: int) -> None:
    def record(progress: float, data: bytes | None = None) -> None:
        with job.locked() as (db, row):
            if reports.record_shard(db, row, index, progress, data):
                merge_shards.enqueue(db, job.id, priority=1)

    data = _replay(job).run_shard(index, lambda share: record(share) if job.due() else None)
    record(1, data)


@task(ReportRow)
def merge_shards(job: Job[ReportRow]) -> None:
    replay = _replay(job)

    def shards() -> Iterator[bytes]:
        for data in reports.shard_data(job.database, job.id, replay.shard_count):
            job.progress(0)
            yield data

    report = replay.finish(shards())
    with job.locked() as (db, row):
        reports.save_result(db, row, report)
    _replays.drop(job.id)


def _replay(job: Job[ReportRow]) -> ReportReplay:
    def prepare() -> ReportReplay:
        with job.database.transaction() as db:
            row = fetch(db, ReportRow, job.id)
            attempts, config = load_attempts(db, row.dataset_id), ReportConfig.parse(row.config)
        if _fingerprint(attempts, config) != row.fingerprint:
            raise ConflictError(
                "Another version of Suffice queued this report, and shards of two versions can't"
                " be merged. Run the same version on servers and workers, and ask for it again."
            )
        return ReportReplay(attempts, config)

    return _replays.get(job.id, prepare)


def _fingerprint(attempts: Attempts, config: ReportConfig) -> str:
    # A result quotes the dataset's warnings and origin, which the content hash leaves out.
    data = [attempts.content_hash, attempts.warnings, attempts.origin.model_dump(mode="json")]
    parts = [ENGINE_VERSION, data, config.model_dump(mode="json")]
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()
