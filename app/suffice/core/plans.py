"""The sizes at which a planned run is judged, and each one's share of the error rate.

Throughout, `groups` and the columns of `present`, which has a row a baseline, are in the plan's
order. A baseline that lacks tasks has its own group sizes, and so its own needs.
"""

import heapq
from collections.abc import Sequence
from itertools import compress

import numpy as np

from suffice.core.leaderboard import Flags, Ints


def distinct_rows(present: Flags) -> Flags:
    """Most baselines have the same tasks, and need to be thought about only once."""
    return np.array(list({row.tobytes(): row for row in present}.values()))


def mend_for_gaps(groups: Ints, present: Flags, least: int, slack: int) -> Ints:
    """New positions for a covering order, which may not meet such a baseline's needs until late.

    Whenever one is short of a group, that group's next task moves forward. Each group keeps its
    random order, and the result for a larger `least` extends this one.
    """
    if present.all():
        return np.arange(len(groups))
    rows = distinct_rows(present)
    dues = np.array([_due(groups, own, slack) for own in rows])
    # For each baseline, the positions by when they are due, and where each count's begin.
    queues = dues.argsort(axis=1)
    starts = [np.searchsorted(due, np.arange(len(groups) + 2)) for due in np.sort(dues, axis=1)]
    holders, counts = rows.T.tolist(), [0] * len(rows)
    overdue = np.flatnonzero((dues == 0).any(axis=0)).tolist()
    taken: dict[int, None] = {}
    in_order = (position for position in range(len(groups)) if position not in taken)
    while overdue or len(taken) < least:
        position = overdue[0] if overdue else next(in_order)
        taken[position] = None
        for row in compress(range(len(rows)), holders[position]):
            counts[row] = count = counts[row] + 1
            for now_due in queues[row, starts[row][count] : starts[row][count + 1]].tolist():
                heapq.heappush(overdue, now_due)
        while overdue and overdue[0] in taken:
            heapq.heappop(overdue)
    return np.array([*taken, *in_order])


def covering_sizes(groups: Ints, present: Flags, least: Sequence[int], slack: int) -> list[int]:
    """For each of `least`, the shortest prefix that long which covers on each baseline's tasks."""
    covers = np.ones(len(groups) + 1, bool)
    for own in distinct_rows(present):
        first_due_later = np.minimum.accumulate(_due(groups, own, slack)[::-1])[::-1]
        covers[:-1] &= first_due_later > own.cumsum() - own
    return [size + int(covers[size:].argmax()) for size in least]


def look_cutoffs(sizes: Sequence[int], total: int, error_rate: float) -> list[float]:
    """An even split among the looks that can err. By the union bound, together they err no more."""
    partial = sum(size < total for size in sizes)
    return [error_rate / partial if size < total else 0.0 for size in sizes]


def _due(groups: Ints, own: Flags, slack: int) -> Ints:
    """For each task, the count of a baseline's tasks from which a plan must hold it to cover.

    One that the baseline lacks is due with its next one in that group, which can't come sooner.
    """
    by_group, sizes = np.argsort(groups, kind="stable"), np.bincount(groups, own).astype(int)
    rank = np.empty(len(groups), int)
    rank[by_group] = own[by_group].cumsum()
    rank -= own + (sizes.cumsum() - sizes)[groups]
    due = -(-(rank + 1 + slack) * sizes.sum() // np.maximum(1, sizes[groups]))
    due[rank == 0] = 0
    due[rank >= sizes[groups]] = len(groups) + 1
    return np.asarray(due)
