"""The trials that a gate expects of each task: as declared, or else as the results show."""

import numpy as np

from suffice.analysis.comparing.cells import system_rows
from suffice.attempts import Attempts
from suffice.core.leaderboard import Flags, Ints
from suffice.models.gate import GateConfig

_NEARLY_ALL = 0.9


def expected_trials(
    attempts: Attempts, sides: list[int], counts: Ints, config: GateConfig
) -> list[int]:
    """For the candidate and the baseline, whose attempts on each task are the rows of `counts`.

    Each system has a number of its own, but a trace of a further run suggests that the rest
    of it was left out.
    """
    usual = [_usual_trials(of_task) for of_task in counts]
    inferred = []
    for system, of_task, own, others in zip(sides, counts, usual, reversed(usual), strict=True):
        # Extra attempts on a few tasks are retries, unless the other system has as many on all.
        begun = min(int(of_task.max()), others)
        inferred.append(max(own, begun, _runs_named(attempts, system, of_task <= own)))
    ours, theirs = inferred
    return [config.trials or ours, config.baseline_trials or config.trials or theirs]


def _usual_trials(of_task: Ints) -> int:
    """The number that nearly every task has, or else the most that any has."""
    tasks_with = np.bincount(of_task)
    commonest = 1 + int(tasks_with[1:].argmax())
    return commonest if tasks_with[commonest] >= _NEARLY_ALL * len(of_task) else int(of_task.max())


def _runs_named(attempts: Attempts, system: int, tasks: Flags) -> int:
    """Keeping the best of three leaves each task one attempt, but under three trial numbers."""
    span = system_rows(attempts, system)
    trials = attempts.rows["trial"].iloc[span][tasks[attempts.task_index[span]]]
    names = set(trials.unique()) - {""}
    # Some harnesses give each attempt an id of its own, which says nothing about runs.
    if 2 * len(names) > len(trials):
        return 0
    # Trials 1 and 3 show that there was a trial 2. Numbers far apart are seeds.
    numbers = [int(name) for name in names if name.isdecimal() and len(name) < 10]
    span_of_numbers = max(numbers) - min(numbers) + 1 if numbers else 0
    return max(len(names), span_of_numbers if span_of_numbers < 2 * len(numbers) else 0)
