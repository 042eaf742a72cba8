"""What a report needs to know about its systems, beyond their scores."""

import numpy as np
import pandas as pd

from suffice.analysis.board import build_board, system_dates, system_positions
from suffice.analysis.report.roster import SystemFacts
from suffice.attempts import Attempts
from suffice.core.leaderboard import Flags, Floats, Leaderboard, is_better
from suffice.models.config import TableOptions


def board_with_gaps(attempts: Attempts, board: Leaderboard, options: TableOptions) -> Leaderboard:
    """The same systems before any treatment hid their missing and errored tasks."""
    if options.missing == "pairwise" and options.errors == "fail":
        return board
    untreated = TableOptions(systems=board.systems, group_by=options.group_by, min_completeness=0)
    return build_board(attempts, untreated, keep_empty=True)[0]


def describe_systems(
    attempts: Attempts, board: Leaderboard, gappy: Leaderboard
) -> list[SystemFacts]:
    positions = system_positions(attempts.systems, board.systems)
    starts = np.searchsorted(attempts.system_index, np.arange(len(attempts.systems)))
    dates = system_dates(attempts).astype("datetime64[D]")
    tags = {name: _single_values(attempts.rows[name], starts) for name in attempts.tags}
    systems = []
    for i, position in enumerate(positions):
        missing = np.bincount(gappy.group_of[~gappy.present[i]])
        systems.append(
            SystemFacts(
                name=board.systems[i],
                score=board.means[i],
                date=dates[position].item(),
                tags={name: values[position] for name, values in tags.items() if values[position]},
                missing_by_group={gappy.groups[g]: missing[g] for g in np.flatnonzero(missing)},
                errored_tasks=np.count_nonzero(gappy.errored[i]),
            )
        )
    return systems


def gaps_could_change(gappy: Leaderboard, truth: Flags, thresholds: Floats) -> Flags:
    """Whether some scores for the missing and errored tasks would give another full decision."""
    lowest, highest = gappy.bounds
    at_worst = is_better(np.subtract.outer(lowest, highest), thresholds[:, None, None])
    at_best = is_better(np.subtract.outer(highest, lowest), thresholds[:, None, None])
    return np.where(truth, ~at_worst, at_best)


def _single_values(column: pd.Series, starts: np.ndarray) -> list[str]:
    """Each system's value in a text column, or "" where it has several."""
    codes = column.cat.codes.to_numpy()
    low, high = np.minimum.reduceat(codes, starts), np.maximum.reduceat(codes, starts)
    return list(np.where(low == high, column.cat.categories.to_numpy(object)[low], ""))
