"""One attempt at a job, and what follows from each way that it can end."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from procrastinate import JobContext
from sqlalchemy.exc import OperationalError

from suffice.errors import SufficeError
from suffice.jobs.apart import run_apart
from suffice.jobs.queue import Interrupted, Job, Task, Unwanted
from suffice.settings import Settings
from suffice.store.database import Database
from suffice.store.records import end_job

log = logging.getLogger(__name__)

MAX_CRASHES = 3
MAX_CUT_SHORT = 10


def runner(task: Task, database: Database, settings: Settings) -> Callable[..., None]:
    """The task as procrastinate calls it. Whatever this raises is retried."""

    def attempt(context: JobContext, id: str, **arguments: Any) -> None:
        job = Job(id, task.table, database, settings, context.should_abort)
        with suppress(Unwanted):
            with job.locked() as (_, row):
                row.status = "running"
            try:
                reason = _failure(task, job, context.job.attempts, arguments)
            except Interrupted:
                # A fresh job, so that an orderly stop doesn't count against it.
                with database.transaction() as db:
                    task.enqueue(db, id, priority=context.job.priority, **arguments)
                return
            if reason:
                with job.locked() as (db, row):
                    end_job(db, row, "failed", reason)
                log.error("job failed", extra={"task": task.name, "id": id, "reason": reason})

    return attempt


def _failure(task: Task, job: Job[Any], cut_short: int, arguments: dict[str, Any]) -> str | None:
    """Run the job, and return the reason if it has failed for good."""
    if cut_short >= MAX_CUT_SHORT:
        return f"The work was cut short {cut_short} times, by the loss of a worker or the database."
    for _ in range(MAX_CRASHES):
        try:
            if cut_short:
                # This job may be what killed the worker, or only have been running beside it.
                run_apart(task, job, arguments)
            else:
                task.run(job, **arguments)
            return None
        except Unwanted, Interrupted, OperationalError:
            raise
        except SufficeError as error:
            return str(error)
        except Exception as error:
            log.exception("job crashed", extra={"task": task.name, "id": job.id})
            cause = f"{type(error).__name__}: {error}"
    return f"The work crashed {MAX_CRASHES} times with {cause}"
