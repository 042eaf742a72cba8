"""What a decision rule is given, and what it returns."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from suffice.core.leaderboard import TIE, Flags, Floats, Ints


@dataclass(frozen=True)
class Cases:
    """The scores behind some sums, for the few cases that sums can't settle."""

    scores: Floats
    """Systems by tasks."""
    orders: Ints
    """Orders by positions."""
    chosen: Ints | slice
    """Which of those orders the sums are for."""
    pairs: Ints
    """Each pair's tested system, and under it the baseline."""
    steps: Floats
    """What each pair's differences are multiples of."""


@dataclass(frozen=True)
class Sums:
    """Sums of the revealed differences' powers, as orders by pairs. A rule gets those it needs."""

    revealed: int
    powers: tuple[Floats, ...]
    """ΣD, ΣD² and ΣD³, under the rule's weights."""
    terms: Floats | None = None
    """What the rule worked out from the group counts: rows of one column for each order."""
    cases: Cases | None = None

    def both_ways(self) -> Sums:
        """These pairs, and after them the same pairs the other way round."""
        powers = tuple(
            np.concatenate([power, power if i % 2 else -power], axis=1)
            for i, power in enumerate(self.powers)
        )
        return Sums(self.revealed, powers, self.terms, self.cases)


@dataclass(frozen=True)
class Weights:
    """The weight of a revealed task of each group, shaped like the counts that they came from."""

    of_differences: Floats
    of_squares: Floats
    terms: Floats


class Rule:
    """Decides many cases at once, from sums alone.

    Every rule is symmetric: B is not better than A by δ just when A − B is shown to reach −δ. So
    a rule only tests lower bounds, against each threshold and then against each one's negative.
    """

    powers = 1
    """How many of ΣD, ΣD² and ΣD³ the rule reads."""

    def __init__(self, *, total: int, thresholds: Floats, cutoff: float, pass_fail: bool) -> None:
        self.total = total
        self.cutoff = cutoff
        self.pass_fail = pass_fail
        self.lines = np.concatenate([thresholds + TIE, -thresholds - TIE])
        self.z = NormalDist().inv_cdf(1 - cutoff)

    def weights(self, counts: Ints, sizes: Ints) -> Weights | None:
        """None where every revealed task counts once."""
        return None

    def clears(self, sums: Sums) -> Flags:
        """Whether the difference is shown to be above each of `lines`, on a new first axis."""
        return above(self.lower_sum(sums), self.lines * sums.revealed)

    def lower_sum(self, sums: Sums) -> NDArray[Any]:
        """A lower bound on the mean difference, times the number of tasks revealed."""
        raise NotImplementedError


def above(values: NDArray[Any], lines: Floats) -> Flags:
    """Compare orders-by-pairs values with each line, exactly, without widening their type."""
    return values > _round_down(lines, values.dtype).reshape(len(lines), -1, 1)


def _round_down(lines: Floats, dtype: DTypeLike) -> NDArray[Any]:
    if np.issubdtype(dtype, np.integer):
        return np.floor(lines).astype(dtype)
    rounded = lines.astype(dtype)
    return np.where(rounded > lines, np.nextafter(rounded, -np.inf), rounded)
