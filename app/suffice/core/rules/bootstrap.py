"""The paper's bootstrap rules, in the limit of many resamples and with hardly any resampling."""

from statistics import NormalDist

import numpy as np

from suffice.core.leaderboard import Flags, Floats
from suffice.core.rules.base import Rule, Sums, above
from suffice.core.rules.bootstrap_exact import exact_quantile
from suffice.core.rules.moments import cornish_fisher
from suffice.core.rules.resampling import FEW_TASKS, clears_by_resampling

# Three cumulants describe a sum well, unless it has few terms or a few terms carry it.
_HIGH_SKEWNESS = 0.3
_MOST_TASKS_TO_RESAMPLE = 160


class BootstrapTail(Rule):
    """The bound is the bootstrap quantile at the cutoff."""

    def __init__(self, *, total: int, thresholds: Floats, cutoff: float, pass_fail: bool) -> None:
        super().__init__(total=total, thresholds=thresholds, cutoff=cutoff, pass_fail=pass_fail)
        # For pass/fail scores, ΣD³ is ΣD again.
        self.powers = 2 if pass_fail else 3

    @property
    def tail(self) -> float:
        return self.cutoff

    def clears(self, sums: Sums) -> Flags:
        lines = self.lines * sums.revealed
        if self.pass_fail:
            return above(exact_quantile(sums, self.tail, lines), lines)

        assert sums.cases is not None
        k, lead, steps = sums.revealed, sums.powers[0], sums.cases.steps
        estimate, deviation, skew = cornish_fisher(sums, self.tail)
        reachable = np.rint(estimate / steps) * steps
        cleared = above(np.minimum(reachable, lead), lines)
        if k > _MOST_TASKS_TO_RESAMPLE:
            return cleared

        few = k <= FEW_TASKS
        rough = np.flatnonzero(deviation > 0 if few else np.abs(skew) > _HIGH_SKEWNESS * deviation)
        # How many deviations the estimate may be out by, which grows further into the tail.
        doubt = NormalDist().inv_cdf(self.tail) ** 2 / 6 + (0.3 if few else 0.1)
        distance = np.abs(estimate.take(rough)[:, None] - lines)
        near, line = np.nonzero(distance < doubt * deviation.take(rough)[:, None])
        order, pair = np.divmod(rough[near], lead.shape[1])
        clear = clears_by_resampling(sums.cases, order, pair, lines[line], k, self.tail)
        cleared[line, order, pair] = clear & (lead[order, pair] > lines[line])
        return cleared


class BootstrapInterval(BootstrapTail):
    @property
    def tail(self) -> float:
        return self.cutoff / 2
