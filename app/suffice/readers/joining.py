"""Parts to one frame of rows, which remembers where each row came from."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import pandas as pd

from suffice.attempts.table import check_size
from suffice.attempts.text import Coded
from suffice.errors import InputError
from suffice.models.reading import ReadOptions
from suffice.readers.part import Columns, Part, Row, Run, Table, concat_columns, frame_of
from suffice.readers.problems import quoted, some
from suffice.readers.tables.long import long_columns
from suffice.readers.tables.records import sheet_of_records
from suffice.readers.tables.roles import ROLES

_AS_TEXT = ("date", "latency_ms")
"""What the user may keep as text, since it comes from time stamps."""


class Joined:
    def __init__(self, parts: Sequence[Part]) -> None:
        self.tables = [part for part in parts if isinstance(part, Table)]
        self.runs = [part for part in parts if isinstance(part, Run)]
        lengths = [len(table.numbers) for table in self.tables]
        lengths += [len(run.rows) + len(run.untried) for run in self.runs]
        self._starts = [0, *accumulate(lengths)]
        check_size(self._starts[-1])

    def rows(self, options: ReadOptions) -> pd.DataFrame:
        """Indexed by the positions that `locate` takes."""
        tables = [_named(table) for table in self.tables]
        runs = [self._run_columns(options)] if self.runs else []
        return frame_of(concat_columns(tables + runs))

    def locate(self, position: int) -> str:
        if position < 0:
            return "the task list"
        i = bisect_right(self._starts, position) - 1
        offset = position - self._starts[i]
        if i < len(self.tables):
            return self.tables[i].place(offset)
        run = self.runs[i - len(self.tables)]
        return f"{run.file}, task {quoted([*run.rows, *run.untried][offset]['task'])}"

    def _run_columns(self, options: ReadOptions) -> Columns:
        """The runs' rows are read as one plain table, and so are checked like one."""
        # A harness's idea of a group gives way to a table's.
        grouped = frozenset().union(*(t.task_ids for t in self.tables if "group" in t.columns))
        records = [record for run in self.runs for record in _records(run, grouped)]
        sheet = sheet_of_records("The runs", "", [(range(len(records)), records)], "attempt")
        sheet.locate = lambda row: self.locate(self._starts[len(self.tables)] + row)
        as_text = {role for role, name in options.columns.items() if role in _AS_TEXT and not name}
        roles = [role for role in ROLES if role not in as_text]
        layout = {role: [sheet.header.index(role)] for role in roles if role in sheet.header}
        if "score" not in layout:
            raise InputError(f"{sheet.place(0)}: the score is not one value. Try another `metric`.")
        if (name := options.columns.get("group")) and not self.tables:
            if (column := sheet.position(name)) is None:
                tags = some((tag for tag in sheet.header if tag not in ROLES), 12) or "none"
                raise InputError(f"columns: the runs have no {quoted(name)}. Their fields: {tags}.")
            sheet.columns[layout["group"][0]] = sheet.columns[column]
        columns = long_columns(sheet, layout, options)
        if (blank := columns["task"].among("")).any():
            raise InputError(f"{sheet.place(int(blank.argmax()))}: a record has no task id.")
        if "date" in columns:
            columns["date"] = columns["date"].astype("datetime64[D]").astype("datetime64[s]")
        unstated = [tag for tag in columns if tag not in ROLES and columns[tag].among("").all()]
        return {name: one for name, one in columns.items() if name not in unstated}


def _named(table: Table) -> Columns:
    """With a system and a benchmark. A blank among one benchmark's rows is that one."""
    every = np.zeros(len(table.numbers), np.int8)
    named = {"system": Coded.of(every, [table.system])} if table.system else {}
    if len(table.benchmarks) == 1:
        named["benchmark"] = Coded.of(every, table.benchmarks)
    return table.columns | named


def _records(run: Run, ungrouped: frozenset[str]) -> list[Row]:
    listed = {"benchmark": run.benchmark, "score": None, "group": run.shared.get("group")}
    about = listed | {"system": run.system, "error": False} | run.shared
    records = [about | row for row in run.rows] + [listed | row for row in run.untried]
    for record in records if ungrouped else ():
        if record["task"] in ungrouped:
            record["group"] = None
    return records
