"""A new system's score on each task, and which of its zeros may never have been run.

A list of solved tasks gives a 0 to every other task, and some tables are padded with zeros. Either
makes a partial run read as a full one that went badly.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from suffice import words
from suffice.analysis.baselines import Baselines
from suffice.analysis.board import system_positions
from suffice.analysis.plans import Schedule
from suffice.attempts import MEASURES, Attempts
from suffice.core.leaderboard import Flags, Floats, Ints, Leaderboard
from suffice.errors import InputError
from suffice.models.plans import VerdictRequest

_COLUMNS = ["benchmark", "task", "score", "error", "status", *MEASURES]
_UNLISTED = ["unlisted", "no_generation"]
# The odds against padding at which a run's zeros are taken for failures.
_CONVINCING_ODDS = 1000


def rows_of(attempts: Attempts, system: str | None) -> tuple[str, pd.DataFrame]:
    """A system's name, and its attempts with a score or an error. An only system may be renamed."""
    if len(attempts.systems) == 1:
        system, position = system or attempts.systems[0], 0
    elif system is None:
        raise InputError(f"Name the new system, one of {words.listing(attempts.systems)}.")
    else:
        (position,) = system_positions(attempts.systems, [system])
    rows = attempts.rows.loc[attempts.system_index == position, _COLUMNS]
    return system, rows[rows["score"].notna() | rows["error"]]


def as_results(rows: pd.DataFrame) -> list[dict[Any, Any]]:
    """What a server needs of those rows."""
    rows = rows.assign(status=rows["status"].where(rows["status"].isin(_UNLISTED)))
    rows = rows.dropna(axis="columns", how="all")
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def requested_rows(attempts: Attempts, request: VerdictRequest) -> pd.DataFrame:
    """The results in a request, or else those of the dataset's system that it names."""
    if (results := request.results) is not None:
        columns = {name: [getattr(one, name) for one in results] for name in _COLUMNS}
        return pd.DataFrame(columns, dtype=object)
    if request.system is None:
        raise InputError(
            "Give the new system's results (--results), or its name in the dataset (--system)."
        )
    # `rows_of` would take any name for a dataset's only system.
    system_positions(attempts.systems, [request.system])
    return rows_of(attempts, request.system)[1]


@dataclass(frozen=True, eq=False)
class NewScores:
    """Each array has one entry for each of the dataset's tasks."""

    scores: Floats
    """The mean over trials, or NaN."""
    errored: Flags
    """Whether a trial had an error and no score."""
    doubtful: Flags
    """Whether the score is a 0 that may only stand for a task that nobody ran."""
    history: Leaderboard
    """The earlier systems, which show how easy each task is."""
    notes: tuple[str, ...] = ()
    """What was made of such zeros, in words."""

    @classmethod
    def of(cls, rows: pd.DataFrame, baselines: Baselines, errors: str, full_run: bool) -> Self:
        tasks = baselines.tasks
        ids = map(tasks.position, rows["task"].tolist(), rows["benchmark"].tolist())
        task_of = np.fromiter(ids, np.intp)

        def total(values: ArrayLike) -> Floats:
            return np.bincount(task_of, values, len(tasks.ids)).astype(float)

        scores = rows["score"].to_numpy(float)
        errored, unlisted = np.isnan(scores), rows["status"].isin(_UNLISTED) & (scores == 0)
        # A run in several files leaves out of each one the tasks that the others ran.
        listed = total(~unlisted) > 0
        counted = (~errored | (errors == "fail")) & ~(unlisted & listed[task_of])
        with np.errstate(invalid="ignore"):
            means = total(np.nan_to_num(scores)) / total(counted)

        signs_of_running = rows[["score", "error", *MEASURES]].to_numpy(float) > 0
        bare_zeros = (means == 0) & (total(signs_of_running.any(axis=1)) == 0)
        # Results that leave some tasks out have no need to pad others.
        could_pad = ~listed | total(np.ones(len(rows))).all()
        return cls(
            means, total(errored) > 0, bare_zeros & could_pad & (not full_run), baselines.history
        )

    def within(self, schedule: Schedule) -> Self:
        """Doubtful zeros are failures in the looks that were run, and absent beyond them."""
        order = schedule.order
        ran = _tasks_run((~np.isnan(self.scores) & ~self.doubtful)[order], schedule.sizes)
        if not ran:
            return self
        unrun = self.doubtful & (np.argsort(order) >= ran)
        notes = {
            "The plan's {} with a score of 0 and no other sign of a run count as failures.": (
                self.doubtful & ~unrun
            ),
            "Beyond the plan, {} with a score of 0 show no sign of a run, and are left out.": unrun,
        }
        return replace(
            self,
            scores=np.where(unrun, np.nan, self.scores),
            doubtful=np.zeros_like(unrun),
            notes=tuple(
                note.format(words.count(int(tasks.sum()), "task"))
                for note, tasks in notes.items()
                if tasks.any()
            ),
        )

    def could_hide_a_lead(self, baseline: Floats, threshold: float) -> Flags:
        """The doubtful zeros, less those that the pattern of passes shows were run.

        A better system that ran a random part of the tasks ran at most `share` of them. So a bet
        that it shows more than that share of the easiest tasks can't expect to gain.
        """
        own = self._easiest_first[~np.isnan(baseline[self._easiest_first])]
        total, goal = np.nansum(self.scores[own]), (baseline[own] + threshold).sum()
        if not (self.doubtful.any() and 0 < total < goal):
            return self.doubtful
        share, shown = total / goal, ~self.doubtful & ~np.isnan(self.scores)
        if np.log(0.4 + 0.6 * shown[own] / share).cumsum().max() < np.log(_CONVINCING_ODDS):
            return self.doubtful
        # That says nothing of a group that was left out whole.
        group_of = self.history.group_of
        return self.doubtful & ~np.isin(group_of, group_of[shown])

    @cached_property
    def _easiest_first(self) -> Ints:
        # Ties at random, or a run of the first tasks would have all of the first among equals.
        ties = np.random.default_rng(0).random(len(self.scores))
        return np.lexsort((ties, -np.nansum(self.history.scores, axis=0)))


def _tasks_run(shown: Flags, sizes: list[int]) -> int:
    """The size of the last look that was run, given which tasks of the order show that they were.

    Each look adds a random sample, so one that was run shows about the same share as the first. A
    few stray results don't. Results all over the benchmark are not the plan's, and give 0.
    """
    first_share = shown[: sizes[0]].mean()
    for size, following in pairwise([*sizes, len(shown)]):
        if size == len(shown) or shown[size:following].mean() <= first_share / 2:
            return size
    return 0
