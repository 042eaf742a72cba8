"""The table of tasks: which there are, their groups, and where a row's task stands in it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from suffice.attempts.text import Codes, Text, codes_of, labelled, labels_of, occurs, relabel
from suffice.errors import InputError

TASK_KEY = ["benchmark", "task"]
DEFAULT_GROUP = "all"
NO_GROUP = "ungrouped"

type Locate = Callable[[int], str]
"""Names the place that a row came from, given its label in the frame's index."""


class TwoGroupsError(InputError):
    """A task is in two groups."""


def task_table(rows: pd.DataFrame, locate: Locate) -> pd.DataFrame:
    """The sorted tasks of rows with categorical `benchmark`, `task` and `group`."""
    benchmarks, ids, names = (labels_of(rows[name]) for name in (*TASK_KEY, "group"))
    position, keys = _numbered(rows)
    benchmark, task = np.divmod(keys, max(1, len(ids)))
    given, has_blank = codes_of(rows["group"]), names[:1].to_pylist() == [""]
    stated = np.flatnonzero(given) if has_blank else slice(None)
    group = np.full(len(keys), -1, given.dtype)
    group[position[stated]] = given[stated]
    if (clashes := group[position[stated]] != given[stated]).any():
        raise _two_groups(rows[position == position[stated][clashes.argmax()]], locate)

    # A task with no group falls under its benchmark, if there are several.
    fallbacks = [NO_GROUP if (group >= 0).any() else DEFAULT_GROUP]
    if len(benchmarks) > 1:
        fallbacks = [name or NO_GROUP for name in benchmarks.to_pylist()]
    groups = np.where(group < 0, benchmark + len(names), group)
    return pd.DataFrame(
        {
            "benchmark": labelled(benchmark, benchmarks),
            "task": labelled(task, ids),
            "group": labelled(groups, pa.array([*names.to_pylist(), *fallbacks], names.type)),
        }
    )


def stated_groups(tasks: pd.DataFrame) -> Text:
    """The groups, and "" for each that only says that a task was given none."""
    names = tasks["group"].cat.categories.tolist()
    unstated = DEFAULT_GROUP if names == [DEFAULT_GROUP] else NO_GROUP
    return relabel(tasks["group"], ["" if name == unstated else name for name in names])


def task_positions(rows: pd.DataFrame, tasks: pd.DataFrame) -> NDArray[np.intp]:
    """Where each row's task stands in `tasks`, or -1."""
    benchmark, task = (
        tasks[name].cat.categories.get_indexer(rows[name].cat.categories) for name in TASK_KEY
    )
    known, width = pd.Index(_keys(tasks)), len(tasks["task"].cat.categories)
    if len(benchmark) == 1:
        by_id = known.get_indexer(pd.Index(_pair(benchmark, task, width)))
        return by_id[codes_of(rows["task"])]
    keys = _pair(benchmark[codes_of(rows["benchmark"])], task[codes_of(rows["task"])], width)
    return known.get_indexer(pd.Index(keys))


def _numbered(rows: pd.DataFrame) -> tuple[Codes, NDArray[np.intp]]:
    """Each row's place among the sorted tasks, and the key of each of those."""
    task, ids = codes_of(rows["task"]), len(rows["task"].cat.categories)
    if len(rows["benchmark"].cat.categories) == 1 and occurs(task, ids).all():
        return task, np.arange(ids)
    return pd.factorize(_keys(rows), sort=True)


def _keys(rows: pd.DataFrame) -> NDArray[np.intp]:
    benchmark = codes_of(rows["benchmark"]).astype(np.intp)
    return np.asarray(benchmark * len(rows["task"].cat.categories) + codes_of(rows["task"]))


def _pair(benchmark: NDArray[np.intp], task: NDArray[np.intp], width: int) -> NDArray[np.intp]:
    return np.where((benchmark < 0) | (task < 0), -1, benchmark * width + task)


def _two_groups(rows: pd.DataFrame, locate: Locate) -> InputError:
    groups = rows["group"][rows["group"] != ""].drop_duplicates()
    first, second = (f"{groups.iloc[i]!r} ({locate(groups.index[i])})" for i in (0, 1))
    task = rows["task"].iloc[0]
    return TwoGroupsError(f"Task {task!r} is in two groups: {first} and {second}. Give it one.")
