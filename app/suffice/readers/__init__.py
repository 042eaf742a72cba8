"""Files to attempts. `read.py` takes these steps in turn:

1. `walk` turns paths and uploads, and the `archives` among them, into `files`.
2. `gather` hands each to `harnesses` or `tables`, which give a `part` for each run or table.
3. `benchmarks`, `denominators` and `naming` settle each part's benchmark, tasks and system.
4. `joining` makes one frame of the parts. `adding` fits it to a dataset, `task_lists` to a list.
5. `remarks` says what was noticed.
"""

from suffice.readers.walk import Upload
lazy from suffice.readers.gather import Source
lazy from suffice.readers.read import read_attempts
lazy from suffice.readers.task_lists import TaskSource, read_task_list

__all__ = ["Source", "TaskSource", "Upload", "read_attempts", "read_task_list"]
