"""What a finished replay keeps, so that any scope or target is a query and not a new replay."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from itertools import product
from typing import Any, cast

import numpy as np

from suffice.analysis.report.packing import Arrays, pack, unpack
from suffice.analysis.report.roster import Roster, SystemFacts
from suffice.core.coverage import tasks_for_budgets
from suffice.core.leaderboard import Flags, Ints, is_better
from suffice.models.base import Model
from suffice.models.config import Policy, ReportConfig
from suffice.models.report import ExcludedSystem, Spend

_MOST_REMEMBERED = 256
_FACTS = "facts"
PAIRS = "pairs"
"""`differences`, `shared_tasks`, and `gaps_could_change` by threshold."""


class Facts(Model):
    config: ReportConfig
    policies: list[Policy]
    """The config's policies, and then the variants that the sensitivity view adds."""
    systems: list[SystemFacts]
    excluded: list[ExcludedSystem]
    groups: dict[str, int]
    spend: list[dict[str, list[Spend]]]
    """For each policy and measure, what each budget uses."""
    full_run: dict[str, float]
    """For each measure, what the average system that has it uses on every task."""

    @property
    def missing_tasks(self) -> int:
        return sum(system.missing_tasks for system in self.systems)

    @property
    def errored_tasks(self) -> int:
        return sum(system.errored_tasks for system in self.systems)


def coverage_name(policy: int) -> str:
    """`observed` and `missed`, as budgets by groups."""
    return f"coverage/{policy}"


def outcomes_name(policy: int, threshold: int) -> str:
    """`outcomes`: (right, wrong, uncovered) by budgets by tested by baseline."""
    return f"outcomes/{policy}/{threshold}"


class Record:
    def __init__(
        self, facts: Facts, arrays: Mapping[str, Arrays], load: Callable[[str], bytes] | None = None
    ) -> None:
        self.facts = facts
        self.config = facts.config
        self._arrays = dict(arrays)
        self._load = load
        self._remembered: dict[Hashable, Any] = {}

    @classmethod
    def from_blobs(cls, load: Callable[[str], bytes]) -> Record:
        return cls(Facts.model_validate_json(load(_FACTS)), {}, load)

    def to_blobs(self) -> dict[str, bytes]:
        blobs = {name: pack(arrays) for name, arrays in self._arrays.items()}
        return {_FACTS: self.facts.model_dump_json().encode(), **blobs}

    def arrays(self, name: str) -> Arrays:
        if name not in self._arrays and self._load:
            self._arrays[name] = unpack(self._load(name))
        return self._arrays[name]

    def outcomes(self, policy: int, threshold: int) -> Ints:
        return self.arrays(outcomes_name(policy, threshold))["outcomes"]

    def truth(self, threshold: int) -> Flags:
        return is_better(self.roster.differences, self.config.thresholds_pp[threshold] / 100)

    def gaps_could_change(self, threshold: int) -> Flags:
        return np.asarray(
            self.arrays(PAIRS)["gaps_could_change"][threshold] & self.roster.comparable
        )

    def remember[Value](self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """Questions come in runs that differ in one target, and share most of their work."""
        if (known := self._remembered.get(key)) is None:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            known = self._remembered[key] = work_out()
        return cast(Value, known)

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.facts.systems, self.arrays(PAIRS)["differences"])

    @cached_property
    def total_tasks(self) -> int:
        return sum(self.facts.groups.values())

    @cached_property
    def revealed(self) -> Ints:
        return tasks_for_budgets(self.total_tasks, tuple(self.config.budgets_pct))

    @property
    def asked_policies(self) -> range:
        return range(len(self.config.policies))

    @property
    def cells(self) -> list[tuple[int, int]]:
        """Each policy that was asked for, with each threshold."""
        return list(product(self.asked_policies, self.thresholds))

    @property
    def thresholds(self) -> range:
        return range(len(self.config.thresholds_pp))
