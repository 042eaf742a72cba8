"""Several rows for one system and task: trials to number, or one attempt written twice."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from suffice.attempts.tasks import Locate
from suffice.attempts.text import codes_of, labelled
from suffice.errors import InputError

type Positions = NDArray[np.signedinteger[Any]]


def order_trials(
    rows: pd.DataFrame, cell: Positions, locate: Locate
) -> tuple[pd.DataFrame, list[str]]:
    """Sort rows by cell (system and task) and trial, leaving each pair of those unique.

    Rows that tie are ordered by their content, so the order that they came in doesn't matter.
    """
    trials = rows["trial"].cat.categories.tolist()
    key = cell * np.intp(len(trials)) + codes_of(rows["trial"]) if len(trials) > 1 else cell
    if (key[1:] > key[:-1]).all():
        return rows, []
    if (order := _dense_order(key)) is not None:
        return _taken(rows, order), []
    order = np.argsort(key)
    repeats = np.flatnonzero(np.diff(key[order]) == 0) + 1
    if not len(repeats):
        return _taken(rows, order), []

    tied = np.zeros(len(rows), bool)
    tied[repeats] = tied[repeats - 1] = True
    order[tied] = _by_content(rows, key, order[tied])
    rows, cell = rows.take(order), cell[order]
    unnumbered = (rows["trial"] == "").to_numpy()
    copies = repeats[~unnumbered[repeats]]
    _check_agreement(rows, copies, locate)

    warnings = []
    if len(copies):
        warnings.append(
            f"{len(copies):,} of the rows repeat a system, task and trial with the same score,"
            " and count once."
        )
    if extra := len(repeats) - len(copies):
        warnings.append(
            f"{extra:,} of the rows repeat a system and task with no trial number. They are read as"
            " further trials, and averaged."
        )
        rows = _number(rows, np.flatnonzero(tied & unnumbered), cell, trials)
    kept = np.delete(np.arange(len(rows)), copies)
    return order_trials(rows.take(kept), cell[kept], locate)[0], warnings


def _dense_order(key: Positions) -> Positions | None:
    """Unique keys that nearly fill their range need no sorting: each row goes to its key's slot."""
    if key.max() > 4 * len(key):
        return None
    slots = np.full(key.max() + 1, -1, np.int32)
    slots[key] = np.arange(len(key), dtype=np.int32)
    order = slots if slots.min() >= 0 else slots[slots >= 0]
    return order if len(order) == len(key) else None


def _taken(rows: pd.DataFrame, order: Positions) -> pd.DataFrame:
    """As `rows.take`, but quicker: it leaves the index, and columns of one text, alone."""
    columns: dict[Any, Any] = {}
    order = order.astype(np.intp, copy=False)
    for name, column in rows.items():
        if not isinstance(kind := column.dtype, pd.CategoricalDtype):
            columns[name] = column.array[order]
        elif len(kind.categories) > 1:
            codes = codes_of(column).take(order)
            columns[name] = pd.Categorical.from_codes(codes, dtype=kind, validate=False)
        else:
            columns[name] = column.array
    return pd.DataFrame(columns, copy=False)


def _by_content(rows: pd.DataFrame, key: Positions, positions: Positions) -> Positions:
    content = pd.util.hash_pandas_object(rows.take(positions), index=False).to_numpy()
    scores = rows["score"].to_numpy()
    return positions[np.lexsort((content, scores[positions], key[positions]))]


def _check_agreement(rows: pd.DataFrame, copies: Positions, locate: Locate) -> None:
    scores = np.nan_to_num(rows["score"].to_numpy(), nan=-1)
    clashes = copies[scores[copies] != scores[copies - 1]]
    if not len(clashes):
        return
    both = rows.iloc[clashes[0] - 1 : clashes[0] + 1].sort_index()
    first, second = (
        f"{'none' if np.isnan(score) else format(score, 'g')} ({locate(label)})"
        for label, score in zip(both.index, both["score"], strict=True)
    )
    system, task, trial = both[["system", "task", "trial"]].iloc[0]
    raise InputError(
        f"System {system!r} has two scores for task {task!r}, trial {trial!r}: {first} and"
        f" {second}. Remove one, or give it another trial number."
    )


def _number(rows: pd.DataFrame, blank: Positions, cell: Positions, used: list[str]) -> pd.DataFrame:
    """Number the blank trials within each cell, from above any number in use."""
    first = 1 + max((int(name) for name in used if name.isdecimal() and len(name) < 99), default=0)
    rank = np.arange(len(blank)) - np.searchsorted(cell[blank], cell[blank])
    codes = codes_of(rows["trial"]).astype(np.intp)
    codes[blank] = len(used) + rank
    labels = [*used, *(str(first + i) for i in range(rank.max() + 1))]
    return rows.assign(trial=labelled(codes, pa.array(labels)))
