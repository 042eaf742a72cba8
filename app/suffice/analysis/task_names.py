"""The names of a dataset's tasks, and finding a task by one."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from suffice.attempts.text import clean
from suffice.core.leaderboard import Floats, Ints
from suffice.errors import InputError
from suffice.models.tasks import TaskInfo


@dataclass(frozen=True)
class TaskNames:
    """Each list has one entry for each task."""

    labels: list[str]
    """Unique names: a task's own id, behind its benchmark where ids repeat."""
    ids: list[str]
    benchmarks: list[str]
    groups: list[str]

    def reordered(self, order: Ints) -> Self:
        columns = self.labels, self.ids, self.benchmarks, self.groups
        return type(self)(*(np.array(column, object)[order].tolist() for column in columns))

    def position(self, task: str, benchmark: str | None = None) -> int:
        """A task is given by its label, or by its benchmark and own id."""
        name = task if task in self._by_label else clean(task)
        found = self._by_label.get(name)
        if found is None or (benchmark and self.benchmarks[found] not in ("", benchmark)):
            found = self._by_label.get(f"{benchmark or ''}/{name}")
        if found is not None:
            return found
        nearest = difflib.get_close_matches(task[:200], self.labels[:2000], 3, 0)
        of_benchmark = f" of benchmark {benchmark[:200]!r}" if benchmark else ""
        raise InputError(
            f"The dataset has no task {task[:200]!r}{of_benchmark}."
            f" Its tasks have names such as {', '.join(map(repr, nearest))}."
        )

    def details(self, positions: Iterable[int], costs: Floats | None) -> list[TaskInfo]:
        return [
            TaskInfo(
                task=self.ids[i],
                label=self.labels[i],
                benchmark=self.benchmarks[i],
                group=self.groups[i],
                expected_cost=None if costs is None else costs[i],
            )
            for i in positions
        ]

    @cached_property
    def _by_label(self) -> dict[str, int]:
        return {label: i for i, label in enumerate(self.labels)}
