"""The benchmark's own list of tasks and groups."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from suffice.attempts.tasks import task_positions, task_table
from suffice.attempts.text import (
    cells_of,
    codes_of,
    concat_rows,
    constant,
    spell,
    text_column,
)
from suffice.errors import InputError
from suffice.models.reading import ReadOptions
from suffice.readers.files import BOM, File
from suffice.readers.gather import Gatherer, Source, harness_of
from suffice.readers.part import frame_of
from suffice.readers.problems import shown, some
from suffice.readers.tables.delimited import decoded
from suffice.readers.tables.layout import find_layout
from suffice.readers.tables.long import typed_columns
from suffice.readers.tables.numbers import Numbers
from suffice.readers.tables.roles import role_of
from suffice.readers.tables.sheet import Sheet
from suffice.readers.tables.sheets import frame_sheet, read_sheets
from suffice.readers.walk import Upload, walk

TaskSource = Source | Sequence[str]
_KEPT = ("benchmark", "task", "group")


def read_task_list(source: TaskSource, options: ReadOptions | None = None) -> pd.DataFrame:
    """Each task once, sorted, with `benchmark` and `group` columns if the list has them."""
    options = options or ReadOptions()
    name, tasks = "The task list", None
    if isinstance(source, pd.DataFrame):
        tasks = _tasks_of_sheet(frame_sheet(source), options)
    elif isinstance(source, str | os.PathLike | Upload):
        files = (file for file in walk([source]) if file.kind != "other")
        lists = [tasks_of_file(file, options) for file in files]
        tasks = concat_rows(lists) if len(lists) > 1 else next(iter(lists), None)
        name = shown(source.name if isinstance(source, Upload) else source)
    elif isinstance(source, Iterable):
        tasks = _frame(task=list(source))
    if tasks is None:
        raise InputError("tasks: give a file, a list of ids, or a DataFrame with a task column.")
    tasks = tasks[tasks["task"] != ""]
    if not len(tasks):
        raise InputError(f"{name} lists no task. Give one id a line.")
    stated = [key for key in _KEPT if key in tasks and (tasks[key] != "").any()]
    blanks = {key: constant("", len(tasks)) for key in _KEPT if key not in tasks}
    return task_table(tasks.assign(**blanks), lambda row: f"{name}, row {row}")[stated]


def tasks_of_file(file: File, options: ReadOptions) -> pd.DataFrame:
    """One id a line, a table, a harness's file, or JSON: ids, {task: group} or {group: [tasks]}."""
    if harness_of(file):
        return _tasks_of_harness(file)
    document = None if file.is_json_lines else file.json
    if isinstance(document, dict) and isinstance(document.get("tasks"), list):
        document = document["tasks"]
    if isinstance(document, list) and not any(isinstance(one, dict | list) for one in document):
        return _frame(task=document)
    if isinstance(document, dict) and "task" not in map(role_of, document):
        if all(isinstance(ids, list) for ids in document.values()):
            pairs = [(spell(task), group) for group, ids in document.items() for task in ids]
            return _frame(task=[task for task, _ in pairs], group=[group for _, group in pairs])
        if all(isinstance(group, str) for group in document.values()):
            return _frame(task=list(document), group=list(document.values()))
    if file.kind == "text":
        lines = decoded(file.read().removeprefix(BOM), file.name).splitlines()
        ids = [line.strip().strip('"') for line in lines if line.strip()]
        if ids and 2 * sum(any(mark in line for mark in ",;\t") for line in ids) <= len(ids):
            return _frame(task=ids[1:] if role_of(ids[0]) == "task" else ids)
    for sheet in read_sheets(file):
        if (tasks := _tasks_of_sheet(sheet, options)) is not None:
            return tasks
    raise InputError(
        f"{file.name} is not a task list. Give one id a line, or a table with a task column and"
        " optionally a group column."
    )


def restrict(rows: pd.DataFrame, tasks: pd.DataFrame, warnings: list[str]) -> pd.DataFrame:
    """The rows of listed tasks, in the list's groups, and a row with no system for each other."""
    if "benchmark" in tasks and (not tasks["task"].is_unique or rows["benchmark"].nunique() > 1):
        position = task_positions(rows, tasks)
    else:
        ids = pd.Index(tasks["task"].astype("str"))
        position = ids.get_indexer(rows["task"].cat.categories)[codes_of(rows["task"])]
    listed, tried = position >= 0, (rows["system"] != "").to_numpy()
    unknown = sorted(rows["task"][tried & ~listed].unique())
    if not (listed & tried).any():
        raise InputError(
            f"None of the results is for a listed task. The list has {some(tasks['task'][:3])},"
            f" and the results have {some(unknown, 3)}. Give the list for this benchmark."
        )
    rows, position = rows[listed], position[listed]
    if "group" in tasks:
        rows = rows.assign(group=tasks["group"].array.take(position))
    if len(untried := tasks[~tasks.index.isin(position)]):
        if "benchmark" not in untried or rows["benchmark"].nunique() == 1:
            untried = untried.assign(benchmark=constant(rows["benchmark"].iloc[0], len(untried)))
        labels = rows.index.append(pd.Index([-1] * len(untried)))
        rows = concat_rows([rows, untried.assign(error=False)]).set_axis(labels)
    if unknown:
        warnings.append(
            f"{len(unknown):,} unknown task ids have results but are not on the task list, and are"
            f" left out: {some(unknown)}."
        )
    return rows


def _frame(**columns: Sequence[Any]) -> pd.DataFrame:
    return pd.DataFrame({name: text_column(cells_of(values)) for name, values in columns.items()})


def _tasks_of_sheet(sheet: Sheet, options: ReadOptions) -> pd.DataFrame | None:
    """A table's task column, with its group and benchmark. None if it has no task column."""
    roles = {*options.columns, *map(role_of, sheet.header)}
    columns = dict.fromkeys(roles - {*_KEPT, None}, "")
    for role, name in options.columns.items():
        if role in _KEPT and sheet.position(name) is not None:
            columns[role] = name
    layout = find_layout(sheet, ReadOptions.parse({"columns": columns}))
    if "task" not in layout:
        return None
    return frame_of(typed_columns(layout, Numbers(sheet, []))).set_axis(sheet.numbers)


def _tasks_of_harness(file: File) -> pd.DataFrame:
    gatherer = Gatherer(ReadOptions())
    gatherer.add(file)
    gatherer.finish()
    if not (complete := [part for part in gatherer.parts if not part.needs_task_list]):
        raise InputError(f"{file.name} doesn't name every task, so it is no task list.")
    return _frame(task=[task for part in complete for task in part.task_ids])
