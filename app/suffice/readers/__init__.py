"""Files to attempts. `read.py` takes these steps in turn:

1. `walk` turns paths and uploads, and the `archives` among them, into `files`.
2. `gather` hands each to `harnesses` or `tables`, which give a `part` for each run or table.
3. `benchmarks`, `denominators` and `naming` settle each part's benchmark, tasks and system.
4. `joining` makes one frame of the parts. `adding` fits it to a dataset, `task_lists` to a list.
5. `remarks` says what was noticed.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from suffice.readers.walk import Upload

if TYPE_CHECKING:
    from suffice.readers.gather import Source
    from suffice.readers.read import read_attempts
    from suffice.readers.task_lists import TaskSource, read_task_list

__all__ = ["Source", "TaskSource", "Upload", "read_attempts", "read_task_list"]


def __getattr__(name: str) -> Any:
    """Tables need pandas, which those who only walk files shouldn't wait for."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("suffice.readers.read"), name)
