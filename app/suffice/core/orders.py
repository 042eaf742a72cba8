"""Selections: the random orders in which tasks are revealed. A budget is a prefix of an order."""

import heapq
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from suffice.core.leaderboard import Floats, Ints


@dataclass(frozen=True)
class Tasks:
    """What a selection may know about the tasks that it orders."""

    group_of: Ints
    slack: int = 0
    costs: Floats | None = None
    """The tested system's, for a selection with an order for each system."""
    differences: Floats | None = None
    """The pair's, for a selection with an order for each pair."""


class Selection:
    one_order_for: ClassVar[Literal["all", "system", "pair"]] = "all"

    strata: Ints | None = None
    """The group at each position, where that is the same in every order but for swaps of equal
    groups. Coverage and weights can then be worked out once."""

    def __init__(self, tasks: Tasks) -> None:
        self.tasks = tasks
        self.sizes = np.bincount(tasks.group_of)
        # A slot is a place in the list of tasks sorted by group.
        self._slot_task = np.argsort(tasks.group_of, kind="stable")
        self._slot_group = tasks.group_of[self._slot_task]
        self._first_slot = np.cumsum(self.sizes) - self.sizes
        self._slot_rank = np.arange(len(tasks.group_of)) - self._first_slot[self._slot_group]

    def draw(self, count: int, rng: Generator) -> Ints:
        """`count` orders, one a row."""
        raise NotImplementedError

    def is_random(self, revealed: Ints) -> bool:
        """Whether two orders can differ in which tasks these prefixes hold."""
        return True

    def _spread(self) -> Floats:
        """How much each group's differences vary. Without the results, all are taken as alike."""
        return np.ones(len(self.sizes))

    @cached_property
    def _kinds(self) -> list[Ints]:
        """The slots of each set of interchangeable groups, as groups by ranks."""
        kinds = np.column_stack([self.sizes, self._spread()])
        alike: dict[bytes, list[int]] = {}
        for group in np.flatnonzero(self.sizes).tolist():
            alike.setdefault(kinds[group].tobytes(), []).append(group)
        return [
            self._first_slot[groups, None] + np.arange(self.sizes[groups[0]])
            for groups in alike.values()
        ]

    def _shuffle_groups(self, count: int, rng: Generator) -> Ints:
        """A task for each slot. Each group is shuffled, and groups of a kind trade places."""
        shuffled = np.empty((count, len(self._slot_task)), np.intp)
        for slots in self._kinds:
            places = rng.permuted(np.tile(np.arange(len(slots)), (count, 1)), axis=1)
            block = self._slot_task[slots][places]
            shuffled[:, slots] = rng.permuted(block, axis=2, out=block)
        return shuffled


class Uniform(Selection):
    def draw(self, count: int, rng: Generator) -> Ints:
        return rng.permuted(np.tile(self._slot_task, (count, 1)), axis=1)


class Interleaved(Selection):
    """Each group's task of rank j comes at a random point of the j-th of its equal stretches."""

    def draw(self, count: int, rng: Generator) -> Ints:
        shuffled = self._shuffle_groups(count, rng)
        keys = (self._slot_rank + rng.random(shuffled.shape)) / self.sizes[self._slot_group]
        # Sorting keys that carry their task in the low bits is several times quicker than argsort.
        task_bits = (1 << shuffled.shape[1].bit_length()) - 1
        packed = keys.view(np.int64) & ~task_bits | shuffled
        packed.sort(axis=1)
        return np.asarray(packed & task_bits)


class CheapFirst(Selection):
    """By the tested system's cost, with ties at random and blank costs last."""

    one_order_for = "system"

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        assert tasks.costs is not None
        tier = np.unique(tasks.costs, return_inverse=True)[1]
        self._tiers = Selection(Tasks(tier))

    def draw(self, count: int, rng: Generator) -> Ints:
        tiers = self._tiers
        orders = np.tile(tiers._slot_task, (count, 1))
        tied = tiers.sizes[tiers._slot_group] > 1
        keys = tiers._slot_group[tied] + rng.random((count, tied.sum()))
        orders[:, tied] = tiers._slot_task[tied][keys.argsort(axis=1)]
        return orders

    def is_random(self, revealed: Ints) -> bool:
        return not np.isin(revealed, np.cumsum(self._tiers.sizes)).all()


class Covering(Selection):
    """As close to proportional as it can be while covering at every budget that can be covered."""

    def __init__(self, tasks: Tasks) -> None:
        super().__init__(tasks)
        self._schedule = _covering_slots(tuple(self.sizes), tuple(self._spread()), tasks.slack)
        self.strata = self._slot_group[self._schedule]

    def draw(self, count: int, rng: Generator) -> Ints:
        return self._shuffle_groups(count, rng)[:, self._schedule]


class Neyman(Covering):
    """Covering, with the spare tasks given to the groups where the pair differs most.

    It reads the full record, so it is a diagnostic and not a way to plan a run.
    """

    one_order_for = "pair"

    def _spread(self) -> Floats:
        group_of, differences = self.tasks.group_of, self.tasks.differences
        assert differences is not None
        sizes = np.maximum(1, self.sizes)
        centred = differences - (np.bincount(group_of, differences) / sizes)[group_of]
        deviation = np.sqrt(np.bincount(group_of, centred**2) / sizes)
        return np.maximum(1e-9, deviation)


SELECTIONS: dict[str, type[Selection]] = {
    "covering": Covering,
    "uniform": Uniform,
    "interleaved": Interleaved,
    "cheap_first": CheapFirst,
    "neyman": Neyman,
}


def covering_orders(group_of: Ints, count: int, rng: Generator, slack: int = 0) -> Ints:
    return Covering(Tasks(group_of, slack)).draw(count, rng)


# Each shard of a replay asks for the same one, and on a long benchmark it is slow to make.
@lru_cache(maxsize=4)
def _covering_slots(sizes: tuple[int, ...], spreads: tuple[float, ...], slack: int) -> Ints:
    size, spread = np.repeat(sizes, sizes), np.repeat(spreads, sizes)
    rank = np.arange(len(size)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # The first budget at which the coverage rule demands each slot.
    due = np.where(rank == 0, 1, -(-(rank + 1 + slack) * len(rank) // size))
    # Taking tasks in this order gives a stratified mean its least variance (Wright, 2012).
    urgency = np.sqrt(rank * (rank + 1.0)) / (size * spread)
    return _schedule(due, np.lexsort((-size, urgency)))


def _schedule(due: Ints, preferred: Ints) -> Ints:
    """Order slots as `preferred` does, except where one would then come after it is due.

    This is Lawler's rule. From the back, place the least preferred slot that may come this late.
    Where none may, coverage is impossible, and the slot due last goes there.
    """
    due_by_place = due[preferred].tolist()
    waiting = np.argsort(due[preferred], kind="stable").tolist()
    allowed: list[int] = []
    places = []
    for position in range(len(due), 0, -1):
        while waiting and (due_by_place[waiting[-1]] >= position or not allowed):
            heapq.heappush(allowed, -waiting.pop())
        places.append(-heapq.heappop(allowed))
    return preferred[places[::-1]]
