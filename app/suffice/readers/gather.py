"""Sources to parts: each file goes to the reader that knows its content."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

import pandas as pd

from suffice.attempts.table import check_size
from suffice.errors import InputError, LimitError
from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.part import Part, Run, Table
from suffice.readers.problems import NotResultsError, expected_shape, option, quoted
from suffice.readers.tables.plain import file_tables, sheet_table
from suffice.readers.tables.sheets import frame_sheet
from suffice.readers.walk import FileSource
lazy from suffice.readers.harnesses import HARNESSES

Source = FileSource | pd.DataFrame

# A broken JSON file with none of these keys near its start is no loss.
_RESULT_KEYS = re.compile(
    rb'"(resolved|no_generation|total_instances|reward|score|task_id|task|eval|evalId|doc_id|stats'
    rb'|results|agent_info|trial_name|instance_id|aggregate|info|passed|success|system|model)"'
)


class Gatherer:
    """Takes files one at a time, and keeps only their attempts."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.parts: list[Part] = []
        self.skipped: list[NotResultsError] = []
        self._extracted: dict[ModuleType, list[Any]] = defaultdict(list)
        self._attempts = 0

    def add_frames(self, frames: Sequence[pd.DataFrame]) -> None:
        for number, frame in enumerate(frames, 1):
            path = PurePosixPath(f"DataFrame {number}")
            self._keep([sheet_table(frame_sheet(frame), path, self.options, chosen=True)])

    def add(self, file: File) -> None:
        try:
            if harness := harness_of(file):
                with expected_shape(file.name, harness.FORMAT):
                    found = list(harness.extract(file, self.options))
                self._extracted[harness] += found
                self._count(sum(len(one.rows) for one in found if isinstance(one, Run)))
            else:
                self._keep(file_tables(file, self.options))
        except NotResultsError as skipped:
            self._keep([skipped])

    def finish(self) -> None:
        for harness, found in self._extracted.items():
            with expected_shape("One of the files", harness.FORMAT):
                self._keep(
                    harness.finish(found, self.options) if hasattr(harness, "finish") else found
                )
        wide = [part for part in self.parts if isinstance(part, Table) and part.across]
        self._skip_summaries([table for table in wide if table.across == "task"])
        _check_lone_columns([table for table in wide if table.across == "system"])

    def skip(self, name: str, reason: str) -> None:
        self.skipped.append(NotResultsError(name, reason))

    def _keep(self, found: Iterable[Part | NotResultsError]) -> None:
        for one in found:
            if isinstance(one, NotResultsError):  # The error itself would keep its file alive.
                self.skip(one.name, one.reason)
            elif isinstance(one, Run) and not (one.rows or one.needs_task_list):
                self.skip(one.file, "it holds no attempts.")
            else:
                self.parts.append(one)
                self._count(len(one.numbers) if isinstance(one, Table) else 0)

    def _count(self, attempts: int) -> None:
        self._attempts += attempts
        check_size(self._attempts)

    def _skip_summaries(self, wide: list[Table]) -> None:
        """A folder's tables of each system's mean, standard error and so on pass for wide ones."""
        others = set(self.parts) - set(wide)
        for table in (table for table in wide if not table.chosen):
            if others and all(table.task_ids.isdisjoint(part.task_ids) for part in others):
                self.parts.remove(table)
                self.skip(table.file, "it has no score column, and none of the other files' tasks.")


def harness_of(file: File) -> ModuleType | None:
    if file.kind not in ("json", "eval"):
        return None
    try:
        return next((harness for harness in HARNESSES if harness.matches(file)), None)
    except InputError as error:
        if file.chosen or isinstance(error, LimitError) or _RESULT_KEYS.search(file.head[:4096]):
            raise
        raise NotResultsError(file.name, "it is not valid JSON.") from None


def _check_lone_columns(wide: list[Table]) -> None:
    """A lone column of scores is named for its system, unless several files name theirs alike."""
    first: dict[str, Table] = {}
    for table in (table for table in wide if len(table.systems) == 1):
        other = first.setdefault(column := table.systems[0], table)
        if other is not table and not other.task_ids.isdisjoint(table.task_ids):
            raise InputError(
                f"{other.file} and {table.file} have no system or score column, and both have"
                f" scores under {quoted(column)}. Set {option('columns', {'score': column})}, and"
                " each file names its system."
            )
