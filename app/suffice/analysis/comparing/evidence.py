"""What a gate knows about each system, and how far the results it lacks could move that."""

from dataclasses import dataclass

import numpy as np

from suffice.analysis.board import attempt_scores, task_means
from suffice.analysis.comparing import cells
from suffice.analysis.comparing.expected_trials import expected_trials
from suffice.attempts import Attempts
from suffice.core.leaderboard import Floats, Ints
from suffice.errors import InputError
from suffice.models.gate import Gaps, GateConfig, Outcome


@dataclass(frozen=True)
class Observed:
    """One system's values of one column, on every task that the gate expects."""

    values: Floats
    """One for each attempt that has it."""
    totals: Floats
    """This and the rest have one entry for each task."""
    known: Ints
    expected: Ints

    @property
    def unknown(self) -> Ints:
        return self.expected - self.known

    @property
    def least(self) -> Floats:
        """Each task's mean if every unknown value is 0."""
        return np.asarray(self.totals / self.expected)

    @property
    def most(self) -> Floats:
        """And if every one is 1."""
        return np.asarray((self.totals + self.unknown) / self.expected)


class Evidence:
    """Every trial of every task is expected of both systems, whichever of them has it."""

    def __init__(self, attempts: Attempts, sides: list[int], config: GateConfig) -> None:
        self.attempts, self.sides = attempts, sides
        listed = len(attempts.tasks)
        self.tasks = config.expected_tasks or listed
        if self.tasks < listed:
            raise InputError(
                f"expected_tasks: it is {self.tasks:,}, but the two systems have {listed:,} tasks."
                " Correct it, or give the list of tasks to keep."
            )
        self.counts = self._pad(cells.trial_counts(attempts, np.ones(len(attempts.rows), bool)))
        """The attempts of the candidate and of the baseline on each task, scored or not."""
        trials = expected_trials(attempts, sides, self.counts, config)
        self._expected = np.maximum(self.counts, np.array(trials)[:, None])
        self.attempt_scores = attempt_scores(attempts, config.errors)
        self.scores = self.observe(self.attempt_scores)
        self.candidate_gaps, self.baseline_gaps = map(_gaps, self.scores, trials, strict=True)

    def observe(self, values: Floats) -> list[Observed]:
        """The candidate's and the baseline's part of a column."""
        present = ~np.isnan(values)
        known = self._pad(cells.trial_counts(self.attempts, present))
        totals = self._pad(np.nan_to_num(task_means(self.attempts, values))) * known
        spans = [cells.system_rows(self.attempts, side) for side in self.sides]
        return [
            Observed(values[span][present[span]], totals[i], known[i], self._expected[i])
            for i, span in enumerate(spans)
        ]

    def _pad(self, matrix: Floats | Ints) -> np.ndarray:
        return np.pad(matrix[self.sides], [(0, 0), (0, self.tasks - matrix.shape[1])])


def outcome_of(*, passes: bool, fails: bool) -> Outcome:
    return "fail" if fails else "pass" if passes else "inconclusive"


def _gaps(scores: Observed, trials: int) -> Gaps:
    return Gaps(
        trials_expected=trials,
        missing_tasks=int((scores.known == 0).sum()),
        missing_trials=int(scores.unknown[scores.known > 0].sum()),
    )
