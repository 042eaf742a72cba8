"""Running a route's blocking code off the event loop."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from concurrent import futures
from contextvars import copy_context
from typing import Any

from suffice.store.database import POOL_SIZE

# Every request that holds a connection finds a thread, with as many left for the others.
_threads = futures.ThreadPoolExecutor(2 * POOL_SIZE, "request")


def in_thread(function: Callable[..., Any], head_start: float = 0) -> Callable[..., Awaitable[Any]]:
    """The function as a coroutine. The event loop stands still for up to `head_start` seconds.

    Threads that all compute only fight for the GIL. With a head start, quick work runs alone and
    in the order of arrival, and slow work still holds nobody up for long.
    """

    @functools.wraps(function)
    async def run(*arguments: Any, **keywords: Any) -> Any:
        work = _threads.submit(copy_context().run, function, *arguments, **keywords)
        if head_start and futures.wait([work], head_start).done:
            return work.result()
        return await asyncio.wrap_future(work)

    return run
