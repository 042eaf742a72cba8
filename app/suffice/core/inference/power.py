"""What a benchmark of some size can detect, if its tasks vary as the ones seen do."""

import math

import numpy as np
from scipy import special

from suffice.core.inference.intervals import normal_quantile, padded_error, paired_low
from suffice.core.inference.sums import Sums
from suffice.core.leaderboard import Floats

_MOST_TASKS = 10**8


def tasks_to_detect(differences: Sums, size: float, confidence: float, power: float) -> int:
    """The tasks at which the paired test finds a true difference of `size` with that power."""
    return math.ceil(_tasks(differences, size, confidence, power))


def smallest_detectable(differences: Sums, confidence: float, power: float) -> Floats:
    """The true difference that the sample's own size detects. NaN where even 1 is too small."""
    low, high = np.zeros_like(differences.mean), np.ones_like(differences.mean)
    for _ in range(40):
        middle = (low + high) / 2
        enough = _tasks(differences, middle, confidence, power) <= differences.count
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return np.where(high < 1, high, np.nan)


def tasks_to_clear(differences: Sums, floor: float, confidence: float) -> int | None:
    """The tasks at which results like these put the paired interval above `floor`, if any do."""
    # A search that tries many sizes in each step, since they cost no more than one.
    too_few, enough = 0, _MOST_TASKS
    while enough - too_few > 1:
        sizes = np.linspace(too_few + 1, enough, 128).round()
        clears = paired_low(differences.resized(sizes), confidence) >= floor
        if not clears[-1]:
            return None
        first = clears.argmax()
        too_few, enough = int(sizes[first - 1]) if first else too_few, int(sizes[first])
    return enough


def _tasks(differences: Sums, size: Floats | float, confidence: float, power: float) -> Floats:
    """Connor's (1987) paired sample size, with a continuity term where the test is exact."""
    pass_fail, z = differences.pass_fail, normal_quantile(confidence)
    # Two systems can't differ by `size` while disagreeing on a smaller share of the tasks.
    disagree = np.maximum(differences.squares / differences.count, size)
    variance = padded_error(differences) ** 2 * differences.count
    null = np.where(pass_fail, disagree, np.maximum(variance, size))
    true = np.where(pass_fail, disagree - size**2, variance)
    tasks = ((z * np.sqrt(null) + special.ndtri(power) * np.sqrt(true)) / size) ** 2
    with_continuity = tasks / 4 * (1 + np.sqrt(1 + 4 / (tasks * size))) ** 2
    return np.asarray(np.where(pass_fail, with_continuity, tasks))
