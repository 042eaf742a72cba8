"""The tasks to run for a budget."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from suffice import words
from suffice.analysis.baselines import Baselines
from suffice.attempts import Attempts
from suffice.core.coverage import tasks_for_budget
from suffice.core.leaderboard import Ints
from suffice.core.orders import covering_orders
from suffice.core.plans import covering_sizes, look_cutoffs, mend_for_gaps
from suffice.core.rules.finite import FEWEST_TASKS
from suffice.errors import InputError
from suffice.models.plans import Look, Plan, PlanConfig, PlanProof


@dataclass(frozen=True, eq=False)
class Schedule:
    """The order of all tasks, and where its looks fall. The budget doesn't change the order."""

    order: Ints
    budgets_pct: list[float]
    sizes: list[int]
    cutoffs: list[float]

    @classmethod
    def of(cls, baselines: Baselines, config: PlanConfig) -> Self:
        group_of, slack = baselines.history.group_of, config.coverage_slack
        order = covering_orders(group_of, 1, np.random.default_rng(config.seed), slack)[0]
        budgets = sorted({config.budget_pct, *config.looks_pct})
        least = [tasks_for_budget(len(order), budget) for budget in budgets]
        present = ~np.isnan(baselines.scores)
        order = order[mend_for_gaps(group_of[order], present[:, order], least[-1], slack)]
        grown = covering_sizes(group_of[order], present[:, order], least, slack)
        # Two budgets that grow to one size are one look.
        sizes = sorted(set(grown))
        budgets = [budgets[grown.index(size)] for size in sizes]
        return cls(order, budgets, sizes, look_cutoffs(sizes, len(order), config.error_rate))

    @classmethod
    def redrawn(cls, baselines: Baselines, plan: PlanProof) -> Self:
        """A plan's schedule. A list that was edited, or drawn from other tasks, earns nothing."""
        schedule = cls.of(baselines, plan.config)
        if plan.tasks != [baselines.tasks.ids[i] for i in schedule.order[: schedule.sizes[0]]]:
            raise InputError(
                "The plan's tasks are not what its seed draws from this dataset. Give the plan"
                " unedited, with the tasks and groups that it was made from, or leave it out."
            )
        return schedule

    def looks(self) -> list[tuple[Ints, float]]:
        """Each look's tasks and cutoff."""
        return [(self.order[:n], cut) for n, cut in zip(self.sizes, self.cutoffs, strict=True)]


def make_plan(attempts: Attempts, config: PlanConfig) -> Plan:
    baselines = Baselines.of(attempts, config)
    config = config.settled(baselines.names)
    assert config.seed is not None
    schedule = Schedule.of(baselines, config)
    order, sizes = schedule.order, schedule.sizes

    def expected(measure: str, size: int) -> float | None:
        values = baselines.expected.get(measure)
        return None if values is None else float(values[order[:size]].sum())

    looks = [
        Look(
            budget_pct=budget,
            tasks=size,
            cutoff=cutoff,
            expected_cost=expected("cost", size),
            added_tasks=[baselines.tasks.ids[i] for i in order[before:size]],
        )
        for budget, size, cutoff, before in zip(
            schedule.budgets_pct, sizes, schedule.cutoffs, [sizes[0], *sizes], strict=False
        )
    ]
    details = baselines.tasks.details(order[: sizes[0]].tolist(), baselines.expected.get("cost"))
    counts = Counter(detail.group for detail in details)
    return Plan(
        statement=_statement(config, looks, len(order), expected("cost", len(order))),
        tasks=[detail.task for detail in details],
        groups={group: counts[group] for group in baselines.history.groups},
        seed=config.seed,
        total_tasks=len(order),
        expected_cost=looks[0].expected_cost,
        full_cost=expected("cost", len(order)),
        expected_latency_ms=expected("latency_ms", sizes[0]),
        looks=looks,
        details=details,
        config=config,
        content_hash=attempts.content_hash,
    )


def _statement(config: PlanConfig, looks: list[Look], total: int, full_cost: float | None) -> str:
    first, *later = looks
    asked = tasks_for_budget(total, config.budget_pct)
    sentences = [
        f"Run {first.tasks:,} of {words.count(total, 'task')} (seed {config.seed}), to compare"
        f" with {words.listing(config.baselines or [])} at {config.threshold_pp:g} pp."
    ]
    if first.tasks > asked:
        sentences.append(
            f"A budget of {words.budget(config.budget_pct)} is {words.count(asked, 'task')};"
            " the plan grew so that it covers every group on each baseline's tasks."
        )
    if first.tasks > 1.5 * asked and len(config.baselines or []) > 1 and not config.coverage_slack:
        sentences.append(
            "If the baselines lack different tasks, a coverage slack of 1 keeps it small."
        )
    if full_cost is not None:
        sentences.append(
            f"Expect it to cost {words.amount(first.expected_cost)},"
            f" against {words.amount(full_cost)} for the full run."
        )
    if first.tasks < min(FEWEST_TASKS, total):
        sentences.append(f"The rule gives no verdict on fewer than {FEWEST_TASKS} tasks.")
    if later:
        sizes = words.listing([f"{look.tasks:,}" for look in later])
        sentences.append(f"While a verdict is open, it may be extended to {sizes} tasks.")
    elif first.tasks < total:
        sentences.append("It declares one look, so it can't be extended after its verdict.")
    return " ".join(sentences)
