"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from suffice.attempts.table import check_size
from suffice.attempts.text import Cells, pc
from suffice.errors import InputError
from suffice.readers.files import BOM, File, check_length, count_bytes
from suffice.readers.problems import NotResultsError, quoted
from suffice.readers.tables.roles import RoleOf
from suffice.readers.tables.sheet import HEADER_ROWS, Sheet, check_shape, find_header

_BLOCK_BYTES = 8 * 2**20
_TOP_BYTES = 2**22
_MAX_RAGGED_BLANKS = 100_000
_SHIELDED_FORMULA = r"^'('*[=+\-@])"
_REPETITIVE = ("system", "task", "group", "trial", "benchmark", "status", "date")
_CODED = pa.dictionary(pa.int32(), pa.string())
_NOT_A_TABLE = "it is not a table with system, task and score columns, or a harness's result file."

type Buffer = Any
"""Bytes, or an Arrow buffer of them."""


class _Header(NamedTuple):
    names: list[str]
    separator: str
    row: int
    end: int
    """Where the rows start, in bytes."""
    is_known: bool
    is_spaced: bool
    """Whether a space follows each separator."""


def csv_sheet(file: File, role: RoleOf) -> Sheet:
    data = _bytes_of(file)
    # In a folder's other files, bars are a README's table.
    is_table = file.chosen or file.path.suffix.lower() in (".csv", ".psv")
    header = _header(data[:_TOP_BYTES].to_pybytes(), ",;\t|" if is_table else ",;\t", role)
    if header.is_spaced:  # The space would make a quote part of the value.
        spaced, tight = f'{header.separator} "'.encode(), f'{header.separator}"'.encode()
        data = pa.py_buffer(data.to_pybytes().replace(spaced, tight))
    is_repetitive = (role(name) in _REPETITIVE for name in header.names)
    kinds = {str(i): _CODED if flag else pa.string() for i, flag in enumerate(is_repetitive)}
    try:
        columns, numbers = _body(data, header, kinds, file.name)
    except InputError:
        if header.is_known or (file.chosen and file.path.suffix.lower() == ".csv"):
            raise
        raise NotResultsError(file.name, _NOT_A_TABLE) from None
    names = [re.sub(_SHIELDED_FORMULA, r"\1", name) for name in header.names]
    kind = "TSV" if header.separator == "\t" else "CSV"
    return Sheet(file.name, kind, names, columns, numbers, separator=header.separator)


def decoded(data: Buffer, name: str) -> str:
    try:
        return str(data, "utf-8")
    except UnicodeDecodeError as error:
        line = 1 + bytes(data[: error.start]).count(b"\n")
        raise InputError(
            f"{name}, line {line}: the text is not UTF-8. Save the file as UTF-8 (in Excel,"
            " 'CSV UTF-8')."
        ) from None


def _bytes_of(file: File) -> Buffer:
    if file.head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{file.name} is in UTF-16. Save it as UTF-8 (in Excel, 'CSV UTF-8').")
    if file.head.startswith(b"\xd0\xcf\x11\xe0"):
        reason = "it is an old or password-locked Office file. Save it as .xlsx or CSV."
        raise NotResultsError(file.name, reason)
    if b"\0" in file.head[:16]:
        raise NotResultsError(file.name, _NOT_A_TABLE)
    check_length(file.name, file.size)
    # Arrow's memory comes in large pages, and fills several times as fast as that of bytes.
    data: Buffer = pa.allocate_buffer(file.size)
    with file.open() as stream:
        return data[: stream.readinto(data)]  # type: ignore[attr-defined]


def _header(top: bytes, separators: str, role: RoleOf) -> _Header:
    """The separator is the one that makes the likeliest header."""
    text = io.TextIOWrapper(io.BytesIO(top), "utf-8", "surrogateescape", newline="")
    lines = list(islice(text, HEADER_ROWS))
    marks = [mark for mark in separators if mark == "," or mark in "".join(lines)]
    found = {mark: find_header((row for row, _ in _rows(lines, mark)), role) for mark in marks}
    # Bars also stand inside ids, so only a header that we know makes them the separator.
    likely = [mark for mark in marks if mark != "|" or found[mark].likeness[0]]
    separator = max(likely, key=lambda mark: found[mark].likeness)
    (known, _), position = found[separator]
    names, used = next(islice(_rows(lines, separator), position, None), ([], 0))
    above = "".join(lines[:used])
    spaced = f"{separator} " in "".join(lines[used - 1 : used]) and '"' not in above
    end = len(above.encode(errors="surrogateescape"))
    return _Header(names or [""], separator, position + 1, end, bool(known), spaced)


def _rows(lines: list[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """The first rows, each with the number of lines up to its end."""
    bare = (line.removeprefix(BOM.decode()) for line in lines)
    reader = csv.reader(bare, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):  # A huge cell: it is no header.
        for row in reader:
            yield row, reader.line_num


def _body(
    data: Buffer, header: _Header, kinds: dict[str, Any], name: str
) -> tuple[list[Cells], pd.Index[int]]:
    """The cells under the header, as text, and the number of each row."""
    *line_ends, quotes, shields = count_bytes(data, b"\n\r\"'")
    check_size(0 if quotes else max(line_ends) - header.row)
    check_shape(name, max(line_ends) - header.row, len(kinds))
    if np.frombuffer(data, np.uint8).max() > 127:
        decoded(data, name)
    ragged: list[Any] = []

    def on_ragged(row: Any) -> Literal["skip", "error"]:
        """A row with too few or too many fields is passed over only if it is blank."""
        ragged.append(row)
        is_blank = not row.text.strip(f"{header.separator} \t\x1a")
        return "skip" if is_blank and len(ragged) <= _MAX_RAGGED_BLANKS else "error"

    parse = partial(_parse, data[header.end :], header.separator, kinds, quotes > 0)
    try:
        table = parse(None) if header.end < len(data) else pa.schema(kinds).empty_table()
    except pa.ArrowInvalid:
        try:
            table = parse(on_ragged)
        except pa.ArrowInvalid:
            raise _bad_row(name, header, ragged[-1] if ragged else None) from None
    check_size(len(table))
    numbers = pd.RangeIndex(header.row + 1, header.row + 1 + len(table) + len(ragged))
    numbers = numbers.delete([row.number - 1 for row in ragged]) if ragged else numbers
    # Arrow takes all that follows a quote that never closes as the last cell.
    last = table.columns[-1][-1].as_py() if quotes and len(table) else ""
    opened = b'"' + last.replace('"', '""').encode()
    if last.strip('"\r\n') and bytes(data[-len(opened) :]) == opened:
        raise InputError(
            f"{name}, row {numbers[-1]}: a quote is opened and never closed. Close it, or if the"
            " file is cut off, save it again."
        )
    return [_unshielded(cells) if shields else cells for cells in table.columns], numbers


def _parse(
    body: Buffer,
    separator: str,
    kinds: dict[str, Any],
    has_quotes: bool,
    on_ragged: Callable[[Any], Literal["skip", "error"]] | None,
) -> pa.Table:
    # Only a single thread knows a ragged row's number.
    threads, block = not on_ragged and len(body) > _BLOCK_BYTES, min(len(body) + 1, _BLOCK_BYTES)
    how = pyarrow.csv.ReadOptions(use_threads=threads, block_size=block, column_names=list(kinds))
    dialect = pyarrow.csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=has_quotes,
        ignore_empty_lines=False,
        invalid_row_handler=on_ragged,
    )
    types = pyarrow.csv.ConvertOptions(column_types=kinds, check_utf8=False)
    source: Any = pa.BufferReader(body)
    return pyarrow.csv.read_csv(source, how, dialect, types)


def _bad_row(name: str, header: _Header, row: Any) -> InputError:
    if row is None:
        limit = _BLOCK_BYTES // 2**20
        return InputError(
            f"{name} has a row of over {limit} MiB. Look for a quote that never closes."
        )
    remedy = "Put quotes around a value that holds the separator, such as a decimal comma."
    if row.actual_columns < row.expected_columns:
        remedy = "Fill in or remove the row. If it is the last, the file may be cut off."
    return InputError(
        f"{name}, row {header.row + row.number}: the header has {row.expected_columns} fields, and"
        f" {quoted(row.text)} has {row.actual_columns}. {remedy}"
    )


def _unshielded(cells: Cells) -> Cells:
    """Without the quote that keeps a spreadsheet from running a cell as a formula."""
    text = cells.cast(pa.string())
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return cells
    return pc.replace_substring_regex(text, _SHIELDED_FORMULA, r"\1")
