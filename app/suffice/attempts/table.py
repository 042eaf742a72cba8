"""The table of attempts, in its one canonical form."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from suffice import limits
from suffice.attempts.tasks import TASK_KEY, Locate, task_positions, task_table
from suffice.attempts.text import Text, cells_of_series, codes_of, constant, text_column
from suffice.attempts.trials import order_trials
from suffice.errors import InputError, LimitError
from suffice.models.reading import Origin

MEASURES = ["cost", "latency_ms", "input_tokens", "output_tokens", "steps"]

_TEXT = ["system", *TASK_KEY, "trial", "status"]
_TYPED = {
    "score": "float64",
    **dict.fromkeys(MEASURES, "float64"),
    "error": "boolean",
    "hard_violation": "boolean",
    "date": "datetime64[s]",
}


@dataclass(frozen=True, eq=False, repr=False)
class Attempts:
    """Checked results. Build them with `Attempts.of`, and never change the frames in place.

    Text columns are categoricals with sorted categories, in which a blank is "".
    """

    rows: pd.DataFrame
    """One row an attempt, sorted by system, benchmark, task and trial. It always has those and
    `status` (text), `score` and the MEASURES (NaN if absent), `error` (bool), `hard_violation`
    (nullable bool) and `date` (NaT if absent). Any other column is a text tag."""
    tasks: pd.DataFrame
    """`benchmark`, `task` and `group` of every task, attempted or not, sorted."""
    warnings: tuple[str, ...] = ()
    """What the reader noticed. Not part of the content hash."""
    origin: Origin = field(default_factory=Origin)
    """The formats read and the files skipped. Not part of the content hash."""

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        tasks: pd.DataFrame | None = None,
        warnings: Iterable[str] = (),
        origin: Origin | None = None,
        locate: Locate = "row {}".format,
    ) -> Self:
        """Put valid, typed rows in canonical form. Only system, task and score are required.

        Without `tasks`, the tasks and their groups are those of the rows. A row with a blank
        system only lists its task. Repeats of a system and task with no trial become trials.
        """
        listed = rows if tasks is None else tasks
        keys = {name: _text(listed, name) for name in [*TASK_KEY, "group"]}
        task_frame = task_table(pd.DataFrame(keys, listed.index, copy=False), locate)

        frame = _frame(rows, keys if tasks is None else {})
        if "" in frame["system"].cat.categories:
            frame = _frame(frame[frame["system"] != ""], {})
        check_size(len(frame), len(frame["system"].cat.categories), len(task_frame))
        position = task_positions(frame, task_frame)
        if (position < 0).any():
            raise InputError(f"Task {frame['task'].iloc[position.argmin()]!r} is not listed.")

        cell = np.multiply(codes_of(frame["system"]), len(task_frame), dtype=np.int32)
        cell += position
        ordered, noticed = order_trials(frame, cell, locate)
        if len(ordered) < len(frame):
            ordered = _frame(ordered, {})
        return cls(_filled(ordered), task_frame, (*warnings, *noticed), origin or Origin())

    def __repr__(self) -> str:
        sizes = f"{len(self.systems):,} systems, {len(self.tasks):,} tasks, {len(self.rows):,} rows"
        return f"<Attempts: {sizes}>"

    @cached_property
    def systems(self) -> list[str]:
        return self.rows["system"].cat.categories.tolist()

    @cached_property
    def tags(self) -> list[str]:
        return _tags(self.rows)

    @cached_property
    def task_labels(self) -> list[str]:
        """A unique name for each task: its own id, behind its benchmark if ids repeat."""
        if self.tasks["task"].is_unique:
            return self.tasks["task"].tolist()
        return [f"{benchmark}/{task}" for benchmark, task in self.tasks[TASK_KEY].to_numpy()]

    @cached_property
    def system_index(self) -> NDArray[np.intp]:
        """Each row's position in `systems`."""
        return codes_of(self.rows["system"]).astype(np.intp)

    @cached_property
    def task_index(self) -> NDArray[np.intp]:
        """Each row's position in `tasks`."""
        return task_positions(self.rows, self.tasks)

    @cached_property
    def content_hash(self) -> str:
        """SHA-256 of the content, whatever the order or format that it arrived in."""
        digest = hashlib.sha256()
        for frame in (self.tasks, self.rows):
            digest.update(orjson.dumps([len(frame), *frame.columns]))
            for name in frame.columns:
                labels, values = _stable(frame[name])
                same = bool((values == values[:1]).all())
                digest.update(orjson.dumps([labels, same]))
                digest.update(np.ascontiguousarray(values[:1] if same else values).data)
        return digest.hexdigest()


def check_size(attempts: int, systems: int = 0, tasks: int = 0) -> None:
    if attempts > limits.MAX_ATTEMPTS:
        raise LimitError(
            f"The results are past the limit of {limits.MAX_ATTEMPTS:,} attempts."
            " Keep fewer systems or trials."
        )
    if systems > limits.MAX_SYSTEMS:
        raise LimitError(
            f"{systems:,} systems is past the limit of {limits.MAX_SYSTEMS:,}."
            " Check that the system column doesn't hold task or run ids."
        )
    if systems * tasks > limits.MAX_CELLS:
        raise LimitError(
            f"{systems:,} systems by {tasks:,} tasks is past the limit of {limits.MAX_CELLS:,}"
            " cells. Check that the task column holds ids that the systems share."
        )


def _tags(rows: pd.DataFrame) -> list[str]:
    return sorted(set(rows.columns) - {*_TEXT, *_TYPED, "group"})


def _frame(rows: pd.DataFrame, ready: dict[str, Text]) -> pd.DataFrame:
    """The text columns, and those of the others that the rows have."""
    columns: dict[str, Any] = {
        name: ready[name] if name in ready else _text(rows, name) for name in (*_TEXT, *_tags(rows))
    }
    for name in rows.columns.intersection(list(_TYPED)):
        columns[name] = rows[name].astype(pd.api.types.pandas_dtype(_TYPED[name])).array
    if "error" in columns:
        columns["error"] = columns["error"].to_numpy(bool, na_value=False)
    return pd.DataFrame(columns, rows.index, copy=False)


def _filled(rows: pd.DataFrame) -> pd.DataFrame:
    """Every column, in its place."""
    # A column that the rows lack is one value seen many times, and takes no memory.
    no, yes, nothing, never = (
        np.broadcast_to(value, len(rows))
        for value in (False, True, np.nan, np.datetime64("NaT", "s"))
    )
    blanks = {"error": no, "hard_violation": pd.arrays.BooleanArray(no, yes), "date": never}
    names = (*_TEXT, *_TYPED, *_tags(rows))
    columns = {
        name: rows[name].array if name in rows else blanks.get(name, nothing) for name in names
    }
    return pd.DataFrame(columns, copy=False)


def _text(frame: pd.DataFrame, name: str) -> Text:
    return text_column(cells_of_series(frame[name])) if name in frame else constant("", len(frame))


def _stable(column: pd.Series[Any]) -> tuple[list[str], NDArray[Any]]:
    """A column's labels, if it is text, and its values in a form that no platform changes."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = column.cat.categories.tolist()
        return labels, codes_of(column).astype("<u2" if len(labels) <= 2**16 else "<u4")
    if column.dtype.kind == "M":
        return [], column.to_numpy().astype("<i8")
    if column.dtype.kind == "b":
        return [], column.to_numpy("i1", na_value=-1) if column.hasnans else column.to_numpy("i1")
    # NaN and zero each have several spellings in bits.
    return [], np.fmax(column.to_numpy("<f8"), -np.inf) + 0.0
