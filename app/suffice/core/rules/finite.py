"""The recommended rule: a stratified test that knows the benchmark is finite."""

import numpy as np

from suffice.core.leaderboard import Flags, Floats, Ints
from suffice.core.rules.base import Rule, Sums, Weights, above

FEWEST_TASKS = 10
"""Below this, the normal curve says too little about a mean."""


class Finite(Rule):
    """Conclude when the estimate is further from the line than z·√(u·q) and a continuity term.

    The estimate weights each group by its size. u is its variance for each unit of a task's
    variance, and falls to 0 as the groups run out. q stands for a task's variance: the mean D²
    with one imagined disagreement added, and no less than a difference at the line implies.
    """

    powers = 2

    def weights(self, counts: Ints, sizes: Ints) -> Weights:
        total = self.total
        revealed = counts.sum(axis=-1)
        seen = np.maximum(1, counts)
        of_differences = sizes / (total * seen)
        unseen_variance = of_differences**2 * (sizes - counts) / np.maximum(1, sizes)

        # A task counts toward q by what its group still adds to the variance, so a finished
        # group's agreement can't vouch for an open one. Rounded to powers of two, few of these
        # weights change from one budget to the next, which lets a replay keep running sums.
        typical = np.maximum(1, total - revealed) / (total * revealed**2.0)
        relative: Floats = unseen_variance / typical[..., None]
        with np.errstate(divide="ignore"):
            exponent = np.log2(relative)
        of_squares = np.exp2(exponent.round())
        weight = np.maximum(1e-9, (of_squares * counts).sum(axis=-1))
        effective = weight**2 / np.maximum(1e-9, (of_squares**2 * counts).sum(axis=-1))

        reach = self.z**2 * (unseen_variance * counts).sum(axis=-1)
        margin = (1 - revealed / total) / (4 * revealed) + revealed / total**2
        too_few = (revealed < FEWEST_TASKS) | ((counts == 0) & (sizes > 0)).any(axis=-1)
        margin = np.where(revealed == total, 0, np.where(too_few, np.inf, margin))
        prior = 1 / (effective + 1)
        terms = np.stack([reach * (1 - prior) / weight, reach * prior, reach, margin], axis=-1)
        return Weights(of_differences, of_squares, terms)

    def clears(self, sums: Sums) -> Flags:
        assert sums.terms is not None
        estimate, squares = sums.powers
        per_square, imagined = sums.terms[:2, :, None].astype(squares.dtype)
        reach, margin = sums.terms[2:]
        lines = self.lines[:, None]
        if self.pass_fail:
            # Totals are whole numbers, so the line may sit midway between two of them.
            lines = (np.floor(lines * self.total) + 0.5) / self.total

        radius = squares * per_square
        radius += imagined
        # Running sums can leave a trace below zero where the last group has just finished.
        np.sqrt(np.abs(radius, out=radius), out=radius)
        cleared = above(np.subtract(estimate, radius, out=radius), lines + margin)
        distance = np.abs(lines)
        least_variance = distance * np.maximum(0, 1 - distance)
        cleared &= above(estimate, lines + margin + np.sqrt(reach * least_variance))
        return cleared


def finite_verdict(
    differences: Floats,
    revealed_groups: Ints,
    sizes: Ints,
    threshold: float,
    cutoff: float,
    pass_fail: bool,
) -> Ints:
    """+1 for better, −1 for not better and 0 for unresolved.

    The last axis of `differences` and `revealed_groups` runs over the revealed tasks, and any
    leading axes over samples. `sizes` counts each group's tasks in the whole benchmark.
    """
    shape = np.broadcast_shapes(differences.shape, revealed_groups.shape)
    if shape[-1] == 0:
        return np.zeros(shape[:-1], np.int8)
    values = np.broadcast_to(differences, shape).reshape(-1, shape[-1]).astype(float)
    groups = np.broadcast_to(revealed_groups, shape).reshape(values.shape)
    cells = groups + np.arange(len(groups))[:, None] * len(sizes)
    counts = np.bincount(cells.ravel(), minlength=len(groups) * len(sizes))

    total, thresholds = int(sizes.sum()), np.array([threshold])
    rule = Finite(total=total, thresholds=thresholds, cutoff=cutoff, pass_fail=pass_fail)
    weights = rule.weights(counts.reshape(len(groups), -1), sizes)
    estimate = (weights.of_differences.take(cells) * values).sum(axis=1, keepdims=True)
    squares = (weights.of_squares.take(cells) * values**2).sum(axis=1, keepdims=True)
    sums = Sums(shape[-1], (estimate, squares), weights.terms.T)
    cleared = rule.clears(sums.both_ways()).astype(np.int8)
    return (cleared[0, :, 0] - cleared[1, :, 1]).reshape(shape[:-1])
