"""A worker: it runs queued jobs, and requeues those of workers that died."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import psycopg
from procrastinate import App, PsycopgConnector, RetryStrategy
from procrastinate.connector import BaseConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager
from threadpoolctl import threadpool_limits

from suffice.discovery import modules_of
from suffice.jobs import tasks
from suffice.jobs.attempt import runner
from suffice.jobs.chores import run_chores
from suffice.jobs.queue import TASKS
from suffice.jobs.status import HOLD_LOCK, REQUEUE_STALLED
from suffice.settings import Settings
from suffice.store.database import Database

log = logging.getLogger(__name__)

NETWORK_THREADS = 4
TICK_SECONDS = 1
DRAIN_SECONDS = 1
CHORE_SECONDS = 60


class _Manager(JobManager):
    """Ties each worker that it registers to the life of one connection."""

    def __init__(self, connector: BaseConnector, watch: psycopg.AsyncConnection[Any]) -> None:
        super().__init__(connector)
        self._watch = watch

    async def register_worker(self) -> int:
        id = await super().register_worker()
        await self._watch.execute(HOLD_LOCK, [id])
        return id


async def work(database: Database, settings: Settings, stop: asyncio.Event) -> None:
    """Run jobs until `stop` is set, and outlast any loss of the database."""
    # A spare thread for the chores.
    threads = settings.worker_threads + NETWORK_THREADS + 1
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
    app = _app(database, settings)
    chores = asyncio.create_task(_repeat_chores(database, settings))
    # Jobs run side by side, so threads inside BLAS would only compete with them.
    with threadpool_limits(1):
        while not stop.is_set():
            try:
                await _shift(app, database, settings, stop)
            except (psycopg.Error, ConnectorException) as error:
                log.warning("database lost", extra={"reason": str(error).partition("\n")[0]})
                await asyncio.sleep(TICK_SECONDS)
    chores.cancel()


async def drain(database: Database, settings: Settings) -> None:
    """Run the chores, and then jobs one at a time until none is left."""
    async with _app(database, settings).open_async() as app:
        run_chores(database, settings)
        await app.run_worker_async(wait=False, install_signal_handlers=False, delete_jobs="always")


def _app(database: Database, settings: Settings) -> App:
    modules_of(tasks)
    app = App(
        connector=PsycopgConnector(conninfo=database.conninfo, min_size=1, max_size=4, timeout=3)
    )
    for name, task in TASKS.items():
        # Retries have no cap here, because the runner ends a job that has had too many.
        define = app.task(name=name, pass_context=True, retry=RetryStrategy())
        define(runner(task, database, settings))
    return app


async def _shift(app: App, database: Database, settings: Settings, stop: asyncio.Event) -> None:
    """Work until stopped, or until the database is lost.

    The next shift registers as a new worker, so any job whose end went unrecorded is requeued.
    """
    watch = await psycopg.AsyncConnection.connect(database.conninfo, autocommit=True)
    async with watch, app.open_async():
        app.job_manager = _Manager(app.connector, watch)
        lanes = {"compute": settings.worker_threads, "network": NETWORK_THREADS}
        running = [asyncio.create_task(_lane(app, *lane)) for lane in lanes.items()]
        log.info("worker ready", extra={"threads": settings.worker_threads})
        try:
            while not stop.is_set() and not any(lane.done() for lane in running):
                if stalled := (await watch.execute(REQUEUE_STALLED)).rowcount:
                    log.warning("requeued the jobs of a lost worker", extra={"jobs": stalled})
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), TICK_SECONDS)
        finally:
            for lane in running:
                lane.cancel()
            await asyncio.gather(*running, return_exceptions=True)


async def _lane(app: App, queue: str, threads: int) -> None:
    await app.run_worker_async(
        queues=[queue],
        concurrency=threads,
        # A retry sends no notification.
        fetch_job_polling_interval=TICK_SECONDS,
        update_heartbeat_interval=TICK_SECONDS,
        shutdown_graceful_timeout=DRAIN_SECONDS,
        delete_jobs="always",
        install_signal_handlers=False,
    )


async def _repeat_chores(database: Database, settings: Settings) -> None:
    while True:
        await asyncio.to_thread(run_chores, database, settings)
        await asyncio.sleep(CHORE_SECONDS)
