"""Files of people's labels: a table, or JSON Lines. Other columns, such as notes, are ignored."""

import re
from collections.abc import Iterator
from functools import lru_cache

from suffice.errors import InputError, LimitError
from suffice.grading.inputs.sources import Records, placed_records, sources_of, validate
from suffice.grading.trace import Record
from suffice.models.calibration import Label
from suffice.readers.files import File
from suffice.readers.tables.roles import fold, role_of
from suffice.readers.walk import walk
lazy from suffice.readers.tables.sheets import read_sheets

MAX_LABELS = 200_000

_LEVEL = "levels."
_COLUMNS = {
    **dict.fromkeys(["labeller", "labeler", "annotator", "rater", "reviewer"], "labeller"),
    **dict.fromkeys(["label", "verdict"], "label"),
    **dict.fromkeys(["violations", "violation"], "violations"),
}
_LABELS = {
    **dict.fromkeys(["passed", "true", "yes", "1", "1.0"], "pass"),
    **dict.fromkeys(["failed", "false", "no", "0", "0.0"], "fail"),
}
_NO_VIOLATION = ("none", "n/a", "-")


def read_labels(labels: Records) -> list[Label]:
    found: dict[tuple[str, ...], tuple[str, Label]] = {}
    for file in walk(sources_of(labels, "labels")):
        for place, record in _json_rows(file) if file.kind == "json" else _table_rows(file):
            label = validate(Label, record, place)
            first_place, first = found.setdefault(label.key, (place, label))
            if first is not label and first != label:
                raise InputError(
                    f"{first_place} and {place} label one trace differently. Remove one, or give "
                    "each its `labeller` or `trial`."
                )
            if len(found) > MAX_LABELS:
                raise LimitError(f"There are over {MAX_LABELS:,} labels; give fewer.")
    if not found:
        raise InputError("There are no labels. Each needs a `system`, a `task` and a `label`.")
    return [label for _, label in found.values()]


def _json_rows(file: File) -> Iterator[tuple[str, Record]]:
    for place, record in placed_records(file):
        if not isinstance(record, dict) or not isinstance(record.get("levels") or {}, dict):
            raise InputError(f"{place}: a label, and its `levels`, must be JSON objects.")
        record |= {_LEVEL + name: level for name, level in (record.get("levels") or {}).items()}
        yield place, _label(_fields(tuple(record), file.name), *record.values())


def _table_rows(file: File) -> Iterator[tuple[str, Record]]:
    for sheet in read_sheets(file, _field) if file.kind != "empty" else ():
        fields = _fields(tuple(sheet.header), sheet.name)
        for number, *cells in sheet.text().itertuples(name=None):
            label = _label(fields, *cells)
            if "label" in label or label["levels"] or label["violations"]:  # Or else, not yet done.
                yield f"{sheet.name}, {sheet.unit} {number}", label


def _label(fields: list[str], *cells: object) -> Record:
    label: Record = {"levels": {}, "violations": []}
    for field, cell in zip(fields, cells, strict=True):
        if not field or cell in (None, ""):
            continue
        word = str(cell).strip().lower()
        if field.startswith(_LEVEL):
            label["levels"][field.removeprefix(_LEVEL)] = cell
        elif field == "violations" and isinstance(cell, str):
            label[field] = [] if word in _NO_VIOLATION else re.findall(r"[^\s;,|]+", word)
        else:
            label[field] = _LABELS.get(word, word) if field == "label" else cell
    return label


@lru_cache(maxsize=256)
def _fields(columns: tuple[str, ...], file: str) -> list[str]:
    """Each column's field, or a blank. A field's own name comes before any other word for it."""
    fields = []
    for column in columns:
        field = _field(column) or ""
        if field != column and field in columns:
            field = ""
        if field and field in fields:
            raise InputError(f"{file}: several columns could be `{field}`. Keep one.")
        fields.append(field)
    return fields


def _field(column: str) -> str | None:
    if level := re.fullmatch(r"levels?[. _](\w+)", column.strip().lower()):
        return _LEVEL + level[1]
    role = role_of(column)
    return role if role in ("system", "task", "trial", "benchmark") else _COLUMNS.get(fold(column))
