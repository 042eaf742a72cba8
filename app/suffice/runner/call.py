"""Calls a user's function on one task.

Run as a program, it calls MODULE:FUNCTION in a process of its own, which a time-out can end. That
happens once for each task and counts in its latency, so this module imports very little.
"""

import inspect
import json
import os
import pkgutil
import sys
from collections.abc import Awaitable, Callable
from typing import Any
lazy import asyncio


class TimedOut(Exception):
    pass


def call(function: Callable[..., Any], task: str, benchmark: str, timeout: float | None) -> Any:
    """`benchmark` is passed only if the function names it, and `timeout` ends only an async one."""
    outcome = function(task, **({"benchmark": benchmark} if _names_benchmark(function) else {}))
    return _awaited(outcome, timeout) if inspect.isawaitable(outcome) else outcome


def _names_benchmark(function: Callable[..., Any]) -> bool:
    try:
        return "benchmark" in inspect.signature(function).parameters
    except ValueError:  # Built-in functions may have no signature.
        return False


def _awaited(work: Awaitable[Any], timeout: float | None) -> Any:
    async def in_time() -> Any:
        # Not `wait_for`: a TimeoutError of the function's own is an error, to be tried again.
        task = asyncio.ensure_future(work)
        _, pending = await asyncio.wait([task], timeout=timeout)
        if pending:
            raise TimedOut
        return task.result()

    return asyncio.run(in_time())


def _as_json(value: Any) -> Any:
    """A score is often a numpy number. Any other object is no reason to lose the score."""
    try:
        return float(value)
    except TypeError, ValueError:
        return None


if __name__ == "__main__":
    function = pkgutil.resolve_name(sys.argv[1])
    outcome = call(function, os.environ["SUFFICE_TASK"], os.environ["SUFFICE_BENCHMARK"], None)
    # The blank line ends whatever the function printed.
    print("\n" + json.dumps(outcome, default=_as_json))
