"""The systems that a new one is compared with, and how it stands against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from suffice import words
from suffice.analysis.board import build_board, system_positions
from suffice.analysis.task_names import TaskNames
from suffice.attempts import Attempts
from suffice.core.leaderboard import Floats, Leaderboard
from suffice.errors import InputError
from suffice.models.config import TableOptions
from suffice.models.decisions import BaselineOptions, BaselineVerdict
from suffice.models.report import Verdict

VERDICTS: dict[int, Verdict] = {1: "better", -1: "not_better", 0: "unresolved"}
_PHRASES = {
    "better": "better than",
    "not_better": "not better than",
    "unresolved": "unresolved against",
}


@dataclass(frozen=True, eq=False)
class Baselines:
    names: list[str]
    scores: Floats
    """Baselines by tasks, with NaN for a gap."""
    expected: dict[str, Floats]
    """Each task's likely `cost` and `latency_ms`, where the dataset has them."""
    tasks: TaskNames
    history: Leaderboard
    """Every earlier system, the baselines among them."""

    @classmethod
    def of(cls, attempts: Attempts, options: BaselineOptions, system: str | None = None) -> Self:
        """The dataset as `system` meets it. Its own earlier results, if any, play no part."""
        if system in (options.baselines or ()):
            raise InputError(f"{system!r} can't be its own baseline. Give the new one a new name.")
        table = TableOptions(
            systems=[name for name in attempts.systems if name != system],
            group_by=options.group_by,
            errors=options.errors,
            min_completeness=0,
        )
        board, unscored = build_board(attempts, table)
        if not board.systems:
            raise InputError("The dataset has no scored system to serve as a baseline.")
        # By total, so that a system with a few lucky results is not taken for the best.
        best = board.systems[int(np.nansum(board.scores, axis=1).argmax())]
        names = list(dict.fromkeys(options.baselines or [best]))
        for name in names:
            if name in unscored:
                raise InputError(f"The baseline {name!r} has no scores. Choose another.")
        rows = system_positions(board.systems, names)
        tasks = TaskNames(
            board.tasks,
            attempts.tasks["task"].tolist(),
            attempts.tasks["benchmark"].tolist(),
            np.array(board.groups, object)[board.group_of].tolist(),
        )
        expected = {
            name: _typical(values if np.isnan(values[rows]).all() else values[rows])
            for name, values in board.measures.items()
            if not np.isnan(values).all()
        }
        return cls(names, board.scores[rows], expected, tasks, board)


def in_points(share: float) -> float:
    """Rounded, so that a tie reads as 0 and not as 1e-15."""
    return round(100 * float(share), 9) + 0.0


def describe_verdicts(system: str, threshold_pp: float, verdicts: Sequence[BaselineVerdict]) -> str:
    clauses = [
        f"{phrase} {words.listing(names, 3)}"
        for kind, phrase in _PHRASES.items()
        if (names := [one.baseline for one in verdicts if one.verdict == kind])
    ]
    return f"At {threshold_pp:g} pp, {system} is {'; '.join(clauses)}."


def _typical(values: Floats) -> Floats:
    """Each task's mean over the systems, or the overall mean where none of them has it."""
    known = (~np.isnan(values)).sum(axis=0)
    return np.where(known, np.nansum(values, axis=0) / np.maximum(1, known), np.nanmean(values))
