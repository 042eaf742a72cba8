"""Live runs in Postgres. A change holds its run's row lock, so runners take turns."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from psycopg.rows import args_row
from psycopg.types.json import Json
from sqlalchemy.orm import Session

from suffice import words
from suffice.analysis.live import LiveRun, Progress, RunSetup, TaskState
from suffice.analysis.versions import add_systems
from suffice.attempts import Attempts
from suffice.errors import ConflictError
from suffice.models.runs import NewRun, Run, RunConfig
from suffice.models.stored import Dataset
from suffice.models.tasks import TaskResult
from suffice.store.cache import Cache
from suffice.store.database import driver_connection
from suffice.store.datasets import get_dataset, load_attempts, save_dataset
from suffice.store.records import add, fetch, newest_first
from suffice.store.tables.base import now
from suffice.store.tables.datasets import DatasetRow
from suffice.store.tables.runs import RunRow

# Sizes are in stored bytes.
_setups: Cache[RunSetup] = Cache(2**27, entries=500)


class StoredTasks:
    """Plain SQL, since this is on the path of every posted result."""

    def __init__(self, db: Session, run_id: str) -> None:
        self._connection, self._run_id = driver_connection(db), run_id

    def create(self, size: int) -> None:
        self._connection.execute(
            "INSERT INTO run_tasks (run_id, position, errors)"
            " SELECT %s, position, 0 FROM generate_series(0, %s::int - 1) position",
            (self._run_id, size),
        )

    def get(self, positions: Sequence[int]) -> list[TaskState]:
        return self._select("position = ANY(%s::int[])", list(positions)) if positions else []

    def put(self, entries: Iterable[TaskState]) -> None:
        rows = [
            (e.score, e.errors, e.claimed_until, Json(e.result), self._run_id, e.position)
            for e in entries
        ]
        if rows:
            self._connection.cursor().executemany(
                "UPDATE run_tasks SET score = %s, errors = %s, claimed_until = %s, result = %s"
                " WHERE run_id = %s AND position = %s",
                rows,
            )

    def unscored(self, start: int, limit: int, free_at: datetime | None = None) -> list[TaskState]:
        where = "score IS NULL AND position >= %s AND (claimed_until > %s) IS NOT TRUE"
        return self._select(f"{where} ORDER BY position LIMIT %s", start, free_at, limit)

    def results(self) -> list[TaskState]:
        return self._select("score IS NOT NULL ORDER BY position")

    def _select(self, where: str, *values: object) -> list[TaskState]:
        columns = "position, score, errors, claimed_until, result"
        query = f"SELECT {columns} FROM run_tasks WHERE run_id = %s AND {where}"
        cursor = self._connection.cursor(row_factory=args_row(TaskState))
        return cursor.execute(query, (self._run_id, *values)).fetchall()


def create_run(db: Session, request: NewRun) -> Run:
    config = RunConfig(**request.model_dump(exclude={"dataset_id"}))
    setup = RunSetup.draw(load_attempts(db, request.dataset_id), config)
    content = setup.to_bytes()
    row = RunRow(
        dataset_id=request.dataset_id,
        system=config.system,
        status="running",
        progress=vars(Progress()),
        design_bytes=len(content),
        design=content,
    )
    StoredTasks(db, add(db, row).id).create(setup.size)
    return show_run(db, row)


def get_run(db: Session, id: str) -> Run:
    return show_run(db, fetch(db, RunRow, id))


def show_run(db: Session, row: RunRow) -> Run:
    return _as_stored(_open(db, row).get(), row)


def post_results(db: Session, id: str, results: list[TaskResult]) -> Run:
    row = fetch(db, RunRow, id, lock=True)
    live = _open(db, row)
    run = live.post(results)
    row.status, row.progress, row.updated_at = run.status, vars(live.progress), now()
    return _as_stored(run, row)


def open_run(db: Session, id: str, *, lock: bool = False) -> LiveRun:
    return _open(db, fetch(db, RunRow, id, lock=lock))


def add_to_dataset(db: Session, id: str) -> Dataset:
    """Save a complete run as a new version of its dataset. Asked again, return that version."""
    row = fetch(db, RunRow, id, lock=True)
    if row.added_dataset_id:
        return get_dataset(db, row.added_dataset_id)
    live = _open(db, row)
    if left := live.setup.size - live.progress.observed:
        raise ConflictError(
            f"The run lacks results for {words.count(left, 'task')}. Only a complete run can join"
            " the dataset, since one that stopped early overstates its difference."
        )
    parent = _latest_version(db, row.dataset_id)
    base, rows = load_attempts(db, parent.id), live.attempts().rows
    if base.rows["date"].notna().any():
        # One system with no date would take the whole dataset out of date order.
        today = row.created_at.astimezone(UTC).replace(tzinfo=None, microsecond=0)
        rows = rows.assign(date=rows["date"].fillna(today))
    added = add_systems(base, Attempts.of(rows, base.tasks))
    dataset = save_dataset(db, added, parent.name, parent.id)
    row.added_dataset_id = dataset.id
    return dataset


def _latest_version(db: Session, id: str) -> DatasetRow:
    """Follow the versions made since, so that runs added one after another all stay in."""
    version = fetch(db, DatasetRow, id, lock=True)
    while later := db.scalar(newest_first(DatasetRow, parent_id=version.id).limit(1)):
        version = fetch(db, DatasetRow, later.id, lock=True)
    return version


def _open(db: Session, row: RunRow) -> LiveRun:
    setup = _setups.get(row.id, lambda: RunSetup.from_bytes(row.design), row.design_bytes)
    return LiveRun(setup, StoredTasks(db, row.id), Progress(**row.progress))


def _as_stored(run: Run, row: RunRow) -> Run:
    columns = ("id", "dataset_id", "created_at", "updated_at", "added_dataset_id")
    return run.model_copy(update={name: getattr(row, name) for name in columns})
