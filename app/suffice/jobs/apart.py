"""Running a job in a process of its own, where the worst that it can do is to end that one."""

import multiprocessing
import traceback
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

from threadpoolctl import threadpool_limits

from suffice.discovery import modules_of
from suffice.jobs import tasks
from suffice.jobs.queue import PROGRESS_SECONDS, TASKS, Interrupted, Job, Task
from suffice.settings import Settings
from suffice.store.database import Database


def run_apart(task: Task, job: Job[Any], arguments: dict[str, Any]) -> None:
    """Return or raise as the task does. If its process dies, raise ChildProcessError."""
    ours, theirs = multiprocessing.Pipe()
    work = theirs, task.name, job.id, job.database.url, job.settings, arguments
    process = multiprocessing.get_context("spawn").Process(target=_run, args=work, daemon=True)
    with ours:
        with theirs:
            process.start()
        while not ours.poll(PROGRESS_SECONDS):
            if job.stopping():
                raise Interrupted
        try:
            error = ours.recv()
        except EOFError:
            process.join()
            raise ChildProcessError(
                f"its process died with status {process.exitcode}. It may need more memory."
            ) from None
    if error:
        raise error


def _run(
    pipe: Connection, name: str, id: str, url: str, settings: Settings, arguments: dict[str, Any]
) -> None:
    modules_of(tasks)
    task, outcome = TASKS[name], None
    with closing(Database(url)) as database, threadpool_limits(1):
        try:
            # The worker sends nothing, so the pipe is readable only once it has gone or given up.
            task.run(Job(id, task.table, database, settings, pipe.poll), **arguments)
        except Exception as error:
            error.add_note(traceback.format_exc())
            outcome = error
    with suppress(BrokenPipeError):
        pipe.send(outcome)
