"""A finished report, and the questions that it can answer with no new replay."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from suffice import words
from suffice.analysis.report import what_if
from suffice.analysis.report.answers import Question
from suffice.analysis.report.coverage import coverage_rows, uncoverable_budgets
from suffice.analysis.report.pairs import describe_pairs, settled_from
from suffice.analysis.report.record import Record
from suffice.analysis.report.statement import stated_scopes, statement
from suffice.core.leaderboard import Flags
from suffice.errors import InputError
from suffice.models.config import HoldoutOptions, ScopeOptions, Targets
from suffice.models.report import (
    Answer,
    Coverage,
    Holdout,
    Pair,
    PairGrid,
    ReportResult,
    Sensitivity,
    Sufficiency,
)

SomeTargets = Targets | Mapping[str, float | None] | None
"""Any target that is not given keeps the report's value."""


class Report:
    """Unless a method says otherwise, a setting that is not given is the headline's."""

    def __init__(self, result: ReportResult, record: Record) -> None:
        self.result = result
        self._record = record

    @classmethod
    def from_blobs(cls, result: ReportResult, load: Callable[[str], bytes]) -> Report:
        return cls(result, Record.from_blobs(load))

    def to_blobs(self) -> dict[str, bytes]:
        return self._record.to_blobs()

    def __repr__(self) -> str:
        return f"<Report: {' '.join(self.result.summary)}>"

    def sufficiency(
        self,
        *,
        targets: SomeTargets = None,
        pairs: Sequence[str] | str | None = None,
        policy: str | None = None,
        threshold_pp: float | None = None,
    ) -> Sufficiency:
        """The answers for other targets or scopes, for every policy and threshold unless named."""
        goals = self._targets(targets)
        scopes = {name: self._record.roster.scope(name) for name in self._scopes(pairs)}
        answers = [
            self._answer(*cell, name, scope, goals)
            for cell in self._cells(policy, threshold_pp)
            for name, scope in scopes.items()
        ]
        return Sufficiency(targets=goals, answers=answers)

    def statement(
        self,
        *,
        targets: SomeTargets = None,
        pairs: str | None = None,
        policy: str | None = None,
        threshold_pp: float | None = None,
    ) -> str:
        """The paragraph to quote, for other settings than the headline's."""
        record, goals = self._record, self._targets(targets)
        cell = self._policy(policy), self._threshold(threshold_pp)
        summary = [
            self._answer(*cell, name, record.roster.scope(name), goals).summary
            for name in stated_scopes(self._scopes(pairs)[0])
        ]
        return statement(record, summary, *cell, goals)

    def sensitivity(self, *, pairs: str | None = None, targets: SomeTargets = None) -> Sensitivity:
        return what_if.sensitivity(self._record, self._scopes(pairs)[0], self._targets(targets))

    def holdout(
        self,
        options: HoldoutOptions | Mapping[str, Any] | None = None,
        *,
        targets: SomeTargets = None,
        policy: str | None = None,
        threshold_pp: float | None = None,
    ) -> Holdout:
        asked = HoldoutOptions.parse(options)
        if asked == HoldoutOptions():
            asked = self.result.config.holdout or asked
        split = self._record.roster.split(asked)
        return what_if.holdout(
            self._record, split, self._targets(targets), self._cells(policy, threshold_pp)
        )

    def pairs(
        self,
        *,
        policy: str | None = None,
        threshold_pp: float | None = None,
        budget_pct: float | None = None,
        tested: str | None = None,
        baseline: str | None = None,
        unresolved: float | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> list[Pair]:
        """Each ordered pair's verdict, best systems first."""
        roster = self._record.roster
        rows, columns = (
            roster.ranking if name is None else np.array([roster.position(name)])
            for name in (tested, baseline)
        )
        cells = np.flatnonzero(roster.comparable[rows][:, columns])
        row, column = np.divmod(cells[offset:][:limit], len(columns))
        return describe_pairs(
            self._record,
            self._policy(policy),
            self._threshold(threshold_pp),
            self._budget(budget_pct),
            rows[row],
            columns[column],
            self._unresolved(unresolved),
        )

    def pair_curve(
        self,
        tested: str,
        baseline: str,
        *,
        policy: str | None = None,
        threshold_pp: float | None = None,
        unresolved: float | None = None,
    ) -> list[Pair]:
        """One ordered pair at every budget."""
        record = self._record
        row, column = (np.array([record.roster.position(name)]) for name in (tested, baseline))
        if not record.roster.comparable[row, column].all():
            raise InputError("Name two different systems that have a task in common.")
        return describe_pairs(
            record,
            self._policy(policy),
            self._threshold(threshold_pp),
            np.arange(len(record.revealed)),
            row,
            column,
            self._unresolved(unresolved),
        )

    def pair_grid(
        self,
        *,
        policy: str | None = None,
        threshold_pp: float | None = None,
        unresolved: float | None = None,
    ) -> PairGrid:
        record, ranking = self._record, self._record.roster.ranking
        chosen, threshold = self._policy(policy), self._threshold(threshold_pp)
        target = self._unresolved(unresolved)
        settled = settled_from(record, record.outcomes(chosen, threshold)[0], target)
        settled[~record.roster.comparable] = None
        ranked = np.ix_(ranking, ranking)
        unshared = ~record.roster.comparable[ranked] & ~np.eye(len(ranking), dtype=bool)
        return PairGrid(
            policy=record.facts.policies[chosen].name,
            threshold_pp=record.config.thresholds_pp[threshold],
            systems=[system.name for system in self.result.systems],
            settled_from_pct=settled[ranked].tolist(),
            unshared=[np.flatnonzero(row).tolist() for row in unshared],
        )

    def coverage(self, *, policy: str | None = None, budget_pct: float | None = None) -> Coverage:
        """How well each group is covered, by every policy unless one is named."""
        record, budget = self._record, self._budget(budget_pct)
        policies = record.asked_policies if policy is None else [self._policy(policy)]
        return Coverage(
            items=[row for chosen in policies for row in coverage_rows(record, chosen, budget)],
            uncoverable=uncoverable_budgets(record, policies[0]),
            missing_tasks={
                system.name: system.missing_by_group
                for system in record.facts.systems
                if system.missing_by_group
            },
        )

    def _answer(
        self, policy: int, threshold: int, name: str, scope: Flags, goals: Targets
    ) -> Answer:
        config = self.result.config
        if goals == config.targets and name in config.pairs:
            # A stored answer also knows whether it is borderline.
            cell = policy * len(config.thresholds_pp) + threshold
            return self.result.answers[cell * len(config.pairs) + config.pairs.index(name)]
        return Question(self._record, policy, threshold, scope, goals).answer(name)

    def _cells(self, policy: str | None, threshold_pp: float | None) -> list[tuple[int, int]]:
        record = self._record
        policies = record.asked_policies if policy is None else [self._policy(policy)]
        thresholds = record.thresholds if threshold_pp is None else [self._threshold(threshold_pp)]
        return list(product(policies, thresholds))

    def _unresolved(self, target: float | None) -> float:
        return self._targets({"unresolved": target}).unresolved

    def _targets(self, targets: SomeTargets) -> Targets:
        given = targets.model_dump(exclude_unset=True) if isinstance(targets, Targets) else targets
        changed = {name: value for name, value in (given or {}).items() if value is not None}
        return Targets.parse(self.result.config.targets.model_dump() | changed)

    def _scopes(self, pairs: Sequence[str] | str | None) -> list[str]:
        if not pairs:
            return self.result.config.pairs
        return ScopeOptions.parse({"pairs": pairs}).pairs

    def _policy(self, name: str | None) -> int:
        return _choose("policy", name, [policy.name for policy in self.result.policies])

    def _threshold(self, threshold_pp: float | None) -> int:
        return _choose("threshold_pp", threshold_pp, self.result.config.thresholds_pp)

    def _budget(self, budget_pct: float | None) -> int:
        if budget_pct is None:
            budget_pct = self.result.answers[0].budget_shown_pct
        return _choose("budget_pct", budget_pct, self.result.config.budgets_pct)


def _choose[Choice: (str, float)](field: str, value: Choice | None, choices: list[Choice]) -> int:
    if value is None:
        return 0
    if value not in choices:
        known = [choice if isinstance(choice, str) else f"{choice:g}" for choice in choices]
        raise InputError(
            f"{field}: this report has no {value!r}. It has {words.listing(known, most=25)};"
            " anything else needs a new report."
        )
    return choices.index(value)
