"""The sizes at which a planned run is judged, and each one's share of the error rate."""

import heapq
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from suffice.core.coverage import coverage_needs
from suffice.core.leaderboard import Flags, Ints


def distinct_rows(present: Flags) -> Flags:
    """Most baselines have the same tasks, and need to be thought about only once."""
    return np.array(list({row.tobytes(): row for row in present}.values()))


def mend_for_gaps(groups: Ints, present: Flags, least: int, slack: int) -> Ints:
    """New positions for a covering order, some of whose baselines lack tasks.

    Such a baseline has its own group sizes and needs, which the order may not meet until it is
    nearly over. So whenever one is short of a group, that group's next task moves forward. Each
    group keeps its random order, and the result for a larger `least` extends this one.
    """
    if present.all():
        return np.arange(len(groups))
    rows = distinct_rows(present)
    demands = [_demands(groups, own, slack) for own in rows]
    holders, counts = rows.T.tolist(), [0] * len(rows)
    overdue = sorted({position for demand in demands for position in demand(0)})
    taken: dict[int, None] = {}
    in_order = (position for position in range(len(groups)) if position not in taken)
    while overdue or len(taken) < least:
        position = overdue[0] if overdue else next(in_order)
        taken[position] = None
        for row in compress(range(len(rows)), holders[position]):
            counts[row] += 1
            for due in demands[row](counts[row]):
                heapq.heappush(overdue, due)
        while overdue and overdue[0] in taken:
            heapq.heappop(overdue)
    return np.array([*taken, *in_order])


def _demands(groups: Ints, own: Flags, slack: int) -> Callable[[int], list[int]]:
    """The positions that fall due once a baseline has some number of its tasks in the plan.

    A task that it lacks falls due with its next one in that group, which can't be taken sooner.
    """
    by_group, sizes = np.argsort(groups, kind="stable"), np.bincount(groups, own).astype(int)
    group, own = groups[by_group], own[by_group]
    rank = own.cumsum() - own - (sizes.cumsum() - sizes)[group]
    positions, rank, size = (one[rank < sizes[group]] for one in (by_group, rank, sizes[group]))
    due = np.where(rank == 0, 0, -(-(rank + 1 + slack) * sizes.sum() // size))
    positions = positions[np.argsort(due)]
    starts = np.searchsorted(np.sort(due), np.arange(sizes.sum() + 2))
    return lambda count: positions[starts[count] : starts[count + 1]].tolist()


class _OwnTasks:
    """Where one baseline's tasks stand in the plan's order."""

    def __init__(self, groups: Ints, own: Flags) -> None:
        self._places = np.flatnonzero(own)
        self._by_group = self._places[np.argsort(groups[own], kind="stable")]
        _, self._sizes = np.unique(groups[own], return_counts=True)
        self._starts = np.cumsum(self._sizes) - self._sizes

    def reach(self, size: int, slack: int) -> int:
        """The shortest prefix that holds what each group needs in a plan of `size`."""
        needs = coverage_needs(self._sizes, int(np.searchsorted(self._places, size)), slack)
        return int(self._by_group[self._starts + needs - 1].max()) + 1


def covering_sizes(groups: Ints, present: Flags, least: Sequence[int], slack: int) -> list[int]:
    """For each of `least`, the shortest prefix that long which covers on each baseline's tasks.

    `groups` and the columns of `present`, which has a row a baseline, are in the plan's order.
    """
    baselines = [_OwnTasks(groups, own) for own in distinct_rows(present)]

    def grow(size: int) -> int:
        # Needs only rise with the size, so it is safe to jump to the last task that is needed now.
        while (needed := max(one.reach(size, slack) for one in baselines)) > size:
            size = needed
        return size

    return [grow(size) for size in least]


def look_cutoffs(sizes: Sequence[int], total: int, error_rate: float) -> list[float]:
    """An even split among the looks that can err. By the union bound, together they err no more."""
    partial = sum(size < total for size in sizes)
    return [error_rate / partial if size < total else 0.0 for size in sizes]
