"""What each budget reveals of some orders, and how a rule weights it."""

from dataclasses import dataclass

import numpy as np

from suffice.core.coverage import coverage_needs, group_counts
from suffice.core.leaderboard import Flags, Floats, Ints
from suffice.core.rules.base import Rule


@dataclass(frozen=True)
class Change:
    """The positions whose weight differs from the budget before."""

    positions: Ints | slice | tuple[Ints, Ints]
    """An index into positions by orders."""
    by: Floats | None = None
    """Positions by orders by 1. None where every weight rises from 0 to 1."""

    @classmethod
    def between(cls, before: Floats, now: Floats) -> Change:
        by = now - before
        same = by == 0
        if by.shape[1] == 1:
            positions = np.flatnonzero(~same)
            return cls(positions, by[positions, :, None])
        # Each order lists its own positions, padded with unchanged ones to the longest list.
        longest = len(by) - same.sum(axis=0).min()
        index = same.argsort(axis=0, kind="stable")[:longest], np.arange(by.shape[1])
        return cls(index, by[index][..., None])


@dataclass(frozen=True)
class Looks:
    """Each axis of orders has length 1 where the orders are all alike."""

    revealed: Ints
    covered: Flags
    """Orders by budgets."""
    changes: list[Change] | None = None
    """From each budget to the next, where tasks have weights."""
    of_differences: Floats | None = None
    """Orders by budgets by positions, where ΣD has weights of its own."""
    terms: Floats | None = None

    @classmethod
    def of(
        cls, groups: Ints, sizes: Ints, revealed: Ints, slack: int, rule: Rule, dtype: np.dtype
    ) -> Looks:
        """`groups` is the group at each position of each order."""
        counts = group_counts(groups, revealed, len(sizes))
        covered = np.asarray((counts >= coverage_needs(sizes, revealed, slack)).all(axis=2))
        weights = rule.weights(counts, sizes)
        if weights is None:
            return cls(revealed, covered)

        cell = (groups[:, : revealed[-1]] + np.arange(len(groups))[:, None] * len(sizes)).T.copy()
        of_differences = np.zeros((len(revealed), *cell.shape), dtype)
        before, changes = np.zeros(cell.shape, dtype), []
        for budget, k in enumerate(revealed):
            weights.of_differences[:, budget].astype(dtype).take(
                cell[:k], out=of_differences[budget, :k], mode="clip"
            )
            now = weights.of_squares[:, budget].astype(dtype).take(cell[:k], mode="clip")
            changes.append(Change.between(before[:k], now))
            before[:k] = now
        by_order = np.ascontiguousarray(of_differences.transpose(2, 0, 1))
        return cls(revealed, covered, changes, by_order, weights.terms)

    def changes_between(self, start: int, stop: int) -> list[Change]:
        """What the budgets in that range add. With no weights, one step does for them all."""
        if self.changes is not None or start == stop:
            return (self.changes or [])[start:stop]
        return [Change(slice(self.revealed[start - 1] if start else 0, self.revealed[stop - 1]))]
