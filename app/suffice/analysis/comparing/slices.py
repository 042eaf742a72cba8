"""A comparison within each group and each value of a tag."""

import contextlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffice.analysis.board import task_groups
from suffice.analysis.comparing.family import Family
from suffice.analysis.comparing.pair import Pair
from suffice.attempts import Attempts
from suffice.core.inference.sums import Sums
from suffice.core.leaderboard import Leaderboard
from suffice.errors import InputError, LimitError
from suffice.models.comparison import CompareConfig, Slice
from suffice.models.reading import RUN_TAGS
from suffice.models.standings import Finding
from suffice.words import listing

type Names = NDArray[np.object_]

MAX_SLICES = 10_000
MAX_DEFAULT_VALUES = 200
"""A column with more values is an id or free text, unless the user asks for it."""


def compare_slices(pair: Pair) -> tuple[list[Slice], list[Finding]]:
    config = pair.config
    keys: list[tuple[str, str]] = []
    labels, too_fine = [], []
    for column, of_task in _columns(pair.attempts, pair.board, config).items():
        label, values = pd.factorize(of_task[pair.shared], sort=True)
        if config.slices is None and len(values) > MAX_DEFAULT_VALUES:
            too_fine.append(column)
        elif config.slices is not None or len(values) > 1:
            labels.append(label + len(keys))
            keys += [(column, value) for value in values]
    if len(keys) > MAX_SLICES:
        raise LimitError(
            f"slices: {len(keys):,} is past the limit of {MAX_SLICES:,}. Name fewer columns."
        )
    detail = (
        f"There are no slices by {listing(too_fine)}, with over {MAX_DEFAULT_VALUES} values. Name"
        " a column in slices to get them."
    )
    findings = [Finding(kind="method", detail=detail)] if too_fine else []
    if not keys:
        return [], findings

    ours, theirs, differences = (
        Sums.by_label(np.tile(values, len(labels)), np.concatenate(labels))
        for values in (pair.candidate, pair.baseline, pair.differences)
    )
    described = Family(differences, config).describe(np.arange(len(keys)))
    return [
        Slice(column=column, value=value, candidate_score=new, baseline_score=old, **fields)
        for (column, value), new, old, fields in zip(
            keys, ours.mean, theirs.mean, described, strict=True
        )
    ], findings


def _columns(attempts: Attempts, board: Leaderboard, config: CompareConfig) -> dict[str, Names]:
    """Each task's value in each column that is sliced by."""
    if config.slices is not None:
        try:
            return {column: task_groups(attempts, column) for column in config.slices}
        except InputError as error:
            raise InputError(str(error).replace("group_by:", "slices:", 1)) from None
    group = config.group_by if isinstance(config.group_by, str) else " / ".join(config.group_by)
    columns = {group: np.array(board.groups, object)[board.group_of]}
    for column in ["group", "benchmark", *attempts.tags]:
        frame = attempts.tasks if column in attempts.tasks else attempts.rows
        if column in columns or column in RUN_TAGS or len(frame[column].cat.categories) < 2:
            continue
        # A tag that differs between a task's attempts describes them, not the task.
        with contextlib.suppress(InputError):
            values = task_groups(attempts, column)
            # Repeating a column's slices under another name would only weaken the correction.
            if not any((values == seen).all() for seen in columns.values()):
                columns[column] = values
    return columns
