"""Attempts gathered by system and task, with their trials still told apart."""

import numpy as np

from suffice.attempts import Attempts
from suffice.core.leaderboard import Flags, Floats, Ints

HALF_SCALE = 0.5
"""Scores further apart than this differ as a pass and a fail do."""


def system_rows(attempts: Attempts, position: int) -> slice:
    return slice(*np.searchsorted(attempts.system_index, [position, position + 1]))


def trial_counts(attempts: Attempts, counted: Flags) -> Ints:
    """How many attempts are `counted`, as systems by tasks."""
    shape = len(attempts.systems), len(attempts.tasks)
    return np.bincount(_cells(attempts)[counted], minlength=shape[0] * shape[1]).reshape(shape)


def trial_extremes(attempts: Attempts, values: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest value over trials, as systems by tasks. NaN where there is none."""
    cells = _cells(attempts)
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    lowest, highest = np.full((2, len(attempts.systems), len(attempts.tasks)), np.nan)
    lowest.ravel()[cells[starts]] = np.fmin.reduceat(values, starts)
    highest.ravel()[cells[starts]] = np.fmax.reduceat(values, starts)
    return lowest, highest


def violations(attempts: Attempts) -> Floats:
    return attempts.rows["hard_violation"].to_numpy(float, na_value=np.nan)


def labels_where(labels: list[str], chosen: Flags) -> list[str]:
    return [labels[i] for i in np.flatnonzero(chosen)]


def optional(value: Floats | float) -> float | None:
    """JSON has no NaN or infinity."""
    return float(value) if np.isfinite(value) else None


def _cells(attempts: Attempts) -> Ints:
    return attempts.system_index * len(attempts.tasks) + attempts.task_index
