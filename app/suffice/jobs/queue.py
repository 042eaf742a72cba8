"""Defining background tasks, and queueing them in the caller's transaction."""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from procrastinate import App, SyncPsycopgConnector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from suffice.errors import BusyError, NotFoundError
from suffice.models.stored import ACTIVE
from suffice.settings import Settings
from suffice.store.database import Database, driver_connection
from suffice.store.records import add, fetch
from suffice.store.tables.base import JobRecord
from suffice.words import count

Queue = Literal["compute", "network"]

PROGRESS_SECONDS = 0.25
_ADMISSION_LOCK = 0x5AFF1CF

# Never opened: it only writes to the connections that it is lent.
_sender = App(connector=SyncPsycopgConnector())


class Unwanted(Exception):
    """The job's record was cancelled, deleted or ended by another worker."""


class Interrupted(Exception):
    """The worker is stopping, and another will start the job again."""


@dataclass
class Job[AnyJob: JobRecord]:
    """One run of a task. It may be run again after a fault, so its writes must bear repeating."""

    id: str
    """The record that it works on."""
    table: type[AnyJob]
    database: Database
    settings: Settings
    stopping: Callable[[], bool]
    _reported: float = field(default_factory=time.monotonic)

    @contextmanager
    def locked(self) -> Generator[tuple[Session, AnyJob]]:
        """A transaction, and the job's record. If nobody wants it any more, the job ends here."""
        with self.database.transaction() as db:
            try:
                row = fetch(db, self.table, self.id, lock=True)
            except NotFoundError:
                raise Unwanted from None
            if row.status not in ACTIVE:
                raise Unwanted
            yield db, row

    def due(self) -> bool:
        """Whether it is time to record progress. Call it often: it is where a job can stop."""
        if self.stopping():
            raise Interrupted
        if time.monotonic() < self._reported + PROGRESS_SECONDS:
            return False
        self._reported = time.monotonic()
        return True

    def progress(self, fraction: float) -> None:
        if self.due():
            with self.locked() as (_, row):
                row.progress = max(row.progress, fraction)


@dataclass(frozen=True)
class Task:
    run: Callable[..., None]
    table: type[JobRecord]
    queue: Queue

    @property
    def name(self) -> str:
        return self.run.__name__

    def submit[AnyJob: JobRecord](self, db: Session, settings: Settings, row: AnyJob) -> AnyJob:
        """Add a record, and queue the one job that fills it in."""
        add(db, row)
        admit(db, settings, self.table)
        self.enqueue(db, row.id)
        return row

    def enqueue(self, db: Session, id: str, *, priority: int = 0, **arguments: Any) -> None:
        """Queue a job on a record. It exists only if the transaction commits."""
        _sender.configure_task(
            self.name, queue=self.queue, priority=priority, connection=driver_connection(db)
        ).defer(id=id, **arguments)


TASKS: dict[str, Task] = {}


def admit(db: Session, settings: Settings, table: type[JobRecord]) -> None:
    """Refuse the record that was just added, if too many of its kind are unfinished."""
    db.execute(select(func.pg_advisory_xact_lock(_ADMISSION_LOCK)))
    unfinished = db.execute(select(func.count()).where(table.status.in_(ACTIVE))).scalar_one()
    if unfinished > settings.max_queued:
        raise BusyError(
            f"The queue is full, at {count(settings.max_queued, table.noun)}. Try again when some"
            " have ended, or start more workers."
        )


def task(table: type[JobRecord], queue: Queue = "compute") -> Callable[[Callable[..., None]], Task]:
    """Make `function(job, **arguments)` a task. If it fails for good, so does its record.

    A task that mostly waits for another service belongs on the `network` queue.
    """

    def register(function: Callable[..., None]) -> Task:
        TASKS[function.__name__] = Task(function, table, queue)
        return TASKS[function.__name__]

    return register
