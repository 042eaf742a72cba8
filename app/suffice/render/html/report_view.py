"""A report as seen through the page's controls."""

from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from suffice.analysis.report import Report
from suffice.analysis.report.answers import RATE_NAMES
from suffice.models.base import Options
from suffice.models.report import (
    Answer,
    Coverage,
    CoverageRow,
    Holdout,
    Pair,
    PairGrid,
    Sensitivity,
)
from suffice.render.html.heat_map import HeatMap, windows

TOP = 10
NEIGHBOURS_SHOWN = 6
GROUPS_SHOWN = 200
POLICIES_DRAWN = 6

TargetPct = Annotated[float, Field(ge=0, le=100)] | None


class Controls(Options):
    """What the reader chose. Whatever is left out is the headline's."""

    model_config = ConfigDict(extra="ignore")

    policy: str | None = None
    threshold_pp: float | None = None
    pairs: str | None = None
    false_accept_pct: TargetPct = None
    false_reject_pct: TargetPct = None
    coverage_failure_pct: TargetPct = None
    unresolved_pct: TargetPct = None


class ReportView:
    """Each part is a query of the report, made when a template first asks for it."""

    def __init__(self, report: Report, controls: Controls) -> None:
        self.report, self.result, self.controls = report, report.result, controls
        first = self.result.answers[0]
        self.policy = controls.policy or first.policy
        given = controls.threshold_pp
        self.threshold_pp = first.threshold_pp if given is None else given
        asked: dict[str, Any] = {name: getattr(controls, f"{name}_pct") for name in RATE_NAMES}
        changed = {name: round(pct / 100, 12) for name, pct in asked.items() if pct is not None}
        self.targets = self.result.config.targets.model_copy(update=changed)
        self._asked: dict[str, Any] = {"policy": self.policy, "threshold_pp": self.threshold_pp}
        self._pairs_asked: dict[str, Any] = self._asked | {"unresolved": self.targets.unresolved}
        # Asked at once, so that a bad choice is refused before any reply has begun.
        self.answer = self._answer(controls.pairs or first.pairs, self.policy)
        self.pairs = self.answer.pairs
        self.policy_settings = next(one for one in self.result.policies if one.name == self.policy)

    @cached_property
    def beside(self) -> Answer | None:
        """A small answer for all pairs says little about close ones, so neither is shown alone."""
        systems = len(self.result.systems)
        if systems == 2:
            return None
        close = f"top:{TOP}" if systems > TOP else "adjacent"
        return self._answer("all" if self.pairs == close else close, self.policy)

    @cached_property
    def drawn(self) -> list[Answer]:
        """The answers that the charts compare: the first few policies', with the chosen one's."""
        names = [policy.name for policy in self.result.policies][:POLICIES_DRAWN]
        names = names if self.policy in names else [*names[:-1], self.policy]
        return [self.answer if n == self.policy else self._answer(self.pairs, n) for n in names]

    @cached_property
    def statement(self) -> str:
        return self.report.statement(targets=self.targets, pairs=self.pairs, **self._asked)

    @property
    def scopes(self) -> list[str]:
        """The scopes to offer, the report's own first."""
        systems, holdout = self.result.systems, self.result.holdout
        tops = [f"top:{size}" for size in (3, 5, 10, 20, 50) if size < len(systems)]
        close = ["adjacent", "within:2", "within:5", "within:10"]
        by_date = ["frontier"] if holdout and holdout.checks[0].has_frontier else []
        against = [f"against:{system.name}" for system in systems]
        own = self.result.config.pairs
        return [*own, "all", *tops, *close, *by_date, "one_way", *against, self.pairs]

    @cached_property
    def grid(self) -> PairGrid:
        return self.report.pair_grid(**self._pairs_asked)

    @cached_property
    def heat_map(self) -> HeatMap:
        return HeatMap.of(self.grid, self.result.config.budgets_pct)

    @property
    def windows(self) -> list[tuple[int, int]]:
        return windows(len(self.result.systems))

    def pair_curve(self, tested: str, baseline: str) -> list[Pair]:
        return self.report.pair_curve(tested, baseline, **self._pairs_asked)

    def verdicts(self, tested: str, baseline: str | None = None) -> list[Pair]:
        """Pairs at the answer's budget."""
        budget = self.answer.budget_shown_pct
        return self.report.pairs(
            budget_pct=budget, tested=tested, baseline=baseline, **self._pairs_asked
        )

    @cached_property
    def neighbours(self) -> list[Pair]:
        """The best few systems, each against the next."""
        names = [system.name for system in self.result.systems[: NEIGHBOURS_SHOWN + 1]]
        return [pair for both in pairwise(names) for pair in self.verdicts(*both)]

    @cached_property
    def coverage(self) -> Coverage:
        return self.report.coverage(budget_pct=self.answer.budget_shown_pct)

    @cached_property
    def coverage_by_group(self) -> list[dict[str, CoverageRow]]:
        """The largest groups, each with a row for every policy."""
        groups: dict[str, dict[str, CoverageRow]] = {}
        for row in self.coverage.items:
            groups.setdefault(row.group, {})[row.policy] = row
        return sorted(groups.values(), key=lambda rows: -rows[self.policy].size)[:GROUPS_SHOWN]

    @cached_property
    def sensitivity(self) -> Sensitivity:
        return self.report.sensitivity(pairs=self.pairs, targets=self.targets)

    @cached_property
    def holdout(self) -> Holdout | None:
        return self.result.holdout and self.report.holdout(targets=self.targets, policy=self.policy)

    def _answer(self, pairs: str, policy: str) -> Answer:
        return self.report.sufficiency(
            targets=self.targets, pairs=pairs, policy=policy, threshold_pp=self.threshold_pp
        ).answers[0]
