"""A table as it stands in a file: named columns of cells, with nothing yet interpreted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from suffice.attempts.text import Cells, Coded, clean, distinct, spell
from suffice.errors import InputError, LimitError
from suffice.readers.problems import quoted
from suffice.readers.tables.roles import RoleOf, fold

MAX_COLUMNS = 50_000
MAX_TABLE_CELLS = 200_000_000
HEADER_ROWS = 50
"""How far down the header may be."""


@dataclass
class Sheet:
    name: str
    format: str
    header: list[str]
    columns: list[Cells]
    numbers: pd.Index[int]
    """What the file calls each row."""
    unit: str = "row"
    separator: str = ""
    """What stands between its cells, which hints at its decimal mark."""
    title: str = ""
    """Its name in a workbook."""
    metadata: dict[bytes, bytes] = field(default_factory=dict)
    locate: Callable[[int], str] | None = None
    """Names a row's place, if the rows came from several files."""

    def __post_init__(self) -> None:
        self.header = [clean(spell(name)) for name in self.header]
        self._texts: dict[int, Coded] = {}

    def place(self, row: int) -> str:
        return self.locate(row) if self.locate else f"{self.name}, {self.unit} {self.numbers[row]}"

    def bad_cell(self, row: int, column: int, complaint: str) -> InputError:
        value = self.columns[column][int(row)].as_py()
        name = quoted(self.header[column])
        return InputError(f"{self.place(row)}: {quoted(spell(value))} in column {name} {complaint}")

    def take(self, rows: NDArray[np.intp]) -> Sheet:
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, numbers=self.numbers[rows])

    def texts(self, column: int) -> Coded:
        if column not in self._texts:
            self._texts[column] = distinct(self.columns[column])
        return self._texts[column]

    def names(self, columns: Iterable[int]) -> list[str]:
        return [self.header[i] for i in columns]

    def position(self, name: str) -> int | None:
        """The column of that name, or else of that name in another letter case or punctuation."""
        if name in self.header:
            return self.header.index(name)
        folded = [fold(one) for one in self.header]
        return folded.index(fold(name)) if fold(name) and fold(name) in folded else None

    def text(self) -> pd.DataFrame:
        """The rows that aren't blank, as trimmed text, indexed by row number."""
        labelled = (labels.take(codes) for codes, labels in map(distinct, self.columns))
        frame = pd.DataFrame(dict(enumerate(pd.array(cells, dtype="str") for cells in labelled)))
        frame = frame.set_axis(self.header, axis=1).set_axis(self.numbers)
        return frame[(frame != "").any(axis=1)]


def check_shape(name: str, rows: int, columns: int, max_cells: int = MAX_TABLE_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise LimitError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns. Save it with one row an attempt."
        )
    if rows * columns > max_cells:
        raise LimitError(
            f"{name} is past the limit of {max_cells:,} cells. Remove the columns and blank rows"
            " that aren't needed."
        )


class HeaderRow(NamedTuple):
    likeness: tuple[int, int]
    """How many of our columns it names, and how many cells it fills."""
    position: int


def find_header(rows: Iterable[Sequence[Any]], role: RoleOf) -> HeaderRow:
    """The row that is most like a header.

    Titles and notes may stand above it. It has the most names that we know, one of them a system's
    or task's; failing that, it is the first row about as full as any.
    """
    best, filled = HeaderRow((0, 0), 0), []
    for number, row in zip(range(HEADER_ROWS), rows, strict=False):
        names = [name for cell in row if cell is not None and (name := str(cell).strip())]
        roles = {role(name) for name in names[:100]} - {None}
        filled.append(len(names))
        if roles & {"system", "task"} and (len(roles), len(names)) > best.likeness:
            best = HeaderRow((len(roles), len(names)), number)
        if {"task", "score"} <= roles:
            break
    (known, width), fullest = best.likeness, max(filled, default=0)
    if known > 1 or (known and 2 * width > fullest):
        return best
    enough = min(fullest, max(2, fullest - 1))
    return HeaderRow(
        (0, fullest), next((i for i, count in enumerate(filled) if count >= enough), 0)
    )
