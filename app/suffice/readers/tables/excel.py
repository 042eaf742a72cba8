"""Excel workbooks."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from suffice import limits
from suffice.attempts.text import cells_of, spell
from suffice.errors import LimitError
from suffice.readers.archives import damaged, open_zip, zip_blocks
from suffice.readers.files import File
from suffice.readers.problems import size
from suffice.readers.tables.roles import RoleOf
from suffice.readers.tables.sheet import Sheet, check_shape, find_header

MAX_WORKBOOK_BYTES = 512 * 2**20
_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,9})\d""")
_ROW = re.compile(rb"""\sr=["'][A-Za-z]*(\d{1,12})""")
_SHARED_STRING = re.compile(rb"""t=["']s["'][^<]*<[\w:]*v>(\d{1,9})""")

type _Cell = tuple[int, int]
"""A row and a column."""


def excel_sheets(file: File, role: RoleOf) -> Iterator[Sheet]:
    """Each visible sheet that has any cell."""
    data = file.read()
    _check_extent(file, data)
    with damaged(file.name):
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        with damaged(file.name):
            page = book.get_sheet_by_name(about.name, load_merged_cells=True)
            grid = page.to_python(skip_empty_area=False)
            _fill_merged(grid, page.merged_cell_ranges)
        if grid:
            top = find_header(grid, role).position
            header, body = [spell(name) for name in grid[top]], grid[top + 1 :]
            columns = [
                cells_of([None if (cell := row[i]) == "" else cell for row in body])
                for i in range(len(header))
            ]
            name, numbers = f"{file.name}, sheet {about.name!r}", pd.RangeIndex(len(body)) + top + 2
            yield Sheet(name, "Excel", header, columns, numbers, title=about.name)


def _fill_merged(grid: list[list[Any]], ranges: Iterable[tuple[_Cell, _Cell]]) -> None:
    """A cell that spans several rows, such as a group's name, holds for each of them."""
    filled_to: dict[int, int] = {}  # Ranges that overlap must not be filled over and over.
    for (top, column), (bottom, _) in sorted(ranges):
        if filled_to.get(column, -1) < top < len(grid) and column < len(grid[top]):
            filled_to[column] = bottom
            for row in grid[top + 1 : bottom + 1]:
                row[column] = grid[top][column]


def _check_extent(file: File, data: bytes) -> None:
    """The parser holds each sheet as a full grid, with a copy of a shared text in every cell.

    So one far-off cell, or one long text used often, could take all the memory.
    """
    with open_zip(io.BytesIO(data), file.name) as archive:
        entries = sorted(archive.infolist(), key=lambda one: "sharedStrings" not in one.filename)
        unpacked = sum(entry.file_size for entry in entries)
        file.allowance.spend(unpacked, file.name)
        _check_bytes(file, unpacked)
        lengths = np.zeros(1, int)
        for entry in entries:
            xml = b"".join(zip_blocks(archive, entry, file.name))
            if "sharedStrings" in entry.filename:
                ends = [match.end() for match in re.finditer(rb"</[\w:]*si>", xml)]
                lengths = np.diff([0, *ends, len(xml)])
            elif b"sheetData" in xml:
                rows = max(xml.count(b"</row>"), *map(int, {b"0", *_ROW.findall(xml)}))
                width = max(map(_column_number, set(_COLUMN.findall(xml))), default=0)
                width = width or max(row.count(b"<c") for row in xml.split(b"</row>"))
                check_shape(file.name, rows, width, limits.MAX_CELLS)
                used = np.array([*map(int, _SHARED_STRING.findall(xml))], int)
                _check_bytes(file, lengths.take(used, mode="clip").sum())


def _check_bytes(file: File, count: int) -> None:
    if count > MAX_WORKBOOK_BYTES:
        raise LimitError(
            f"{file.name} unpacks to more than the limit of {size(MAX_WORKBOOK_BYTES)} for a"
            " workbook. Save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
