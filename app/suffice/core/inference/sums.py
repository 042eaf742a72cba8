"""Power sums: all that an interval or a test needs to know about a sample, or about many."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from suffice.core.leaderboard import TIE, Flags, Floats, Ints, is_pass_fail


@dataclass(frozen=True, eq=False)
class Sums:
    """Samples of scores or of paired differences. Every field has one entry for each sample."""

    count: Floats
    total: Floats
    squares: Floats
    cubes: Floats
    pass_fail: Flags
    """Whether the sample is pass/fail: every value is -1, 0 or 1."""

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The samples along the last axis, without their NaNs."""
        known = ~np.isnan(values)
        x = np.where(known, values, 0.0)
        square = x * x
        pass_fail = np.asarray((np.abs(x - np.rint(x)) < TIE).all(axis=-1))
        count = known.sum(axis=-1, dtype=float)
        return cls(count, x.sum(-1), square.sum(-1), (square * x).sum(-1), pass_fail)

    @classmethod
    def by_label(cls, values: Floats, labels: Ints) -> Self:
        """One sample for each label from 0 up. They are pass/fail only if all of them are."""
        count, total, squares, cubes = (
            np.asarray(np.bincount(labels, values**power), float) for power in range(4)
        )
        return cls(count, total, squares, cubes, np.full(count.shape, cls.of(values).pass_fail))

    @classmethod
    def of_pairs(cls, scores: Floats, first: Ints, second: Ints) -> Self:
        """Row `first` minus row `second` on the tasks that both have, by matrix products."""
        known = ~np.isnan(scores)
        x = np.where(known, scores, 0.0)
        # Products, since `**` is many times slower. The power 0 marks the tasks that a system has.
        powers = [known.astype(float), x]

        def sums(p: int, q: int) -> tuple[Floats, Floats]:
            """Σ a^p·b^q and Σ b^p·a^q over the shared tasks of each pair (a, b)."""
            products = powers[p] @ powers[q].T
            return products[first, second], products[second, first]

        (count, _), (a, b), (ab, _) = sums(0, 0), sums(1, 0), sums(1, 1)
        if is_pass_fail(scores):
            return cls(count, a - b, a + b - 2 * ab, a - b, np.ones(len(count), bool))
        for _ in range(3):
            powers.append(powers[-1] * x)
        # The binomial expansions of (a − b)², (a − b)³ and (a − b)⁴.
        squares = np.maximum(0, np.add(*sums(2, 0)) - 2 * ab)
        cubes = np.subtract(*sums(3, 0)) - 3 * np.subtract(*sums(2, 1))
        fourths = np.add(*sums(4, 0)) - 4 * np.add(*sums(3, 1)) + 3 * np.add(*sums(2, 2))
        # D⁴ is less than D² except at -1, 0 and 1.
        pass_fail = squares - fourths < TIE
        total, squares = (np.where(pass_fail, np.rint(one), one) for one in (a - b, squares))
        return cls(count, total, squares, cubes, pass_fail)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(np.asarray(field)[index] for field in vars(self).values()))

    def __neg__(self) -> Self:
        return replace(self, total=-self.total, cubes=-self.cubes)

    def resized(self, count: Floats | float) -> Self:
        """The same distribution, as if seen on `count` tasks."""
        fields = (self.count, self.total, self.squares, self.cubes)
        n, total, squares, cubes = (field * count / self.count for field in fields)
        return type(self)(n, total, squares, cubes, self.pass_fail)

    @property
    def mean(self) -> Floats:
        return self.total / self.count

    @property
    def variance(self) -> Floats:
        """About the mean, over n."""
        return np.maximum(0, self.squares / self.count - self.mean**2)

    @property
    def standard_error(self) -> Floats:
        return np.sqrt(self.variance / self.degrees_of_freedom)

    @property
    def degrees_of_freedom(self) -> Floats:
        return np.maximum(1, self.count - 1)

    @property
    def tilt(self) -> Floats:
        """How fast the variance grows as the mean is pulled up: 1 − 2p for a pass rate p."""
        third = (self.cubes - 3 * self.mean * self.squares) / self.count + 2 * self.mean**3
        return np.where(self.variance > 1e-12, third / np.maximum(self.variance, 1e-12), 0.0)

    @property
    def wins(self) -> Floats:
        """Of pass/fail differences."""
        return np.maximum(0, self.squares + self.total) / 2

    @property
    def losses(self) -> Floats:
        return (-self).wins


def clustered(sums: Sums, parts: Iterable[Sums], confidence: float) -> tuple[Sums, Floats]:
    """Each sample at its effective size, and its cluster-robust standard error.

    `parts` yields the same samples on each group alone. The size is Korn and Graubard's (1998):
    n over the design effect, and smaller again for the few degrees of freedom that groups leave.
    A large group pulls the mean toward itself and hides its own effect, so that effect comes from
    the jackknife, and unequal groups count as fewer. With equal groups, neither changes anything.
    """
    mean, n = sums.mean, sums.count
    spread, jackknife, groups, entropy = np.zeros((4, *np.shape(mean)))
    for part in parts:
        residual = part.total - part.count * mean
        spread = spread + residual**2
        jackknife = jackknife + (residual / np.maximum(1, n - part.count)) ** 2
        groups = groups + (part.count > 0)
        entropy = entropy + special.entr(part.count / n)
    inflation = np.maximum(1, groups) / np.maximum(1, groups - 1)
    unclustered = np.maximum(sums.standard_error, TIE) ** 2
    effect = np.maximum(1, jackknife / inflation / unclustered)
    level, freedom = (1 + confidence) / 2, np.maximum(1, np.expm1(entropy))
    penalty = special.stdtrit(freedom, level) / special.stdtrit(sums.degrees_of_freedom, level)
    size = np.where(groups > 1, np.maximum(1, n / effect / penalty**2), 1)
    return sums.resized(size), np.sqrt(spread * inflation) / n
