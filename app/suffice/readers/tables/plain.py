"""A sheet to a table of attempts: its shape is found, and its rows are checked."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from pydantic import ValidationError

from suffice.attempts.parquet import NOTES_KEY, POOLED, Notes
from suffice.attempts.text import labelled
from suffice.errors import InputError, LimitError
from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.part import Table, named_place
from suffice.readers.problems import NotResultsError, option, quoted, some
from suffice.readers.tables.layout import Layout, find_layout, missing_column, roles_with
from suffice.readers.tables.long import long_columns
from suffice.readers.tables.records import KEY
from suffice.readers.tables.repeats import check_repeats
from suffice.readers.tables.roles import TOTAL, is_unnamed, role_of
from suffice.readers.tables.sheet import Sheet
from suffice.readers.tables.sheets import read_sheets
from suffice.readers.tables.wide import wide_table
from suffice.readers.walk import TASK_LIST_STEMS

_CORNER = "column1"
"""What the user calls a first column that has no name."""
_INCOMPLETE = "Fill it in, or remove the row if it holds totals, units or a note."


def file_tables(file: File, options: ReadOptions) -> Iterator[Table | NotResultsError]:
    """A table for each sheet, or the reason why it isn't one."""
    tables = {}
    for sheet in read_sheets(file, roles_with(options)):
        try:
            tables[sheet.title] = sheet_table(sheet, file.path, options, file.chosen)
        except NotResultsError as skipped:
            yield skipped
    for title, table in tables.items():
        if table.system and len(tables) > 1:
            table.system = title
        yield table


def sheet_table(sheet: Sheet, path: PurePosixPath, options: ReadOptions, chosen: bool) -> Table:
    if _CORNER in options.columns.values() and all(map(is_unnamed, sheet.header[:1])):
        sheet = replace(sheet, header=[_CORNER, *sheet.header[1:]])
    has_score = "score" in map(roles_with(options), sheet.header)
    if not has_score and not chosen and path.stem.lower() in TASK_LIST_STEMS:
        raise NotResultsError(sheet.name, "it lists tasks, and has no score column.")
    with _skipped_if(not has_score, sheet):
        layout = _layout(sheet, options)
    is_wide = "score" not in layout
    # A folder's table of totals, or of facts about tasks, has the shape of a wide table.
    with _skipped_if(is_wide and not chosen, sheet):
        sheet = _without_filler(sheet, layout)
        if is_wide:
            columns, numbers, warnings, odd_tasks = wide_table(sheet, layout, options)
        else:
            sheet = _of_one_metric(sheet, options.metric)
            columns, numbers = long_columns(sheet, layout, options), sheet.numbers
            warnings, odd_tasks = [], []

    place = named_place(path)
    names = {role: sheet.header[found[0]] for role, found in layout.items()}
    table = Table(
        format=f"wide {sheet.format}" if is_wide else sheet.format,
        file=sheet.name,
        path=path,
        system="" if "system" in columns else place.name,
        setup={"folder": place.parent},
        metric=(metric := names.get("score")),
        other_metrics=[one for one in sheet.header if role_of(one) == "score" and one != metric],
        warnings=warnings,
        columns=columns,
        numbers=numbers,
        unit=sheet.unit,
        chosen=chosen,
        pooled=POOLED in sheet.header or bool(options.columns.get("benchmark")),
        across=("system" if "task" in layout else "task") if is_wide else None,
        odd_tasks=odd_tasks,
        group_column=names.get("group"),
    )
    if len(table.benchmarks) > 1 and "group" in columns:  # Benchmarks that are also the groups.
        table.pooled |= labelled(*columns["benchmark"]).equals(labelled(*columns["group"]))
    if NOTES_KEY in sheet.metadata:
        with suppress(ValidationError):
            table.notes = Notes.model_validate_json(sheet.metadata[NOTES_KEY])
    _check_rows(table)
    _check_subtotals(table)
    check_repeats(columns, sheet, layout, options)
    return table


@contextmanager
def _skipped_if(doubtful: bool, sheet: Sheet) -> Generator[None]:
    """A fault in a sheet that may never have been results only shows that it isn't."""
    try:
        yield
    except InputError as error:
        if not doubtful or isinstance(error, LimitError | NotResultsError):
            raise
        reason = str(error).removeprefix(sheet.name).lstrip(":, ")
        raise NotResultsError(sheet.name, reason) from None


def _layout(sheet: Sheet, options: ReadOptions) -> Layout:
    """That of a long table, with a task and a score, or of a wide one, with a system or a task."""
    layout = find_layout(sheet, options)
    has_score = "score" in layout or "score" in map(role_of, sheet.header)
    if not layout.keys() & {"system", "task"} and sheet.header[:1] == [KEY]:
        if has_score:  # {task: {"score": ...}}
            columns = options.columns | {"task": KEY}
            return find_layout(sheet, options.model_copy(update={"columns": columns}))
        if len(sheet.numbers) < len(sheet.header) - 1:  # {system: {task: score}}
            return {"system": [0]}
    if {"system", "task"} <= layout.keys() and not has_score:
        raise missing_column(sheet, "score")
    if "task" not in layout and (has_score or len(sheet.header) < 3):
        raise missing_column(sheet, "task")
    if not layout.keys() & {"system", "task"}:
        first = _CORNER if is_unnamed(sheet.header[0]) else sheet.header[0]
        raise NotResultsError(
            sheet.name,
            f"there is no system or task column among {some(sheet.header, 8)}. Name the columns"
            " system, task and score, or say which is which: for one, set"
            f" {option('columns', {'task': first})}.",
        )
    return layout


def _without_filler(sheet: Sheet, layout: Layout) -> Sheet:
    """Without blank rows, or the further headers of files that were joined end to end."""
    role = "task" if "task" in layout else "system"
    key = layout[role][0]
    positions = np.flatnonzero(sheet.texts(key).among("", sheet.header[key]))
    if len(positions):
        suspects = sheet.take(positions)
        named = {i: name for i, name in enumerate(sheet.header) if not is_unnamed(name)}
        filler = np.all([suspects.texts(i).among("", name) for i, name in named.items()], axis=0)
        if (keyless := suspects.texts(key).among("") & ~filler).any():
            place = suspects.place(int(keyless.argmax()))
            raise InputError(f"{place}: there is no {role}. {_INCOMPLETE}")
        sheet = sheet.take(np.delete(np.arange(len(sheet.numbers)), positions[filler]))
    if not len(sheet.numbers):
        raise NotResultsError(sheet.name, "it has a header and no rows. Export it again.")
    return sheet


def _of_one_metric(sheet: Sheet, metric: str | None) -> Sheet:
    """Where a `metric` column says what each score measures, the rows of the chosen one."""
    if metric is None or (column := sheet.position("metric")) is None:
        return sheet
    if not len(rows := np.flatnonzero(sheet.texts(column).among(metric))):
        choices = some(sheet.texts(column).labels.to_pylist(), 12)
        raise InputError(f"{sheet.name} has no metric {quoted(metric)}. Choose {choices}.")
    return sheet.take(rows)


def _check_rows(table: Table) -> None:
    """A row with a task, and no system or score, only lists that task."""
    columns = table.columns
    has_result = ~np.isnan(columns["score"]) | columns["error"]
    if not has_result.any():
        raise NotResultsError(table.file, "no row has a score. Fill in the score column.")
    if "system" in columns and (orphans := has_result & columns["system"].among("")).any():
        raise InputError(f"{table.place(orphans.argmax())}: there is no system. {_INCOMPLETE}")


def _check_subtotals(table: Table) -> None:
    """A task may be named "mean", but not also score the mean of the system's other tasks."""
    if not (totals := _totals_among(table.task_ids)):
        return
    is_total, scores = table.columns["task"].among(*totals), pd.Series(table.columns["score"])
    system = table.columns["system"].codes if "system" in table.columns else np.zeros(len(scores))
    means = scores.mask(is_total).groupby(system).transform("mean")[is_total]
    if (abs(scores[is_total] - means) < 0.006).all() and means.between(0.01, 0.99).any():
        raise InputError(
            f"{table.place(is_total.argmax())}: {some(totals)} is the mean of the other rows, and"
            " not a task. Remove such rows."
        )


@lru_cache(maxsize=1)  # One file after another has the same tasks.
def _totals_among(tasks: frozenset[str]) -> list[str]:
    return sorted(filter(TOTAL.fullmatch, tasks))
