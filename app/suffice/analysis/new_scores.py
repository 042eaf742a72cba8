"""A new system's score on each task, and which of its zeros may never have been run.

A list of solved tasks gives a 0 to every other task, and some tables are padded with zeros. Either
makes a partial run read as a full one that went badly.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffice import words
from suffice.analysis.baselines import Baselines
from suffice.analysis.board import system_positions
from suffice.analysis.plans import Schedule
from suffice.attempts import MEASURES, Attempts
from suffice.core.leaderboard import Flags, Floats
from suffice.errors import InputError
from suffice.models.plans import VerdictRequest

_COLUMNS = ["benchmark", "task", "score", "error", "status", *MEASURES]
_UNLISTED = ["unlisted", "no_generation"]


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
    bare: Flags
    """Whether the score is a 0 with no other sign of a run, in results that could be padded."""
    doubtful: Flags
    """Whether it is a 0 that the results don't even state."""
    notes: tuple[str, ...] = ()
    """What was made of such zeros, in words."""

    @classmethod
    def of(cls, rows: pd.DataFrame, baselines: Baselines, errors: str, full_run: bool) -> Self:
        tasks = baselines.tasks
        ids = map(tasks.position, rows["task"].tolist(), rows["benchmark"].tolist(), strict=True)
        task_of = np.fromiter(ids, np.intp)

        def total(values: NDArray[Any] | pd.Series) -> Floats:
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
        bare = bare_zeros & could_pad & (not full_run)
        return cls(means, total(errored) > 0, bare, doubtful=bare & ~listed)

    def within(self, schedule: Schedule) -> Self:
        """Bare zeros are failures in the looks that were run, and absent beyond them."""
        order = schedule.order
        ran = _tasks_run((~np.isnan(self.scores) & ~self.bare)[order], schedule.sizes)
        if not ran:
            return self
        unrun = self.bare & (np.argsort(order) >= ran)
        notes = {
            "The plan's {} with a score of 0 and no other sign of a run count as failures.": (
                self.bare & ~unrun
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
