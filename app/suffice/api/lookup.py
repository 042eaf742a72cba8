"""Reading from the database for every request, at the price of one query for many of them."""

import asyncio
from collections.abc import Callable, Mapping


class Lookup[Value]:
    """Whoever asks while one query runs shares the next.

    No answer was read before it was asked for, so another server's change counts at once.
    """

    def __init__(self, read: Callable[[list[str]], Mapping[str, Value]]) -> None:
        self._read = read
        self._keys: set[str] = set()
        self._next: asyncio.Task[Mapping[str, Value]] | None = None
        self._turn = asyncio.Lock()

    async def get(self, key: str) -> Value | None:
        self._keys.add(key)
        self._next = self._next or asyncio.create_task(self._query())
        return (await asyncio.shield(self._next)).get(key)

    async def _query(self) -> Mapping[str, Value]:
        async with self._turn:
            keys, self._keys, self._next = self._keys, set(), None
            return await asyncio.to_thread(self._read, list(keys))
