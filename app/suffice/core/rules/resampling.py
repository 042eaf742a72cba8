"""True resampling, for the few cases whose cumulants say too little."""

import math
from functools import lru_cache
from itertools import combinations_with_replacement, pairwise, starmap

import numpy as np

from suffice.core.leaderboard import Flags, Floats, Ints
from suffice.core.rules.base import Cases

FEW_TASKS = 6
"""Up to this many tasks, every possible resample is taken."""

_RESAMPLES_IN_TAIL = 15
_MOST_RESAMPLES = 10_000
_VALUES_AT_ONCE = 30_000
_SYSTEMS_AT_ONCE = 1024


def clears_by_resampling(
    cases: Cases, order: Ints, pair: Ints, lines: Floats, k: int, tail: float
) -> Flags:
    """Whether at most `tail` of each case's resampled sums stay at or under its line."""
    systems, total = cases.scores.shape
    orders = cases.orders[cases.chosen, :k]
    under = np.empty(len(order))
    # Cases come sorted by order, so a few orders' scores serve a run of them.
    starts = np.flatnonzero(np.diff(order // max(1, _SYSTEMS_AT_ONCE // systems), prepend=-1))
    for run in starmap(slice, pairwise([*starts, len(order)])):
        wanted = order[run] * systems + cases.pairs[:, pair[run]]
        distinct, sides = np.unique(wanted, return_inverse=True)
        revealed = cases.scores.take(
            orders[distinct // systems] + distinct[:, None] % systems * total
        )
        under[run] = _share_under(revealed, sides, lines[run], tail)
    return under <= tail + 1e-6


def _share_under(revealed: Floats, sides: Ints, lines: Floats, tail: float) -> Floats:
    """`sides` gives each case's two rows of `revealed`."""
    k = revealed.shape[1]
    under = np.full(len(lines), np.nan)
    # With no loss, a resample is never below 0, and is 0 only if it draws nothing but ties.
    at_zero = np.flatnonzero(np.abs(lines) < 1e-6)
    differences = np.subtract(*revealed.take(sides[:, at_zero], axis=0))
    no_loss = ~(differences < -1e-12).any(axis=1)
    ties = (differences[no_loss] < 1e-12).mean(axis=1)
    under[at_zero[no_loss]] = ties**k * (lines[at_zero[no_loss]] > 0)

    # A resampled difference is a difference of resampled totals, so each row is resampled once.
    weights, chances = _resamples(k, tail)
    totals = revealed @ weights
    unknown, chunk = np.flatnonzero(np.isnan(under)), 1 + _VALUES_AT_ONCE // len(chances)
    for start in range(0, len(unknown), chunk):
        part = unknown[start : start + chunk]
        leads = totals.take(sides[0, part], axis=0)
        leads -= totals.take(sides[1, part], axis=0)
        under[part] = (leads <= lines[part, None]).astype(np.float32) @ chances
    return under


@lru_cache(maxsize=256)
def _resamples(k: int, tail: float) -> tuple[Floats, Floats]:
    """How often each resample draws each task, as tasks by resamples, and each one's chance."""
    if k <= FEW_TASKS:
        choices = combinations_with_replacement(range(k), k)
        draws = np.array([np.bincount(choice, minlength=k) for choice in choices])
        ways = [math.factorial(k) / math.prod(map(math.factorial, row)) for row in draws]
        return draws.T.astype(float), np.array(ways, np.float32) / k**k
    # Every task is drawn equally often overall, which steadies the tail. With one resample short
    # of a round number, the count in the tail is never a tie, and the level is right on average.
    number = min(_MOST_RESAMPLES, round(_RESAMPLES_IN_TAIL / tail)) - 1
    tasks = np.random.default_rng(k).permutation(k * number) % k
    counts = np.bincount(tasks * number + np.arange(k * number) % number, minlength=k * number)
    return counts.reshape(k, number).astype(float), np.full(number, 1 / number, np.float32)
