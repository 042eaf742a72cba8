"""Two systems, paired task by task."""

from dataclasses import replace

import numpy as np
import pandas as pd

from suffice.analysis.board import build_board, system_positions
from suffice.analysis.comparing import cells
from suffice.analysis.comparing.pricing import Priced, apply_prices
from suffice.attempts import Attempts
from suffice.core.leaderboard import Flags, Leaderboard
from suffice.errors import InputError
from suffice.models.comparison import CompareConfig
from suffice.models.config import TableOptions


class Pair:
    """The two systems' attempts and scores, apart from every other system's."""

    def __init__(
        self, attempts: Attempts, config: CompareConfig, *, own_tasks: bool = False
    ) -> None:
        """With `own_tasks`, a task that neither has is no part of the benchmark."""
        names = [config.candidate, config.baseline]
        two = _only_systems(attempts, system_positions(attempts.systems, names))
        if own_tasks:
            two = replace(
                two, tasks=two.tasks.iloc[np.unique(two.task_index)].reset_index(drop=True)
            )
        if config.candidate == config.baseline:
            raise InputError(f"{config.candidate!r} is both the candidate and the baseline.")
        self.config, self.content_hash = config, attempts.content_hash
        self.sides = system_positions(two.systems, names)
        """The positions of the candidate and the baseline."""
        table = TableOptions(
            group_by=config.group_by,
            errors=config.errors,
            missing="fail" if config.missing == "fail" else "pairwise",
            min_completeness=0,
        )
        self.board, _ = build_board(two, table)
        self.shared: Flags = self.board.present.sum(axis=0) == 2
        if not self.shared.any():
            raise InputError(
                f"{config.candidate!r} and {config.baseline!r} have no scored task in common. Check"
                " that both ran the same benchmark, and spell its task ids alike."
            )
        self.priced: Priced = apply_prices(two, config.prices)
        self.attempts = self.priced.attempts
        self.candidate, self.baseline = self.board.scores[self.sides][:, self.shared]
        self.differences = self.candidate - self.baseline

    def shared_board(self) -> Leaderboard:
        """The candidate and the baseline, in that order, on the tasks that both have."""
        board, grid = self.board, np.ix_(np.array(self.sides), np.flatnonzero(self.shared))
        return replace(
            board,
            systems=[board.systems[side] for side in self.sides],
            tasks=cells.labels_where(board.tasks, self.shared),
            group_of=board.group_of[self.shared],
            scores=board.scores[grid],
            errored=board.errored[grid],
            measures={},
        )


def _only_systems(attempts: Attempts, positions: list[int]) -> Attempts:
    """Those systems on all the tasks, so that later work doesn't grow with the others."""
    spans = [cells.system_rows(attempts, position) for position in sorted(positions)]
    rows = pd.concat([attempts.rows.iloc[span] for span in spans], ignore_index=True)
    return replace(attempts, rows=rows.assign(system=rows["system"].cat.remove_unused_categories()))
