"""Any file or DataFrame that may hold a table, to its sheets."""

import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq

from suffice.attempts.table import check_size
from suffice.attempts.text import cells_of_series
from suffice.readers.archives import damaged
from suffice.readers.files import File, check_length
from suffice.readers.problems import NotResultsError
from suffice.readers.tables.delimited import csv_sheet
from suffice.readers.tables.records import json_sheet
from suffice.readers.tables.roles import RoleOf, role_of
from suffice.readers.tables.sheet import Sheet, check_shape
lazy from suffice.readers.tables.excel import excel_sheets

_NOT_CELLS = ("binary", "extension", "list", "map", "interval")


def read_sheets(file: File, role: RoleOf = role_of) -> list[Sheet]:
    """One sheet, or a workbook's several. `role` knows the header by its names."""
    if file.kind == "text":
        return [csv_sheet(file, role)]
    if file.kind == "json":
        return [json_sheet(file, role)]
    if file.kind == "parquet":
        return [_parquet_sheet(file)]
    if file.kind == "xlsx" and (sheets := list(excel_sheets(file, role))):
        return sheets
    if file.kind in ("empty", "xlsx"):
        raise NotResultsError(file.name, "it is empty. Save or export it again.")
    raise NotResultsError(file.name, "results are not kept in such a file.")


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    check_size(len(frame))
    check_shape("The DataFrame", *frame.shape)
    named = list(frame.items())
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        levels = frame.index.to_frame(index=False).set_axis(frame.index.names, axis=1)
        named[:0] = [(name, level) for name, level in levels.items() if name not in frame.columns]
    header = [_flat(name) for name, _ in named]
    columns = [cells_of_series(column) for _, column in named]
    return Sheet("The DataFrame", "DataFrame", header, columns, pd.RangeIndex(len(frame)))


def _flat(name: object) -> str:
    """A pivot table's ("score", "A") is the column "A"."""
    parts = name if isinstance(name, tuple) else (name,)
    return next((str(part) for part in parts[::-1] if part is not None and part != ""), "")


def _parquet_sheet(file: File) -> Sheet:
    data = file.read()
    with damaged(file.name):
        about = pq.ParquetFile(pa.BufferReader(data)).metadata
        groups = [about.row_group(i) for i in range(about.num_row_groups)]
        leaves = [about.schema.column(i) for i in range(about.num_columns)]
        # Lists hold transcripts and the like, and text is far smaller as a dictionary.
        kept = {i: leaf.path for i, leaf in enumerate(leaves) if not leaf.max_repetition_level}
        check_size(rows := sum(group.num_rows for group in groups))
        check_shape(file.name, rows, len(kept))
        sizes = (group.column(i).total_uncompressed_size for group in groups for i in kept)
        check_length(file.name, sum(sizes))
        paths = list(kept.values())
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=paths).read(paths)
        metadata = table.schema.metadata or {}
        while any(pa.types.is_struct(kind) for kind in table.schema.types):
            table = table.flatten()
        table.validate(full=True)
    kinds = enumerate(map(str, table.schema.types))
    table = table.select([i for i, kind in kinds if not any(word in kind for word in _NOT_CELLS)])
    numbers = pd.RangeIndex(1, len(table) + 1)
    return Sheet(
        file.name, "Parquet", table.column_names, table.columns, numbers, metadata=metadata
    )
