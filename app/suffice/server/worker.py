"""`suffice worker`: a process that runs jobs."""

import asyncio
import gc
import os
import signal
from contextlib import closing

from suffice.errors import UnavailableError
from suffice.jobs.worker import work
from suffice.logs import configure_logs
from suffice.server.attach import reachable_url
from suffice.settings import Settings
from suffice.store.database import Database
from suffice.store.migrate import migrate

# On a shared machine, replays give way to the requests that people are waiting for.
NICENESS = 10


def run_worker(settings: Settings) -> None:
    url = reachable_url(settings)
    if url is None:
        raise UnavailableError(
            f"No server is running on {settings.data_dir}. Start `suffice serve`, or set"
            " SUFFICE_DATABASE_URL."
        )
    configure_logs(settings)
    # A crash of Postgres can then lose a worker's last writes, and with them the note that their
    # job was done. The job simply runs again.
    with closing(Database(url, durable=False)) as database:
        migrate(database)
        os.nice(NICENESS)
        gc.freeze()
        gc.set_threshold(50_000)
        asyncio.run(_until_signal(database, settings))


async def _until_signal(database: Database, settings: Settings) -> None:
    stop = asyncio.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop_signal, stop.set)
    await work(database, settings, stop)
