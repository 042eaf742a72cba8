"""Paths, or records in memory, as files of JSON records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from pydantic import BaseModel, ValidationError
lazy from pandas import DataFrame

from suffice.errors import InputError
from suffice.models.base import describe_errors
from suffice.readers.files import BOM, File, parse_json
from suffice.readers.walk import FileSource, Upload, walk

type Records = FileSource | Iterable[FileSource] | Iterable[Mapping[str, Any]] | DataFrame
"""A path, several paths, or the records themselves."""
Document = str | PathLike[str] | Mapping[str, Any]


def sources_of(records: Records, name: str) -> list[FileSource]:
    """Records in memory become a file, so that there is one way to read them."""
    if isinstance(records, str | PathLike | Upload):
        return [records]
    rows: Any = records
    if hasattr(rows, "columns"):  # A DataFrame, in which a blank turns whole numbers to floats.
        rows = rows.convert_dtypes().to_dict("records")
    items: list[Any] = [rows] if isinstance(rows, Mapping) else list(rows)
    if items and all(isinstance(item, str | PathLike | Upload) for item in items):
        return items
    try:
        return [Upload(name, msgspec.json.Encoder(enc_hook=_plain).encode_lines(items))]
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The {name} must be paths, or dicts of JSON data: {error}.") from None


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    raise TypeError(f"one holds a {type(value).__name__}")


def json_files(sources: Sequence[FileSource]) -> Iterator[File]:
    """Other files in a folder or archive are passed over."""
    for file in walk(sources):
        if file.kind in ("json", "eval"):
            yield file
        elif file.chosen and file.kind != "empty":
            raise InputError(f"{file.name} is not JSON. Save it as JSON Lines, in UTF-8.")


def placed_records(file: File) -> Iterator[tuple[str, Any]]:
    """Each record, after what a message calls its place."""
    unit = "item" if isinstance(file.json, list) else "line"
    return ((f"{file.name}, {unit} {number}", record) for number, record in file.records())


def without_nulls(record: Any) -> Any:
    """Tables saved as JSON have a null for each field that a row doesn't use."""
    if not isinstance(record, dict):
        return record
    return {key: value for key, value in record.items() if value is not None or key == "input"}


def validate[Parsed: BaseModel](model: type[Parsed], record: Any, place: str) -> Parsed:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        raise InputError(f"{place}: {describe_errors(error.errors()[:5])}.") from None


def read_document[Parsed: BaseModel](model: type[Parsed], document: Parsed | Document) -> Parsed:
    """One JSON object, from a file or a dict."""
    content: Any = document
    place = model.__name__
    if isinstance(document, str | PathLike):
        place = str(document)
        try:
            content = parse_json(Path(document).read_bytes().removeprefix(BOM), place)
        except OSError as error:
            raise InputError(f"{place} can't be read: {error.strerror}.") from None
    if isinstance(content, list):
        raise InputError(f'{place} must be a JSON object, such as {{"rules": [...]}}, not a list.')
    return validate(model, content, place)
