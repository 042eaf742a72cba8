"""What a selection reveals of the whole benchmark: tasks by group, and cost."""

from dataclasses import dataclass

import numpy as np

from suffice.core.coverage import coverage_needs, group_counts, tasks_for_budgets
from suffice.core.leaderboard import Floats
from suffice.core.replay.setup import Setup, Strategy

_POSITIONS_IN_ALL = 5_000_000
_POSITIONS_AT_ONCE = 200_000
_FEWEST_ORDERS = 100
_MOST_PAIRS = 200


@dataclass(frozen=True)
class Exposure:
    observed: Floats
    """The mean number revealed, as budgets by groups."""
    missed: Floats
    """The share of orders that fall short of the group's need, as budgets by groups."""
    spent: dict[str, Floats]
    """For each measure, the mean (share, amount) at each budget, over systems that have it."""
    full_run: dict[str, float]
    """For each measure, those systems' mean amount on every task."""


def measure_exposure(setup: Setup, strategy: Strategy) -> Exposure:
    board = setup.board
    systems, total = board.scores.shape
    revealed = tasks_for_budgets(total, setup.budgets_pct)
    needs = coverage_needs(board.group_sizes, revealed, strategy.slack)
    rng = np.random.default_rng(setup.seed)

    # Each entry is a pair to draw orders for, and the systems that would run in those orders.
    samples = [(0, 1, slice(systems))]
    if strategy.selection.one_order_for != "all":
        rounds = max(1, _MOST_PAIRS // systems) if strategy.selection.one_order_for == "pair" else 1
        rivals = [rng.permutation(systems - 1)[:rounds] for _ in range(systems)]
        samples = [(a, b + (b >= a), slice(a, a + 1)) for a in range(systems) for b in rivals[a]]
    orders_in_all = min(setup.replays, max(_FEWEST_ORDERS, _POSITIONS_IN_ALL // total))
    each = -(-orders_in_all // len(samples))

    observed, missed = np.zeros(needs.shape), np.zeros(needs.shape)
    amounts = {name: np.nan_to_num(values) for name, values in board.measures.items()}
    spent = {name: np.zeros((systems, len(revealed))) for name in amounts}
    for tested, baseline, runners in samples:
        selection = strategy.select(board, tested, baseline, np.arange(total))
        times_revealed = np.zeros((len(revealed), total))
        for part in np.array_split(
            np.arange(each), min(each, 1 + each * total // _POSITIONS_AT_ONCE)
        ):
            orders = selection.draw(len(part), rng)
            counts = group_counts(board.group_of[orders], revealed, len(board.groups))
            observed += counts.sum(axis=0)
            missed += (counts < needs).sum(axis=0)
            if amounts:
                for budget, new in enumerate(np.split(orders, revealed, axis=1)[:-1]):
                    times_revealed[budget] += np.bincount(new.ravel(), minlength=total)
        for name, values in amounts.items():
            spent[name][runners] += (values[runners] @ times_revealed.T).cumsum(axis=1)

    drawn = each * len(samples)
    drawn_each = drawn if len(samples) == 1 else drawn / systems
    averages, full_run = {}, {}
    for name, values in amounts.items():
        full = values.sum(axis=1)
        if (full > 0).any():
            amount = spent[name][full > 0] / drawn_each
            share = amount / full[full > 0, None]
            averages[name] = np.stack([share, amount]).mean(axis=1)
            full_run[name] = float(full[full > 0].mean())
    return Exposure(observed / drawn, missed / drawn, averages, full_run)
