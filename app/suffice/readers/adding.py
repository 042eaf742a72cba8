"""Results that are being added to a dataset take its benchmark's name and its groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from suffice.attempts import Attempts
from suffice.attempts.tasks import stated_groups, task_positions
from suffice.attempts.text import Coded, constant, labelled, relabel
from suffice.errors import InputError
from suffice.models.reading import ALL_BENCHMARKS
from suffice.readers.benchmarks import is_called, overlap, suite_of
from suffice.readers.part import Part, Table
from suffice.readers.problems import option, quoted, some
from suffice.readers.splits import split_named, whole_split
from suffice.readers.tables.roles import fold

_PLAIN_FORMATS = ("CSV", "TSV", "JSON", "JSON Lines", "Parquet", "Excel", "DataFrame")


def match_benchmarks(
    rows: pd.DataFrame, parts: Sequence[Part], base: Attempts, asked: str | None, listed: bool
) -> pd.DataFrame:
    """The rows, with each benchmark under its name in `base`. Refuses another benchmark."""
    known, own = _ids_by_benchmark(base.tasks), _ids_by_benchmark(rows)
    suites = {name: suite_of(name, part) for part in parts for name in part.benchmarks}
    names = {}
    for name, ids in own.items():
        found = _name_in_base(name, ids, known, listed)
        is_sibling = name and any(
            fold(old).startswith(fold(suites.get(name, name))) for old in known
        )
        if found is None and not is_sibling and asked != ALL_BENCHMARKS:
            raise InputError(
                "These results are for another benchmark than the dataset: it doesn't have tasks"
                f" such as {some(sorted(ids)[:3])}{f' of {quoted(name)}' if name else ''}. Make a"
                " new dataset, give the task list as the `tasks` option, or to pool them set"
                f" {option('benchmark', ALL_BENCHMARKS)}."
            )
        names[name] = name if found is None else found
    labels = [names.get(name, name) for name in rows["benchmark"].cat.categories]
    return rows.assign(benchmark=relabel(rows["benchmark"], labels))


def _ids_by_benchmark(rows: pd.DataFrame) -> dict[str, set[str]]:
    return {str(name): set(ids.unique()) for name, ids in rows.groupby("benchmark")["task"]}


def _name_in_base(name: str, ids: set[str], known: dict[str, set[str]], listed: bool) -> str | None:
    split = split_named(name) or whole_split(ids)
    base_splits = {split_named(old) or whole_split(tasks) for old, tasks in known.items()} - {None}
    if split and base_splits - {split} and not listed:
        raise InputError(
            f"The dataset is for {base_splits.pop()} and these results are for {split}. Add them"
            " to a dataset of their own."
        )
    if own := [old for old in known if name and old and is_called(old, name)]:
        return name if name in known else own[0]
    unnamed = [old for old in known if not (name and old)]
    sharing = [old for old in unnamed if listed or overlap(ids, known[old]) >= 0.5]
    if len(sharing) > 1:
        raise InputError(
            f"These tasks could be those of {some(sharing)}. Say which with the `benchmark` option."
        )
    return sharing[0] if sharing else None


def match_groups(
    rows: pd.DataFrame, parts: Sequence[Part], base: Attempts, warnings: list[str]
) -> pd.DataFrame:
    """The rows, with each task in the group that it has in `base`.

    A harness's idea of a group gives way. If a table's differs, nothing says which is meant,
    unless the results replace every system.
    """
    old = stated_groups(base.tasks).take(task_positions(rows, base.tasks), allow_fill=True)
    new = stated_groups(rows) if "group" in rows else constant("", len(rows))
    # There are few different pairs, however many rows there are.
    olds, news = ["", *old.categories], list(new.categories)
    pair, keys = pd.factorize((old.codes.astype(int) + 1) * len(news) + new.codes)
    names = [(olds[key // len(news)], news[key % len(news)]) for key in keys]
    groups = [was or now for was, now in names]
    unstated = {"", *rows["benchmark"].cat.categories}  # An export has these for no group.
    differ = [was != "" and now not in unstated and fold(was) != fold(now) for was, now in names]
    clashes = np.flatnonzero(differ).tolist()
    is_stated = any(map(_states_groups, parts))
    if clashes and is_stated and set(base.systems) <= set(rows["system"].cat.categories):
        groups = [now or was for was, now in names]
    elif clashes:
        task, (was, now) = rows["task"].iloc[(pair == clashes[0]).argmax()], names[clashes[0]]
        groups_in = f"{quoted(now)} here, and {quoted(was)} in the dataset"
        clash = f"Task {quoted(task)} is in group {groups_in}."
        regroup = "To change them, give a table of tasks and groups as the `tasks` option."
        if is_stated:
            keep = option("columns", {"group": ""})
            raise InputError(f"{clash} To keep the dataset's groups, set {keep}. {regroup}")
        warnings.append(f"{clash} The dataset's groups are kept. {regroup}")
    return rows.assign(group=labelled(*Coded.of(pair, groups)))


def _states_groups(part: Part) -> bool:
    """Whether its groups come from a column of the user's, also if it was read before."""
    if not isinstance(part, Table) or part.group_column is None:
        return False
    formats = [read.format for read in part.notes.origin.formats] if part.notes else [part.format]
    return any(name.removeprefix("wide ") in _PLAIN_FORMATS for name in formats)
