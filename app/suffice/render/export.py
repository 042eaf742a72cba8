"""Attempts as CSV or Parquet, which read back to the same content hash."""

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from suffice.attempts import Attempts
from suffice.attempts.parquet import pack, plain_table
from suffice.attempts.text import relabel
from suffice.render.spreadsheet import formula_safe


def to_csv(attempts: Attempts) -> bytes:
    table = plain_table(attempts)
    for name, column in table.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            table[name] = relabel(column, [formula_safe(text) for text in column.cat.categories])
    cells = pa.Table.from_pandas(table.rename(columns=formula_safe), preserve_index=False)
    file = pa.BufferOutputStream()
    pyarrow.csv.write_csv(cells, file)
    return file.getvalue().to_pybytes()


def to_parquet(attempts: Attempts) -> bytes:
    """It also keeps the warnings, and what the attempts were read from."""
    return pack(attempts)
