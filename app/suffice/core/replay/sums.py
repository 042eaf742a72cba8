"""The fast path: every pair's sums of D, D² and D³ at each budget, from matrix products.

With a and b two systems' revealed scores, ΣD² = Σa² − 2Σab + Σb². One product gives that for all
pairs, and each budget adds only the tasks whose weight changed.
"""

import numpy as np

from suffice.core.leaderboard import Floats, Ints, Leaderboard
from suffice.core.replay.looks import Change, Looks
from suffice.core.replay.tiles import Tile
from suffice.core.rules.base import Cases, Sums

Orders = Ints | slice

_MOST_TASKS_IN_FLOAT32 = 50_000
_NO_STEP = 2.0**-40


class Table:
    """A tile's scores on its shared tasks, which are sorted by group."""

    def __init__(self, board: Leaderboard, tile: Tile) -> None:
        self.tile, cells = tile, tile.pairs
        self.cases = cells if tile.square else np.concatenate([cells, cells[::-1]], axis=1)
        """Each case's tested system, and under it the baseline."""
        denominators = np.lcm(*board.denominators[self.cases])
        self.steps = np.where(denominators, 1 / np.maximum(1, denominators), _NO_STEP)
        self.pass_fail = bool((denominators == 1).all())

        a, b = cells[:, :1] if tile.crossed else cells
        by_group = np.argsort(board.group_of, kind="stable")
        shared = (board.present[a] & board.present[b])[:, by_group]
        tasks = by_group[np.nonzero(shared)[1]].reshape(len(a), -1)
        self.tasks = tasks[0]
        """The first pair's. Every other has a task of the same group in each place."""

        if tile.crossed:
            systems = tile.rows if tile.square else np.concatenate([tile.rows, tile.columns])
            self.rows = slice(len(tile.rows))
            self.columns = slice(len(systems) - len(tile.columns), None)
            self.scores = values = board.scores[systems[:, None], tasks]
            place = np.zeros(len(board.systems), int)
            place[systems] = np.arange(len(systems))
            self.pairs = place[self.cases]
        else:
            # Each pair stands as its differences, against a last row of zeros.
            values = board.scores[a[:, None], tasks] - board.scores[b[:, None], tasks]
            self.scores = np.pad(values, [(0, 1), (0, 0)])
            own = np.stack([np.arange(len(a)), np.full(len(a), len(a))])
            self.pairs = np.concatenate([own, own[::-1]], axis=1)

        # Counts of passes are exact in float32, which is twice as quick.
        narrow = self.pass_fail and len(self.tasks) <= _MOST_TASKS_IN_FLOAT32
        self.values: Floats = np.ascontiguousarray(values.T, np.float32 if narrow else np.float64)
        """Tasks by systems for a crossed tile, and otherwise tasks by pairs."""


class RunningSums:
    """The sums for a few orders, stepping through the budgets."""

    def __init__(self, table: Table, orders: Ints, looks: Looks, powers: int) -> None:
        self._table, self._orders, self._looks = table, orders, looks
        self._budgets_done = 0
        self._by_position = np.ascontiguousarray(orders.T)
        width, dtype = table.values.shape[1], table.values.dtype
        # ΣD is a difference of two systems' totals, so it is kept by system until it is read.
        self._sums = [np.zeros((len(orders), width), dtype)]
        self._sums += [np.zeros((len(orders), table.tile.cells), dtype) for _ in range(1, powers)]
        self._weighted = None if looks.of_differences is None else self._weigh(looks.of_differences)

    def at(self, budget: int, orders: Orders) -> Sums:
        """The sums of some of the orders, read-only. No call may go back to an earlier budget."""
        for change in self._looks.changes_between(self._budgets_done, budget + 1):
            self._add(change)
        self._budgets_done = budget + 1
        table, looks = self._table, self._looks
        first, *higher = (total[orders] for total in self._sums)
        if self._weighted is not None:
            first = self._weighted[budget, orders]
        if table.tile.crossed:
            first = _for_each_pair(first[:, table.rows], -first[:, table.columns], [], [])
        terms = looks.terms
        if terms is not None:
            terms = terms[orders if len(terms) > 1 else slice(None), budget].T
        revealed = int(looks.revealed[budget])
        cases = Cases(table.scores, self._orders, orders, table.pairs, table.steps)
        sums = Sums(revealed, (first, *higher), terms, cases)
        return sums if table.tile.square else sums.both_ways()

    def _weigh(self, weights: Floats) -> Floats:
        """Each budget's weighted totals, as budgets by orders by columns of the table."""
        values = self._table.values.take(self._by_position[: weights.shape[2]], axis=0)
        if len(weights) > 1:
            return np.asarray(weights @ values.swapaxes(0, 1)).swapaxes(0, 1)
        totals = weights[0] @ values.reshape(len(values), -1)
        return np.asarray(totals).reshape(-1, *values.shape[1:])

    def _add(self, change: Change) -> None:
        table = self._table
        values = table.values.take(self._by_position[change.positions], axis=0)
        weighted = [values if change.by is None else values * change.by]
        for _ in self._sums[1:]:
            weighted.append(weighted[-1] * values)
        own = [power.sum(axis=0) for power in weighted]
        if not table.tile.crossed:
            for total, part in zip(self._sums, own, strict=True):
                total += part
            return

        rows, columns = (..., table.rows), (..., table.columns)
        self._sums[0] += own[0]
        a, b = values[rows], weighted[0][columns]
        if len(own) > 1:
            self._sums[1] += _for_each_pair(own[1][rows], own[1][columns], [a], [-2 * b])
        if len(own) > 2:
            cross = [a * a, a], [-3 * b, 3 * weighted[1][columns]]
            self._sums[2] += _for_each_pair(own[2][rows], -own[2][columns], *cross)


def _for_each_pair(row: Floats, column: Floats, left: list[Floats], right: list[Floats]) -> Floats:
    """row + column + Σ left·right, as orders by pairs, all in one product.

    `row` and `column` are orders by systems. `left` and `right` are positions by the same.
    """
    lefts = np.concatenate([*left, row[None], np.ones_like(row)[None]])
    rights = np.concatenate([*right, np.ones_like(column)[None], column[None]])
    return np.asarray(lefts.transpose(1, 2, 0) @ rights.swapaxes(0, 1)).reshape(len(row), -1)
