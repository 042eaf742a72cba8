"""How many tasks a budget reveals, and how many of them each group needs."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from suffice.core.leaderboard import Ints


def tasks_for_budget(total: int, budget_pct: float) -> int:
    # In floats, 300 × 0.55 rounds up to 166.
    return math.ceil(Fraction(str(budget_pct)) * total / 100)


@lru_cache(maxsize=4096)
def tasks_for_budgets(total: int, budgets_pct: tuple[float, ...]) -> Ints:
    return np.array([tasks_for_budget(total, budget) for budget in budgets_pct])


def coverage_needs(sizes: Ints, revealed: Ints | int, slack: int = 0) -> Ints:
    """The tasks that each group needs, on a last axis added to `revealed`. Empty groups need 0."""
    share = np.asarray(revealed)[..., None] * sizes // sizes.sum()
    return np.asarray((share - slack).clip(1, sizes))


def group_counts(groups_in_order: Ints, revealed: Ints, groups: int) -> Ints:
    """How many of each group the prefixes hold, as orders by budgets by groups."""
    orders, last = len(groups_in_order), revealed[-1]
    first_budget = np.searchsorted(revealed, np.arange(last), side="right")
    cells = groups_in_order[:, :last] + first_budget * groups
    cells += np.arange(orders)[:, None] * (len(revealed) * groups)
    counts = np.bincount(cells.ravel(), minlength=orders * len(revealed) * groups)
    return counts.reshape(orders, len(revealed), groups).cumsum(axis=1)
