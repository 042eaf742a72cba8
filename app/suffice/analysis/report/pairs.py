"""Single pairs' verdicts."""

from itertools import repeat
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from suffice.analysis.report.record import PAIRS, Record
from suffice.core.coverage import tasks_for_budgets
from suffice.core.leaderboard import TIE, Ints
from suffice.core.replay.rates import true_from
from suffice.models.report import Pair, Verdict

PAIRS_SHOWN = 5


def settled_from(record: Record, right: Ints, unresolved_target: float) -> NDArray[np.object_]:
    """The budget from which each pair is decided rightly often enough, or None."""
    enough = right >= (1 - unresolved_target - TIE) * record.config.replays
    budgets = np.array([*record.config.budgets_pct, None], dtype=object)
    return np.asarray(budgets[true_from(enough)])


def open_pairs(record: Record, budget: int) -> tuple[int, list[Pair]]:
    """How many pairs the headline's policy mostly leaves unresolved, and the highest few."""
    ranking = record.roster.ranking
    right, wrong, _ = record.outcomes(0, 0)[:, budget].astype(int)
    unresolved = record.config.replays - right - wrong >= np.maximum(right, wrong)
    unresolved = (unresolved & record.roster.comparable)[np.ix_(ranking, ranking)]
    # Show a pair once, with the better system as the tested one where both ways are open.
    row, column = np.nonzero(unresolved & ~np.tril(unresolved.T))
    highest = np.argsort(np.maximum(row, column), kind="stable")[:PAIRS_SHOWN]
    rows, columns = ranking[row[highest]], ranking[column[highest]]
    target = record.config.targets.unresolved
    return int(unresolved.sum()), describe_pairs(record, 0, 0, budget, rows, columns, target)


def describe_pairs(
    record: Record,
    policy: int,
    threshold: int,
    budgets: Ints | int,
    rows: Ints,
    columns: Ints,
    unresolved_target: float,
) -> list[Pair]:
    """Many pairs at one budget, or one pair at many."""
    budgets, rows, columns = np.broadcast_arrays(budgets, rows, columns)
    config, names, arrays = record.config, record.roster.names, record.arrays(PAIRS)
    outcomes = record.outcomes(policy, threshold)
    right, wrong, _ = outcomes[:, budgets, rows, columns].astype(int)
    truth = record.truth(threshold)[rows, columns]
    better, not_better = np.where(truth, right, wrong), np.where(truth, wrong, right)
    rates = np.stack([better, not_better, config.replays - right - wrong]) / config.replays
    # A tie for the commonest outcome goes to the more cautious one.
    cautious_first = np.array(get_args(Verdict)[::-1])
    grid = np.array(config.budgets_pct)
    totals, total = np.unique(arrays["shared_tasks"][rows, columns], return_inverse=True)
    tasks = [tasks_for_budgets(shared, tuple(config.budgets_pct)) for shared in totals.tolist()]
    return Pair.from_columns(
        tested=[names[row] for row in rows.tolist()],
        baseline=[names[column] for column in columns.tolist()],
        policy=repeat(record.facts.policies[policy].name),
        threshold_pp=repeat(config.thresholds_pp[threshold]),
        budget_pct=grid[budgets].tolist(),
        tasks=np.reshape(tasks, (-1, len(grid)))[total, budgets].tolist(),
        difference_pp=(100 * arrays["differences"][rows, columns]).round(9).tolist(),
        full_decision=np.where(truth, "better", "not_better").tolist(),
        **dict(zip(get_args(Verdict), rates.tolist(), strict=True)),
        verdict=cautious_first[rates[::-1].argmax(axis=0)].tolist(),
        settled_from_pct=settled_from(record, outcomes[0][:, rows, columns], unresolved_target),
        gaps_could_change=arrays["gaps_could_change"][threshold, rows, columns].tolist(),
    )
