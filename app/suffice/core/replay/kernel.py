"""Replaying one tile: draw orders, decide each case, and count."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from suffice.core.coverage import tasks_for_budgets
from suffice.core.leaderboard import Flags, Floats, Ints
from suffice.core.replay.looks import Looks
from suffice.core.replay.setup import Setup, Strategy
from suffice.core.replay.sums import Orders, RunningSums, Table
from suffice.core.replay.tiles import Tile

type Counts = NDArray[np.uint16]

# Orders are taken a few at a time, so that the working arrays stay in cache.
_CASES_AT_ONCE = 400_000
_VALUES_AT_ONCE = 4_000_000
# Under this, one product over all batches beats a sum for each.
_FEW_CASES = 200


@dataclass
class TileCounts:
    cleared: Counts
    """How often each line was cleared: (covered, uncovered) by budgets by lines by cases. A
    gated policy has no `uncovered`. The cases are the tile's cells and, unless it is square, the
    same cells the other way round."""
    uncovered: Ints
    """The orders without coverage at each budget."""
    tally: Floats
    """`cleared` pooled for each batch: batches by (covered, uncovered) by budgets by lines by
    scopes by (all conclusions, wrong ones)."""


def cleared_shape(setup: Setup, strategy: Strategy, tile: Tile) -> tuple[int, ...]:
    states, ways = 1 if strategy.gated else 2, 1 if tile.square else 2
    return states, len(setup.budgets_pct), 2 * len(setup.thresholds), ways * tile.cells


class TileReplay:
    def __init__(self, setup: Setup, strategy: Strategy, tile: Tile) -> None:
        self._setup, self._strategy, self._tile = setup, strategy, tile
        self._table = Table(setup.board, tile)
        tasks = self._table.tasks
        self._revealed = tasks_for_budgets(len(tasks), setup.budgets_pct)
        self._selection = strategy.select(setup.board, tile.rows[0], tile.columns[0], tasks)
        self._rule = strategy.rule(
            total=len(tasks),
            thresholds=setup.thresholds,
            cutoff=strategy.cutoff,
            pass_fail=self._table.pass_fail,
        )
        self._shape = cleared_shape(setup, strategy, tile)

    def run(self, batches: range, on_replays: Callable[[int], None]) -> TileCounts:
        starts = self._setup.batch_starts
        cleared, uncovered = np.zeros(self._shape, np.uint16), np.zeros(len(self._revealed), int)
        tallies = []
        # A narrow tile takes several batches in one go, and a wide one a batch in several goes.
        fitting = self._orders_at_once // int(np.diff(starts).max())
        span = max(1, min(fitting, _VALUES_AT_ONCE // cleared.size))
        for first in batches[::span]:
            bounds = starts[first : min(first + span, batches.stop) + 1]
            by_batch, missed = self._count_batches(bounds, on_replays)
            for counts in by_batch:
                cleared += counts
            uncovered += missed
            tallies.append(self._pool(by_batch))
        return TileCounts(cleared, uncovered, np.concatenate(tallies))

    @cached_property
    def _orders_at_once(self) -> int:
        tasks, systems = self._table.values.shape
        # Orders that differ in their groups each need weights for every budget, too.
        width = systems + (len(self._revealed) // 4 if self._selection.strata is None else 0)
        return max(1, min(_CASES_AT_ONCE // self._shape[-1], _VALUES_AT_ONCE // (tasks * width)))

    def _count_batches(
        self, bounds: Ints, on_replays: Callable[[int], None]
    ) -> tuple[NDArray[np.unsignedinteger], Ints]:
        sizes = np.diff(bounds)
        counts = np.zeros((len(sizes), *self._shape), np.min_scalar_type(sizes.max()))
        rng = np.random.default_rng([self._setup.seed, bounds[0]])
        if not self._selection.is_random(self._revealed):
            missed = self._count(self._selection.draw(1, rng), np.zeros(1, int), counts)
            on_replays(int(sizes.sum()))
            return np.multiply.outer(sizes.astype(counts.dtype), counts[0]), missed * sizes.sum()

        missed = np.zeros(len(self._revealed), int)
        batch_of = np.repeat(np.arange(len(sizes)), sizes)
        for batch in np.array_split(batch_of, -(-len(batch_of) // self._orders_at_once)):
            missed += self._count(self._selection.draw(len(batch), rng), batch, counts)
            on_replays(len(batch))
        return counts, missed

    def _count(self, orders: Ints, batch: Ints, counts: NDArray[np.unsignedinteger]) -> Ints:
        """Add these orders' cases to their batches' counts, and return how many lack coverage."""
        looks = self._fixed_looks or self._looks(self._selection.tasks.group_of[orders])
        covered = np.broadcast_to(looks.covered, (len(orders), len(self._revealed)))
        states = (covered,) if self._strategy.gated else (covered, ~covered)
        running = RunningSums(self._table, orders, looks, self._rule.powers)

        for budget in range(len(self._revealed)):
            for state, in_state in enumerate(states):
                members = np.flatnonzero(in_state[:, budget])
                if not len(members):
                    continue
                chosen: Orders = slice(None) if len(members) == len(orders) else members
                cleared = self._rule.clears(running.at(budget, chosen))
                _add_by_batch(counts[:, state, budget], cleared, batch[chosen])
        return np.asarray(len(orders) - covered.sum(axis=0))

    @cached_property
    def _fixed_looks(self) -> Looks | None:
        strata = self._selection.strata
        return None if strata is None else self._looks(strata[None])

    def _looks(self, groups: Ints) -> Looks:
        sizes, slack = self._selection.sizes, self._strategy.slack
        return Looks.of(groups, sizes, self._revealed, slack, self._rule, self._table.values.dtype)

    def _pool(self, by_batch: NDArray[np.unsignedinteger]) -> Floats:
        *kept, lines, cases = by_batch.shape
        by_line = by_batch.reshape(-1, lines, cases).swapaxes(0, 1).astype(np.float32)
        return np.asarray(by_line @ self._pooling).swapaxes(0, 1).reshape(*kept, lines, -1, 2)

    @cached_property
    def _pooling(self) -> Floats:
        """Lines by cases by each scope's (conclusions, wrong conclusions)."""
        setup = self._setup
        a, b = self._table.cases

        def masks(tested: Ints, baseline: Ints, wrong: Flags) -> Flags:
            asked = self._tile.both_ways | (tested == self._tile.rows[0])
            scopes = (setup.scopes[:, tested, baseline] & asked).T
            kinds = np.stack([np.ones_like(wrong), wrong], axis=-1)
            return np.asarray(scopes[..., None] & kinds[..., None, :])

        # Clearing a threshold calls A better, and clearing its negative calls B not better.
        both = [masks(a, b, ~setup.truth[:, a, b]), masks(b, a, setup.truth[:, b, a])]
        return np.concatenate(both).reshape(*self._shape[2:], -1).astype(np.float32)


def _add_by_batch(counts: NDArray[np.unsignedinteger], cleared: Flags, batch: Ints) -> None:
    """Add lines by orders by cases to batches by lines by cases. `batch` is sorted."""
    if cleared.shape[2] < _FEW_CASES:
        in_batch = (batch == np.arange(len(counts))[:, None]).astype(np.float32)
        counts += (in_batch @ cleared.astype(np.float32)).swapaxes(0, 1).astype(counts.dtype)
        return
    bounds = np.searchsorted(batch, np.arange(len(counts) + 1)).tolist()
    for total, (start, stop) in zip(counts, pairwise(bounds), strict=True):
        total += np.add.reduce(cleared[:, start:stop].view(np.uint8), axis=1, dtype=counts.dtype)
