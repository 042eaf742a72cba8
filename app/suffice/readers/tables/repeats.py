"""Rows with one system and task are trials, unless another column shows that they aren't."""

import pandas as pd

from suffice.errors import InputError
from suffice.models.reading import ReadOptions
from suffice.readers.part import Columns
from suffice.readers.problems import option, quoted, some
from suffice.readers.tables.layout import Layout, ambiguous, missing_column
from suffice.readers.tables.roles import LAST_RESORT, fold, rank_of, role_of
from suffice.readers.tables.sheet import Sheet

_KEYS = ("system", "benchmark", "task", "trial")
_SETTINGS = (
    "temperature variant config scaffold harness reasoning_effort checkpoint shots prompt_version"
    " model_version agent_version"
)
_TELLS = {
    "metric": "metric",
    "sample": None,  # As often a trial's number as a task's id.
    **dict.fromkeys(["dataset", "split", "subset"], "benchmark"),
    **dict.fromkeys(map(fold, _SETTINGS.split()), "system"),
}


def check_repeats(columns: Columns, sheet: Sheet, layout: Layout, options: ReadOptions) -> None:
    roles = {name: _what_it_tells(name) for name in sheet.header if name in columns}
    telling = {name: role for name, role in roles.items() if role and role not in options.columns}
    unnamed = "system" not in columns and "system" not in options.columns
    if not (telling or unnamed) or not (repeats := count_repeats(columns)):
        return
    if unnamed:
        remedy = f" If they are one system's trials, set {option('columns', {'system': ''})}."
        raise missing_column(sheet, "system", ", and tasks repeat", remedy)
    for name, role in telling.items():
        codes, labels = columns[name]
        # A column such as `id` may be each row's own, and so say nothing about its task.
        is_row_id = role == "task" and rank_of(name) == LAST_RESORT and len(labels) == len(codes)
        if is_row_id or count_repeats(columns, name) == repeats:
            continue
        if role in layout and role_of(name):
            raise ambiguous(sheet, role, [*layout[role], sheet.header.index(name)])
        joined = "+".join([*sheet.names(layout.get(role, [])), name])
        remedy = f"To keep them apart, set {option('columns', {role: joined})}."
        remedy = "Choose one with the `metric` option." if role == "metric" else remedy
        values = some(sorted(labels.to_pylist()), 12)
        raise InputError(f"{sheet.name}: tasks repeat with {values} under {quoted(name)}. {remedy}")


def count_repeats(columns: Columns, *more: str) -> int:
    keys = {key: columns[key] for key in (*_KEYS, *more) if key in columns}
    if any(len(labels) == len(codes) for codes, labels in keys.values()):
        return 0
    return int(pd.DataFrame({key: one.codes for key, one in keys.items()}).duplicated().sum())


def _what_it_tells(name: str) -> str | None:
    role = role_of(name)
    return _TELLS.get(
        fold(name), role if role in ("system", "task") and name not in _KEYS else None
    )
