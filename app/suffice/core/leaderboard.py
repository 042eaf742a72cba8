"""A leaderboard as arrays."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]
type Flags = NDArray[np.bool_]

TIE = 1e-9
"""A mean this close to a threshold ties with it, so that rounding never flips a decision."""

_FINEST_STEP = 20


@dataclass(frozen=True, eq=False)
class Leaderboard:
    systems: list[str]
    tasks: list[str]
    groups: list[str]
    group_of: Ints
    """Each task's position in `groups`."""
    scores: Floats
    """Systems by tasks, with trials averaged. NaN where a result is missing."""
    errored: Floats
    """The part of each score's trials that ended in an error and were counted as 0."""
    measures: dict[str, Floats] = field(default_factory=dict)
    """`cost` and `latency_ms` where the data has them, shaped like `scores`."""

    @cached_property
    def group_sizes(self) -> Ints:
        return np.bincount(self.group_of, minlength=len(self.groups))

    @cached_property
    def present(self) -> Flags:
        return ~np.isnan(self.scores)

    @cached_property
    def means(self) -> Floats:
        """Each system's mean on its own tasks."""
        return np.asarray(np.nansum(self.scores, axis=1) / np.maximum(1, self.present.sum(axis=1)))

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Each system's mean on all tasks, if its missing and errored ones are 0, and if 1."""
        lowest, highest = (
            np.nan_to_num(self.scores),
            np.nan_to_num(self.scores + self.errored, nan=1),
        )
        return lowest.mean(axis=1), highest.mean(axis=1)

    @cached_property
    def pass_fail(self) -> bool:
        return is_pass_fail(self.scores)

    @cached_property
    def denominators(self) -> Ints:
        """For each system, the least n for which its scores are multiples of 1/n, or else 0.

        It is 1 for pass/fail scores, and usually the number of trials for averaged ones.
        """
        found = np.zeros(len(self.systems), int)
        for n in range(1, _FINEST_STEP + 1):
            scaled = self.scores[found == 0] * n
            found[found == 0] = n * ~(np.abs(scaled - np.rint(scaled)) > 1e-12).any(axis=1)
        return found

    @cached_property
    def shared_tasks(self) -> Ints:
        """How many tasks each pair has in common."""
        present = self.present.astype(float)
        return np.asarray(present @ present.T, int)

    @cached_property
    def differences(self) -> Floats:
        """Each ordered pair's mean difference on its shared tasks. NaN where there are none."""
        totals = np.nan_to_num(self.scores) @ self.present.T.astype(float)
        with np.errstate(invalid="ignore"):
            return np.asarray((totals - totals.T) / self.shared_tasks)


def is_pass_fail(scores: Floats) -> bool:
    return not ((scores > 0) & (scores < 1)).any()


def is_better(difference: Floats | float, threshold: Floats | float) -> Flags:
    """The full decision: a mean difference strictly above the threshold, both as shares."""
    return np.asarray(np.greater(difference, threshold + TIE))
