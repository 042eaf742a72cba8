"""The bootstrap of pass/fail differences, which depends only on wins, losses and tasks."""

from functools import lru_cache, partial
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from suffice.core.leaderboard import Floats, Ints
from suffice.core.rules.base import Sums
from suffice.core.rules.moments import cornish_fisher

_MOST_TASKS_TO_TABULATE = 1000
# What a call costs before it has solved anything.
_OUTCOMES_PER_CALL = 10_000
_FREQUENCIES = 24


def exact_quantile(sums: Sums, tail: float, lines: Floats) -> NDArray[Any]:
    """The quantile of the resampled lead, exact as to which side of each line it lies."""
    lead, disagreements = sums.powers
    return _quantiles(sums.revealed, tail, tuple(np.floor(lines).tolist())).of(lead, disagreements)


class _Quantiles:
    """Works out the outcomes asked for, until a table of them all would have been cheaper."""

    def __init__(self, k: int, tail: float, lines: tuple[float, ...]) -> None:
        self._k, self._solve = k, partial(_quantile, k=k, tail=tail, lines=lines)
        self._solved = 0
        self._table: Ints | None = None

    def of(self, lead: Floats, disagreements: Floats) -> NDArray[Any]:
        k = self._k
        if self._table is None:
            self._solved += lead.size + _OUTCOMES_PER_CALL
            if self._solved < k * k // 2 or k > _MOST_TASKS_TO_TABULATE:
                return self._solve(lead, disagreements)
            self._table = self._tabulate()
        index = disagreements * (2 * k + 1)
        index += lead
        return self._table.take(index.astype(np.intp), mode="clip")

    def _tabulate(self) -> Ints:
        disagreements, wins = np.tril_indices(self._k + 1)
        lead = 2 * wins - disagreements
        table = np.zeros(2 * self._k * (self._k + 1) + 1, np.int16)
        quantiles = self._solve(lead.astype(np.float32), disagreements.astype(np.float32))
        table[disagreements * (2 * self._k + 1) + lead] = quantiles
        return table


# Room for the largest grid of budgets, which is stepped through again and again.
_quantiles = lru_cache(maxsize=256)(_Quantiles)


def _quantile(
    lead: Floats, disagreements: Floats, k: int, tail: float, lines: tuple[float, ...]
) -> Floats:
    """Estimate every quantile, and settle those that are too near a line to trust."""
    estimate, deviation, _ = cornish_fisher(Sums(k, (lead, disagreements, lead)), tail)
    quantile = np.where(deviation > 0, np.rint(estimate), lead)

    # The estimate's error shrinks with the deviation, except that where nearly every task is a
    # disagreement the lead moves in steps of two.
    z = NormalDist().inv_cdf(1 - tail)
    doubt = (0.3 + z**3 / 8) / np.maximum(deviation, 0.3) + 1.2 * (disagreements > k - 4)
    doubt[deviation == 0] = 0
    edges, outcomes = np.array(lines) + 0.5, (k + 1) * (2 * k + 1)
    near = [np.flatnonzero(np.abs(estimate - edge) < doubt) for edge in edges.tolist()]
    case, line = np.concatenate(near), np.repeat(np.arange(len(near)), [len(n) for n in near])
    outcome = disagreements.take(case).astype(int) * (2 * k + 1) + lead.take(case).astype(int) + k
    distinct, which = np.unique(line * outcomes + outcome, return_inverse=True)
    counts, leads = np.divmod(distinct % outcomes, 2 * k + 1)
    clear = (_share_under(leads - k, counts, k, edges[distinct // outcomes]) <= tail + 1e-10)[which]
    edge = edges[line].astype(quantile.dtype)
    np.maximum.at(quantile.reshape(-1), case[clear], edge[clear] + 0.5)
    np.minimum.at(quantile.reshape(-1), case[~clear], edge[~clear] - 0.5)
    return np.minimum(quantile, lead)


def _share_under(lead: Ints, disagreements: Ints, k: int, edges: Floats) -> Floats:
    """P(resampled lead < edge), by inverting the characteristic function.

    The sum runs over the midpoints of equal slices of (0, π), enough that nothing wraps around.
    Only frequencies near 0, and near π where parity matters, are more than negligible.
    """
    mean, share = (lead / k)[:, None], (disagreements / k)[:, None]
    deviation = np.sqrt(k * (share - mean**2))
    unwrapped = np.ceil(7 * deviation + 10)
    slices = np.maximum(2 * _FREQUENCIES, unwrapped)

    def add_up(angle: Floats, rows: Any) -> Floats:
        real, imaginary = 1 - share[rows] * (1 - np.cos(angle)), mean[rows] * np.sin(angle)
        size = (real**2 + imaginary**2) ** (k / 2)
        phase = k * np.arctan2(imaginary, real) - edges[rows, None] * angle
        return np.asarray((size * np.sin(phase) / np.sin(angle / 2)).sum(axis=1))

    angle = np.pi * (np.arange(_FREQUENCIES) + 0.5) / slices
    total = add_up(angle, slice(None))
    lumpy = np.minimum(disagreements, k - disagreements) < 30
    if lumpy.any():
        total[lumpy] += add_up(np.pi - angle[lumpy], lumpy)
    return np.asarray(0.5 - total / (2 * slices[:, 0]))
