"""Confidence intervals for a mean score and for a paired difference. None has zero width.

Each is written as its lower end. The upper end is the lower end of the negated sample, negated.
"""

import numpy as np
from scipy import special

from suffice.core.inference.sums import Sums
from suffice.core.leaderboard import Floats

_BISECTIONS = 44
# At 95% confidence, 3.5% a side: exact bounds that keep coverage at 93% and seldom bind.
_EDGE_SHARE = 0.7
_BOOTSTRAP_BLOCK = 2**21


def normal_quantile(confidence: float) -> float:
    return float(special.ndtri((1 + confidence) / 2))


def student_quantile(sums: Sums, confidence: float) -> Floats:
    # Many pairs share one size, and the quantile is slow.
    freedom, position = np.unique(sums.degrees_of_freedom, return_inverse=True)
    return np.asarray(special.stdtrit(freedom, (1 + confidence) / 2)[position])


def score_interval(scores: Sums, confidence: float = 0.95) -> tuple[Floats, Floats]:
    """Wilson's interval for pass/fail scores, and otherwise the guarded Student interval."""
    z, n, mean = normal_quantile(confidence), scores.count, scores.mean
    student = student_quantile(scores, confidence) * scores.standard_error

    def reach(side: Sums, room: Floats) -> Floats:
        wilson = _score_reach(n, mean * (1 - mean), 2 * room - 1, z)
        return np.where(scores.pass_fail, wilson, np.maximum(student, _guard(side, room, z)))

    low, high = mean - reach(scores, mean), mean + reach(-scores, 1 - mean)
    return np.clip(low, 0, 1), np.clip(high, 0, 1)


def paired_interval(differences: Sums, confidence: float = 0.95) -> tuple[Floats, Floats]:
    """Tango's interval for pass/fail scores, and otherwise the guarded Student interval."""
    return paired_low(differences, confidence), -paired_low(-differences, confidence)


def paired_low(differences: Sums, confidence: float) -> Floats:
    guarded = guarded_low(differences, confidence)
    if not differences.pass_fail.any():
        return guarded
    return np.where(differences.pass_fail, tango_low(differences, confidence), guarded)


def tango_low(differences: Sums, confidence: float) -> Floats:
    """Tango (1998): the lowest difference that the score test doesn't reject, by bisection."""
    z, n, mean = normal_quantile(confidence), differences.count, differences.mean
    low, high = np.full_like(mean, -1.0), mean
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        rejected = n * (mean - middle) ** 2 > z**2 * _tango_variance(differences, middle)
        low, high = np.where(rejected, middle, low), np.where(rejected, high, middle)
    return np.minimum(low, _two_outcome_low(differences, _EDGE_SHARE * (1 - confidence)))


def guarded_low(differences: Sums, confidence: float) -> Floats:
    """Student's lower end, moved down where a long or unseen tail would make it too high."""
    student = student_quantile(differences, confidence) * padded_error(differences)
    guard = _guard(differences, 1 + differences.mean, normal_quantile(confidence))
    low = differences.mean - np.maximum(student, guard)
    return np.asarray(np.maximum(-1, low))


def guarded_p_value(differences: Sums) -> Floats:
    """Two-sided, and under 1 − confidence just when the guarded interval leaves out 0."""
    n, size = differences.count, np.abs(differences.mean)
    student = special.stdtr(
        differences.degrees_of_freedom, -size / np.maximum(padded_error(differences), 1e-300)
    )
    tilted = differences.variance - differences.mean * differences.tilt - size**2
    variance = np.maximum(tilted, size).clip(1e-300)
    guard = special.ndtr(-size * np.sqrt(n / variance))
    return np.asarray(2 * np.maximum(student, guard))


def padded_error(differences: Sums) -> Floats:
    """The standard error with one more task that differs fully, so that it isn't 0 by luck."""
    variance = (differences.squares + 1) / (differences.count + 1) - differences.mean**2
    return np.sqrt(np.maximum(0, variance) / differences.degrees_of_freedom)


def bootstrap_interval(
    differences: Floats, confidence: float, *, resamples: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The percentile bootstrap of the mean. On small or skewed samples it is too narrow."""
    n = len(differences)
    values, counts = np.unique(differences, return_counts=True)
    # With few distinct values, drawing their counts is the same and far quicker.
    by_counts = 20 * len(values) < n
    block = max(1, _BOOTSTRAP_BLOCK // (len(values) if by_counts else n))
    totals = [
        rng.multinomial(n, counts / n, size) @ values
        if by_counts
        else differences[rng.integers(0, n, (size, n))].sum(axis=1)
        for size in np.diff([*range(0, resamples, block), resamples])
    ]
    low, high = np.quantile(np.concatenate(totals), [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low / n), float(high / n)


def _tango_variance(differences: Sums, delta: Floats) -> Floats:
    """The variance of one difference, at the likeliest table whose mean is `delta`."""
    mean, disagree = differences.mean, differences.squares / differences.count
    half = (disagree + mean * delta) / 2
    discriminant = np.maximum(0, half**2 - delta * (mean - delta * (1 - disagree)))
    return np.asarray(half + np.sqrt(discriminant) - delta**2)


def _two_outcome_low(differences: Sums, tail: float) -> Floats:
    """A cap on the lower end, which binds on a table that is small or nearly all of two outcomes.

    There Tango's interval is Wilson's, and shares its dips in coverage, down to 86%. The cap is
    the exact binomial bound on the share of wins, and on the share that isn't lost.
    """
    n, wins, kept = differences.count, differences.wins, differences.count - differences.losses

    def lowest_share(count: Floats) -> Floats:
        # The inverse is slow, and many pairs share their counts. As one complex number, the two
        # shapes are far quicker to deduplicate than as a row.
        shapes, position = np.unique(count + 1j * (n - count + 1), return_inverse=True)
        shares: Floats = special.betaincinv(shapes.real, shapes.imag, tail)[position]
        return np.asarray(np.where(count > 0, shares, 0))

    # With `kept` tasks scoring as they did, each that is lost costs this much.
    step = 1 + wins / np.maximum(kept, 1e-300)
    by_losses = step * lowest_share(kept) - 1
    return np.asarray(np.minimum(lowest_share(wins), by_losses))


def _guard(sample: Sums, room: Floats, z: float) -> Floats:
    """How far below the mean the truth may lie, where the worst value is `room` below it.

    Student's interval assumes that the variance doesn't depend on the mean. With a few bad
    failures among steady scores it does, and that interval covers 85%. So allow for the tail that
    was seen, as Wilson's interval does, and for worst-case tasks too rare to have been seen.
    """
    seen = _score_reach(sample.count, sample.variance, -sample.tilt, z)
    unseen = _score_reach(sample.count, 0.0, room, z)
    return np.maximum(seen, unseen)


def _score_reach(n: Floats, variance: Floats | float, slope: Floats, z: float) -> Floats:
    """The h > 0 at which n·h² = z²·(variance + slope·h − h²)."""
    share = z**2 / (n + z**2)
    half = share * slope / 2
    discriminant = half**2 + share * np.maximum(0, variance)
    return np.asarray(half + np.sqrt(discriminant))
