"""JSON and JSON Lines as a sheet."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from suffice import limits
from suffice.attempts.table import check_size
from suffice.attempts.text import Cells, as_text, cells_of
from suffice.errors import InputError
from suffice.readers.files import File, parse_json
from suffice.readers.problems import NotResultsError
from suffice.readers.tables.roles import RoleOf
from suffice.readers.tables.sheet import Sheet, check_shape

KEY = "key"
"""The column that holds the keys of an object of objects."""
_BATCH_BYTES = 4 * 2**20
_MAX_NESTED_KEYS = 50

type Batch = tuple[Sequence[int], Sequence[Any]]
"""Records, and the number of each."""


def json_sheet(file: File, role: RoleOf) -> Sheet:
    if file.is_json_lines:
        return sheet_of_records(file.name, "JSON Lines", _line_batches(file), "line")
    records = _records(file.json, file.chosen, role)
    if not records or not isinstance(records[0], dict):
        reason = "it is neither a list of records nor a harness's result file."
        raise NotResultsError(file.name, reason)
    return sheet_of_records(file.name, "JSON", [(range(1, len(records) + 1), records)], "record")


def sheet_of_records(name: str, format: str, batches: Iterable[Batch], unit: str) -> Sheet:
    chunks: list[tuple[dict[str, Cells], int]] = []
    numbers, header = array("q"), dict[str, None]()
    for numbered, records in batches:
        if set(map(type, records)) != {dict}:
            number = numbered[[isinstance(one, dict) for one in records].index(False)]
            raise InputError(f"{name}, {unit} {number} is not an object with named fields.")
        keys = _keys(records)
        numbers.extend(numbered)
        check_size(len(numbers))
        check_shape(name, len(numbers), len(header | keys), limits.MAX_CELLS)
        chunks.append((dict(_columns(records, keys)), len(records)))
        header |= dict.fromkeys(chunks[-1][0])
    columns = [_joined([one.get(key, pa.nulls(n)) for one, n in chunks]) for key in header]
    # JSON has decimal points, as files with commas between their fields do.
    return Sheet(name, format, list(header), columns, pd.Index(np.array(numbers)), unit, ",")


def _records(document: Any, chosen: bool, role: RoleOf) -> list[Any] | None:
    """The rows of a document, in the shapes that people and pandas write."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    if isinstance(document.get("columns"), list) and _all(list, document.get("data")):
        header = [str(name) for name in document["columns"]]
        return [dict(zip(header, row, strict=False)) for row in document["data"]]
    if "task" in map(role, document):
        if _all(list, document.values()) and len(set(map(len, document.values()))) == 1:
            cells = zip(*document.values(), strict=True)
            return [dict(zip(document, row, strict=True)) for row in cells]
        if _all(dict, document.values()):
            rows = _keys(document.values())
            return [{name: cells.get(row) for name, cells in document.items()} for row in rows]
    lists = {key: rows for key, rows in document.items() if _all(dict, rows)}
    lists = {key: rows for key, rows in lists.items() if "task" in map(role, rows[0])}
    if len(lists) > 1:
        return [{"system": key} | row for key, rows in lists.items() for row in rows]
    if lists:
        about = {key: document[key] for key in document if role(key) in ("system", "date")}
        return [about | row for row in next(iter(lists.values()))]
    if chosen and _all(dict, document.values()):
        return [{KEY: key} | row for key, row in document.items()]
    # It may be one attempt. A folder's config also has a task and an agent, but they are objects.
    roles = {role(key): value for key, value in document.items()}
    is_attempt = "system" in roles and ("score" in roles or type(roles.get("task")) is not dict)
    return [document] if "task" in roles and (chosen or is_attempt) else None


def _all(kind: type, values: Any) -> bool:
    many = isinstance(values, list | type({}.values()))
    return many and set(map(type, values)) == {kind}


def _line_batches(file: File) -> Iterator[Batch]:
    """Many lines parse far faster as one array."""
    for numbers, texts in file.line_blocks(_BATCH_BYTES):
        try:
            records = parse_json(b"[" + b",".join(texts) + b"]", file.name)
        except InputError:
            records = []
        if len(records) != len(texts):  # Find the line to blame.
            places = (f"{file.name}, line {number}" for number in numbers)
            records = list(map(parse_json, texts, places, strict=True))
        yield numbers, records


def _keys(records: Iterable[dict[str, Any]]) -> dict[str, None]:
    return {key: None for keys in dict.fromkeys(map(tuple, records)) for key in keys}


def _columns(
    records: Sequence[dict[str, Any]], keys: Iterable[str], nested: bool = False
) -> Iterator[tuple[str, Cells]]:
    """A small object's fields are columns such as "usage.cost". Lists are left out."""
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values)) - {type(None)}
        if not kinds or not kinds <= {dict, list}:
            yield key, cells_of(values)
        elif kinds == {dict} and not nested:
            objects = [value or {} for value in values]
            if len(inner := _keys(objects)) <= _MAX_NESTED_KEYS:
                yield from (
                    (f"{key}.{name}", cells) for name, cells in _columns(objects, inner, True)
                )


def _joined(chunks: list[Cells]) -> Cells:
    kinds = {chunk.type for chunk in chunks} - {pa.null()}
    if len(kinds) != 1 and kinds != {pa.int64(), pa.float64()}:
        return pa.chunked_array(list(map(as_text, chunks)))
    kind = kinds.pop() if len(kinds) == 1 else pa.float64()
    return pa.chunked_array([chunk.cast(kind, safe=False) for chunk in chunks])
