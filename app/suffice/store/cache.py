"""Keeping immutable things in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future


class Cache[Value]:
    """The most recently used values. Threads that ask for the same one share a single load."""

    def __init__(self, capacity: int, entries: int = 100) -> None:
        """Sizes are in any unit. The newest value is kept even if it alone passes `capacity`."""
        self._capacity, self._smallest = capacity, max(1, capacity // entries)
        self._entries: OrderedDict[Hashable, tuple[Future[Value], int]] = OrderedDict()
        self._used = 0
        self._lock = threading.RLock()

    def get(self, key: Hashable, load: Callable[[], Value], size: int = 0) -> Value:
        mine: Future[Value] = Future()
        size = max(size, self._smallest)
        with self._lock:
            future, _ = self._entries.setdefault(key, (mine, size))
            self._entries.move_to_end(key)
            self._used += size if future is mine else 0
            while self._used > self._capacity and len(self._entries) > 1:
                self.drop(next(iter(self._entries)))
        if future is mine:
            try:
                future.set_result(load())
            except BaseException as error:
                self.drop(key)
                future.set_exception(error)
        return future.result()

    def peek(self, key: Hashable) -> Value | None:
        """The value, if it is there with no waiting."""
        with self._lock:
            if key not in self._entries or not self._entries[key][0].done():
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0].result()

    def drop(self, key: Hashable) -> None:
        with self._lock:
            if key in self._entries:
                self._used -= self._entries.pop(key)[1]
