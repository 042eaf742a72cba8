"""The textbook rules that the paper compares."""

import math
from functools import lru_cache

import numpy as np
lazy from scipy.special import bdtr

from suffice.core.leaderboard import Flags, Floats, Ints
from suffice.core.rules.base import Rule, Sums
from suffice.core.rules.moments import scatter


class Forced(Rule):
    def lower_sum(self, sums: Sums) -> Floats:
        return sums.powers[0]


class Serfling(Rule):
    def lower_sum(self, sums: Sums) -> Floats:
        k, total = sums.revealed, self.total
        unseen = (total - k) / max(1, total - 1)
        return sums.powers[0] - k * 2 * math.sqrt(unseen * math.log(2 / self.cutoff) / (2 * k))


class PairedNormal(Rule):
    powers = 2

    def lower_sum(self, sums: Sums) -> Floats:
        k = sums.revealed
        if k == 1:
            return np.full_like(sums.powers[0], -np.inf)
        return np.asarray(sums.powers[0] - self.z * np.sqrt(scatter(sums) * (k / (k - 1))))


class McNemar(Rule):
    """The exact sign test on the tasks where two systems disagree. Its only threshold is 0."""

    powers = 2

    def clears(self, sums: Sums) -> Flags:
        lead, disagreements = sums.powers
        needed = _significant_leads(1 << self.total.bit_length(), self.cutoff)
        significant = lead >= needed.take(disagreements.astype(np.intp))
        return np.stack([significant] * len(self.lines))


@lru_cache(maxsize=16)
def _significant_leads(length: int, cutoff: float) -> Ints:
    """For each number of disagreements, the least wins − losses with a p-value in the cutoff."""
    disagreements = np.arange(length)
    # Bisect for the most losses that are still significant.
    passing, failing = np.full(length, -1), disagreements
    for _ in range(length.bit_length()):
        middle = np.maximum(0, (passing + failing) // 2)
        passes = bdtr(middle, disagreements, 0.5) <= cutoff * (1 + 1e-12)
        passing, failing = np.where(passes, middle, passing), np.where(passes, failing, middle)
    return np.asarray(disagreements - 2 * passing, np.int32)
