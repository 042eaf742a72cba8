"""Attempts to a leaderboard: trials averaged, tasks grouped, gaps treated."""

import difflib
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffice.attempts import Attempts
from suffice.core.leaderboard import TIE, Floats, Leaderboard
from suffice.errors import InputError, LimitError
from suffice.limits import MAX_CELLS
from suffice.models.config import TableOptions
from suffice.readers.spelling import as_groups

SPEND_MEASURES = ("cost", "latency_ms")
NO_VALUE = "(none)"


def build_board(
    attempts: Attempts, options: TableOptions, *, keep_empty: bool = False
) -> tuple[Leaderboard, dict[str, float]]:
    """The leaderboard, and the completeness of each system that was left out for lack of tasks."""
    rows = attempts.rows
    counted = attempt_scores(attempts, options.errors)
    scores = task_means(attempts, counted)
    errored = task_means(attempts, np.where(np.isnan(counted), np.nan, rows["score"].isna()))
    if options.missing == "fail":
        # A missing task is now a 0 that might have been a 1, just as an error is.
        errored, scores = np.nan_to_num(errored, nan=1), np.nan_to_num(scores)

    names = attempts.systems if options.systems is None else sorted(set(options.systems))
    asked = system_positions(attempts.systems, names)
    completeness = (~np.isnan(scores)).mean(axis=1)
    complete = (completeness >= options.min_completeness - TIE) & ((completeness > 0) | keep_empty)
    kept = [i for i in asked if complete[i]]
    excluded = {attempts.systems[i]: float(completeness[i]) for i in asked if not complete[i]}

    tasks = np.arange(len(attempts.tasks))
    if options.missing == "common":
        tasks = tasks[~np.isnan(scores[kept]).any(axis=0)]
    cells = np.ix_(np.array(kept, np.intp), tasks)
    group_of, groups = pd.factorize(task_groups(attempts, options.group_by)[tasks], sort=True)
    board = Leaderboard(
        systems=[attempts.systems[i] for i in kept],
        tasks=[attempts.task_labels[i] for i in tasks],
        groups=groups.tolist(),
        group_of=group_of,
        scores=scores[cells],
        errored=np.nan_to_num(errored[cells]),
        measures={
            name: task_means(attempts, rows[name].to_numpy())[cells]
            for name in SPEND_MEASURES
            if rows[name].notna().any()
        },
    )
    return board, excluded


def attempt_scores(attempts: Attempts, errors: str) -> Floats:
    """Each attempt's score. One with an error and no score is 0 if `errors` is "fail"."""
    scores = attempts.rows["score"].to_numpy()
    failed = attempts.rows["error"].to_numpy() & np.isnan(scores) & (errors == "fail")
    return np.where(failed, 0.0, scores)


def task_means(attempts: Attempts, values: Floats) -> Floats:
    """One value an attempt, averaged over trials, as systems by tasks. NaN where there is none."""
    shape = len(attempts.systems), len(attempts.tasks)
    if shape[0] * shape[1] > MAX_CELLS:
        raise LimitError(
            f"{shape[0]:,} systems by {shape[1]:,} tasks is past the limit of {MAX_CELLS:,} cells."
            " Check that the task column holds ids that the systems share."
        )
    known = ~np.isnan(values)
    cell = (attempts.system_index * shape[1] + attempts.task_index)[known]
    totals = np.bincount(cell, values[known], shape[0] * shape[1])
    with np.errstate(invalid="ignore"):
        return (totals / np.bincount(cell, minlength=totals.size)).reshape(shape)


def task_groups(attempts: Attempts, group_by: str | Sequence[str]) -> NDArray[np.object_]:
    """Each task's group name under one column, or under several joined."""
    columns = [group_by] if isinstance(group_by, str) else group_by
    parts = [
        _task_column(attempts, column).astype("str").replace("", NO_VALUE) for column in columns
    ]
    return reduce(lambda joined, part: joined + " / " + part, parts).to_numpy(object)


def system_dates(attempts: Attempts) -> NDArray[np.datetime64]:
    """The latest date on each system's attempts, or NaT."""
    starts = np.searchsorted(attempts.system_index, np.arange(len(attempts.systems)))
    return np.fmax.reduceat(attempts.rows["date"].to_numpy(), starts)


def system_positions(systems: Sequence[str], names: Iterable[str]) -> list[int]:
    """Where each name stands in `systems`. An unknown name is an error with the nearest ones."""
    position = {name: i for i, name in enumerate(systems)}
    try:
        return [position[name] for name in names]
    except KeyError as error:
        name = error.args[0]
        nearest = ", ".join(map(repr, difflib.get_close_matches(name, systems, n=3, cutoff=0)))
        raise InputError(f"No system is named {name!r}. The nearest are {nearest}.") from None


def _task_column(attempts: Attempts, wanted: str) -> pd.Series:
    choices = ["group", "benchmark", *attempts.tags]
    spelled = {name.casefold(): name for name in choices}
    column = wanted if wanted in choices else spelled.get(wanted.casefold())
    if column is None:
        raise InputError(f"group_by: there is no column {wanted!r}. Use {', '.join(choices)}.")
    if column in attempts.tasks:
        return attempts.tasks[column]
    values = pd.DataFrame({"task": attempts.task_index, "value": as_groups(attempts.rows[column])})
    values = values[values["value"] != ""].drop_duplicates()
    clashes = values[values["task"].duplicated(keep=False)].sort_values("task", kind="stable")
    if len(clashes):
        (task, first), (_, second) = clashes.head(2).to_numpy()
        raise InputError(
            f"group_by: task {attempts.task_labels[task]!r} has both {first!r} and {second!r} as"
            f" its {column}. Group by a column that describes the task, not the attempt."
        )
    by_task = values.set_index("task")["value"].astype("str")
    return by_task.reindex(range(len(attempts.tasks)), fill_value="")
