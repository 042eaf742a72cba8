"""Attempts as one plain table, and as a Parquet file of it that keeps everything."""

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import pyarrow.parquet as pq

from suffice.attempts.table import Attempts
from suffice.attempts.text import concat_rows
from suffice.models.base import Model
from suffice.models.reading import Origin

NOTES_KEY = b"suffice"
POOLED = "pool_benchmarks"
"""A column that says that the table's benchmarks belong together."""


class Notes(Model):
    """What a file's metadata adds to its rows."""

    warnings: list[str]
    origin: Origin


def plain_table(attempts: Attempts) -> pd.DataFrame:
    """Every attempt with its group, then a row with no system for each task that nobody tried."""
    table = attempts.rows.assign(group=attempts.tasks["group"].array.take(attempts.task_index))
    untried = np.bincount(attempts.task_index, minlength=len(attempts.tasks)) == 0
    if untried.any():
        table = concat_rows([table, attempts.tasks[untried].assign(error=False)])
    first = ["system", "task", "group", "score"]
    table = table[first + [name for name in attempts.rows.columns if name not in first]]
    return table.assign(**{POOLED: True}) if attempts.tasks["benchmark"].nunique() > 1 else table


def pack(attempts: Attempts) -> bytes:
    notes = Notes(warnings=list(attempts.warnings), origin=attempts.origin)
    table = pa.Table.from_pandas(plain_table(attempts), preserve_index=False)
    table = table.replace_schema_metadata({NOTES_KEY: notes.model_dump_json().encode()})
    file = pa.BufferOutputStream()
    pq.write_table(table, file, compression="zstd", write_statistics=False)
    return file.getvalue().to_pybytes()


def unpack(packed: bytes) -> Attempts:
    """The reverse of `pack`, for bytes that we wrote. Other people's files go to the readers."""
    table = pq.ParquetFile(pa.BufferReader(packed)).read()
    assert table.schema.metadata
    notes = Notes.model_validate_json(table.schema.metadata[NOTES_KEY])
    rows = table.to_pandas(
        types_mapper=lambda kind: pd.BooleanDtype() if kind == pa.bool_() else None
    )
    return Attempts.of(
        rows.drop(columns=POOLED, errors="ignore"), None, notes.warnings, notes.origin
    )
