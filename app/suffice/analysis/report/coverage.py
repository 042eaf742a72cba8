"""Which groups a budget misses."""

from itertools import repeat

import numpy as np

from suffice.analysis.report.record import Record, coverage_name
from suffice.core.coverage import coverage_needs
from suffice.core.leaderboard import Ints
from suffice.models.report import CoverageRow, UncoverableBudget

GROUPS_SHOWN = 3


def coverage_rows(record: Record, policy: int, budget: int) -> list[CoverageRow]:
    arrays, needs = record.arrays(coverage_name(policy)), _needs(record, policy)
    return CoverageRow.from_columns(
        policy=repeat(record.facts.policies[policy].name),
        group=record.facts.groups.keys(),
        size=record.facts.groups.values(),
        budget_pct=repeat(record.config.budgets_pct[budget]),
        required=needs[budget].tolist(),
        mean_observed=arrays["observed"][budget].tolist(),
        miss_rate=arrays["missed"][budget].tolist(),
    )


def missed_groups(record: Record, budget: int) -> list[CoverageRow]:
    """The few groups that each policy misses most often."""
    shown = []
    for policy in record.asked_policies:
        missed = [row for row in coverage_rows(record, policy, budget) if row.miss_rate]
        shown += sorted(missed, key=lambda row: -row.miss_rate)[:GROUPS_SHOWN]
    return shown


def uncoverable_budgets(record: Record, policy: int = 0) -> list[UncoverableBudget]:
    required = _needs(record, policy).sum(axis=1)
    return [
        UncoverableBudget(budget_pct=budget, tasks=tasks, required=needed)
        for budget, tasks, needed in zip(
            record.config.budgets_pct, record.revealed.tolist(), required.tolist(), strict=True
        )
        if needed > tasks
    ]


def _needs(record: Record, policy: int) -> Ints:
    sizes = np.array(list(record.facts.groups.values()))
    return coverage_needs(sizes, record.revealed, record.facts.policies[policy].coverage_slack or 0)
