"""What one table or run gives, before all of them are named and joined."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from suffice.attempts.parquet import Notes
from suffice.attempts.text import Coded, clean, concat_text, labelled, spell

type Row = dict[str, Any]
"""An attempt, under the plain table's column names."""
type Columns = dict[str, Any]
"""Attempts under those names: `Coded` for text, and otherwise numpy arrays."""

_GENERIC = {
    *("result", "results", "report", "scores", "output", "outputs", "eval", "evals", "data"),
    *("run", "runs", "jobs", "logs", "evaluation", "evaluations", "per_instance_details", "/"),
}


@dataclass(eq=False)
class _Part:
    format: str
    file: str
    path: PurePosixPath
    system: str = ""
    """Its one system, or "" if its rows name theirs."""
    setup: dict[str, Any] = field(default_factory=dict)
    """Settings that make two parts with one system name two systems. A path is a PurePosixPath."""
    benchmark: str = ""
    suite: str = ""
    """Benchmarks of one suite are pooled without asking."""
    metric: str | None = None
    other_metrics: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problem: str | None = None
    """Why it can't be used. That matters only if its benchmark is the chosen one."""
    needs_task_list: bool = False
    """Whether tasks that it doesn't name count as failures."""

    @property
    def systems(self) -> list[str]:
        return self.labels("system") or [self.system]

    @property
    def benchmarks(self) -> list[str]:
        return self.labels("benchmark") or [self.benchmark]

    def labels(self, column: str) -> list[str]:
        """The names in a column of its rows."""
        return []

    def rename(self, names: Mapping[str, str]) -> None:
        self.system = names.get(self.system, self.system)


@dataclass(eq=False, kw_only=True)
class Table(_Part):
    """A plain table."""

    columns: Columns
    numbers: pd.Index[int]
    """What the file calls each row."""
    unit: str
    chosen: bool
    """Whether the user named its very file."""
    pooled: bool
    """Whether the user, or the table itself, says that its benchmarks belong together."""
    across: str | None
    """What a wide table has a column for: each "system", or each "task"."""
    odd_tasks: list[str]
    """Columns of a wide table that were read as tasks, and may describe its systems instead."""
    group_column: str | None
    notes: Notes | None = None
    """What was noticed when its rows were first read, if it is our own export."""

    @cached_property
    def task_ids(self) -> frozenset[str]:
        return frozenset(self.labels("task"))

    def place(self, row: Any) -> str:
        return f"{self.file}, {self.unit} {self.numbers[row]}"

    def labels(self, column: str) -> list[str]:
        found = self.columns[column].labels.to_pylist() if column in self.columns else []
        return list(dict.fromkeys(filter(None, found)))

    def rename(self, names: Mapping[str, str]) -> None:
        if self.system:
            super().rename(names)
        elif names.keys() & set(self.systems):
            codes, labels = self.columns["system"]
            renamed = [name and names.get(name, name) for name in labels.to_pylist()]
            self.columns["system"] = Coded.of(codes, renamed)


@dataclass(eq=False, kw_only=True)
class Run(_Part):
    """One system's run of a harness on one benchmark."""

    rows: list[Row]
    shared: Row = field(default_factory=dict)
    """Columns that are the same in every row."""
    untried: list[Row] = field(default_factory=list)
    """Tasks that it lists and has no result for."""
    id: str = ""
    """The same id twice is one run, saved twice."""

    def __post_init__(self) -> None:
        self.system, self.benchmark = clean(str(self.system)), clean(str(self.benchmark))
        self.system = self.system or named_place(self.path).name
        self.id = str(self.id or self.path)
        for row in (*self.rows, *self.untried):
            row["task"] = task_id(row["task"])

    @cached_property
    def task_ids(self) -> frozenset[str]:
        return frozenset(row["task"] for row in (*self.rows, *self.untried))


Part = Table | Run


@lru_cache(maxsize=2**15, typed=True)  # Every system has the same ids.
def task_id(value: Any) -> str:
    return "" if value is None else clean(spell(value))


def concat_columns(tables: Sequence[Columns]) -> Columns:
    """One table after another. A column is blank where a table lacks it."""
    if len(tables) == 1:
        return tables[0]
    lengths = [len(table["task"].codes) for table in tables]
    joined: Columns = {}
    for name, example in {name: table[name] for table in tables for name in table}.items():
        if isinstance(example, Coded):
            joined[name] = concat_text([table.get(name) for table in tables], lengths)
            continue
        blank = np.array(None).astype(example.dtype)  # NaN, NaT or false.
        pieces = zip(tables, lengths, strict=True)
        joined[name] = np.concatenate(
            [one.get(name, np.broadcast_to(blank, n)) for one, n in pieces]
        )
    return joined


def frame_of(columns: Columns) -> pd.DataFrame:
    texts = {name: labelled(*one) for name, one in columns.items() if isinstance(one, Coded)}
    return pd.DataFrame(columns | texts, copy=False)


def grouped(items: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def named_place(path: PurePosixPath) -> PurePosixPath:
    """The file, without its suffix, or the nearest folder whose name could be a system's."""
    if path.stem.lower() not in _GENERIC:
        return path.parent / path.stem
    named = (one for one in path.parents if one.name and one.name.lower() not in _GENERIC)
    return next(named, None) or path.parent / path.stem
