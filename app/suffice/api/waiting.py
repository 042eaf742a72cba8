"""Following background work, with no thread or connection held while a reply waits for it."""

import asyncio
import time
from contextlib import suppress
from functools import cache, partial
from typing import Annotated, Any
from weakref import WeakValueDictionary

import psycopg
from fastapi import Depends, Query, Request

from suffice.api.lookup import Lookup
from suffice.models.stored import ACTIVE
from suffice.store.database import Database
from suffice.store.records import ENDED_CHANNEL, job_states
from suffice.store.tables.base import JobRecord

MAX_WAIT_SECONDS = 3600
# A notification can be lost with its connection, and a deletion sends none.
RECHECK_SECONDS = 1


class Watcher:
    """Reads how far jobs are, and listens to Postgres to wake the requests that wait for one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lookup = cache(lambda table: Lookup(partial(job_states, database, table)))
        self._events: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self.closing = False

    async def state(self, table: type[JobRecord], id: str) -> Any:
        """The record's columns but for its result, or None."""
        return await self._lookup(table).get(id)

    async def listen(self) -> None:
        while True:
            with suppress(psycopg.Error):
                url = self._database.conninfo
                async with await psycopg.AsyncConnection.connect(url, autocommit=True) as listener:
                    await listener.execute(f"LISTEN {ENDED_CHANNEL}")
                    async for notice in listener.notifies():
                        if event := self._events.pop(notice.payload, None):
                            event.set()
            await asyncio.sleep(RECHECK_SECONDS)

    async def wait(self, table: type[JobRecord], id: str, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.closing and (left := deadline - time.monotonic()) > 0:
            ended = self._events.setdefault(id, asyncio.Event())
            state = await self.state(table, id)
            if state is None or state.status not in ACTIVE:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), min(left, RECHECK_SECONDS))
                return


def waits_for(table: type[JobRecord]) -> Any:
    """A dependency that gives a route with an `{id}` its `?wait=SECONDS`."""

    async def hold(
        request: Request,
        id: str,
        wait: Annotated[
            float,
            Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for its end."),
        ] = 0,
    ) -> None:
        await request.app.state.watcher.wait(table, id, wait)

    return Depends(hold)
