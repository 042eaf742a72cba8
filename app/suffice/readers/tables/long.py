"""A sheet's cells to typed columns under our names, one row an attempt."""

from typing import Any

import numpy as np
import pyarrow as pa

from suffice.attempts import MEASURES
from suffice.attempts.parquet import POOLED
from suffice.attempts.text import Coded, distinct, pc
from suffice.errors import LimitError
from suffice.models.reading import RUN_TAGS, ReadOptions
from suffice.readers.part import Columns
from suffice.readers.tables.dates import dates
from suffice.readers.tables.layout import Layout
from suffice.readers.tables.numbers import ERRORED, Numbers
from suffice.readers.tables.roles import ROLES, fold, in_seconds, is_unnamed
from suffice.readers.tables.sheet import Sheet

MAX_TAGS = 200
_RESERVED = {fold(role) for role in ROLES}
_RUN_TAGS = {fold(tag): tag for tag in RUN_TAGS}


def long_columns(sheet: Sheet, layout: Layout, options: ReadOptions) -> Columns:
    numeric = [layout[role][0] for role in ("score", *MEASURES) if role in layout]
    columns = typed_columns(layout, Numbers(sheet, numeric, options.scale))
    used = {i for found in layout.values() for i in found}
    tags = tag_columns(sheet, [i for i in range(len(sheet.header)) if i not in used])
    return with_errors(columns | tags, options)


def typed_columns(layout: Layout, numbers: Numbers) -> Columns:
    return {role: _typed(role, found, numbers) for role, found in layout.items()}


def _typed(role: str, found: list[int], numbers: Numbers) -> Any:
    sheet, column = numbers.sheet, found[0]
    if role == "score":
        return numbers.scores(column)
    if role == "date":
        return dates(sheet, column)
    if role in ("error", "hard_violation"):
        return numbers.truths(column, role)
    if role in MEASURES:
        seconds = role == "latency_ms" and in_seconds(sheet.header[column])
        return numbers.amounts(column, role) * (1000 if seconds else 1)
    texts = [sheet.texts(i) for i in found]
    if len(texts) > 1:
        cells = (labels.take(codes) for codes, labels in texts)
        joined = pc.binary_join_element_wise(*cells, pa.scalar(" / ", pa.large_string()))
        return distinct(pc.utf8_trim(joined, " /"))
    if role == "trial":  # A spreadsheet may write 1 as 1.0.
        return Coded(
            texts[0].codes, pc.replace_substring_regex(texts[0].labels, r"^(\d+)\.0$", r"\1")
        )
    return texts[0]


def tag_columns(sheet: Sheet, positions: list[int]) -> Columns:
    named = [i for i in positions if not is_unnamed(sheet.header[i]) and sheet.header[i] != POOLED]
    if len(named) > MAX_TAGS:
        raise LimitError(
            f"{sheet.name} has {len(named):,} other columns to keep as tags, past the limit of"
            f" {MAX_TAGS}. Remove those that aren't needed."
        )
    tags: Columns = {}
    for i in named:
        name = sheet.header[i]
        if (ours := _RUN_TAGS.get(fold(name), name)) not in sheet.header:
            name = ours
        while name in tags or fold(name) in _RESERVED:
            name += " (other)"
        tags[name] = sheet.texts(i)
    return tags


def with_errors(columns: Columns, options: ReadOptions) -> Columns:
    """With an `error` column, which takes in each score or status that says so."""
    errored = columns["score"] == ERRORED
    scores = np.where(errored, np.nan, columns["score"]) if errored.any() else columns["score"]
    if "error" in columns:
        errored |= columns["error"] == 1
    statuses = options.error_statuses or ([] if "error" in columns else ["error", "errored"])
    if statuses and (status := columns.get("status")):
        wanted = set(map(fold, statuses))
        errored |= status.among(
            *(one for one in status.labels.to_pylist() if one and fold(one) in wanted)
        )
    return columns | {"score": scores, "error": errored}
