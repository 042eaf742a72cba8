"""Tables with a column for each system, or for each task."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from suffice.attempts import MEASURES
from suffice.attempts.table import check_size
from suffice.attempts.text import Coded
from suffice.core.leaderboard import Floats
from suffice.errors import InputError
from suffice.models.reading import ReadOptions
from suffice.readers.part import Columns, concat_columns
from suffice.readers.problems import some
from suffice.readers.tables.layout import Layout, missing_column
from suffice.readers.tables.long import tag_columns, typed_columns, with_errors
from suffice.readers.tables.numbers import UNREADABLE, Numbers
from suffice.readers.tables.repeats import count_repeats
from suffice.readers.tables.roles import TOTAL, is_unnamed
from suffice.readers.tables.sheet import Sheet

# Columns that describe each row's task or system, even if their values look like scores.
_FACTS = {
    "task": r"index|row|#|no\.?|difficulty|level|weight|year|length"
    r"|(is|has|n|num|needs|requires|uses)[_ ].+|.+[_ .](cost|tokens|latency|latency_ms)",
    "system": r"(is[_ ])?((open|closed)[_ -]?(weights?|source)?|oss|proprietary|verified)\??"
    r"|index|row|#|rank|year|temperature|(n_|num_)?param(eter)?s(_b| \(b\))?",
}
# What task ids may have in common, and how many must have it before another name stands out.
_ID_STYLES = {
    r".*\d.*": 2,
    r"(?i)(?!(is|has|uses|supports)[_ ]|(reasoning|thinking|multimodal|vision|tools)$).*": 1,
    r".*[-/:].*": 8,
    r"[^_ ]+": 8,
}
_YES_OR_NO = ("true", "false", "yes", "no")


class Wide(NamedTuple):
    columns: Columns
    numbers: pd.Index[int]
    warnings: list[str]
    odd_tasks: list[str]


def wide_table(sheet: Sheet, layout: Layout, options: ReadOptions) -> Wide:
    """One row an attempt. The layout has a system or a task, and no score."""
    down, across = ("task", "system") if "task" in layout else ("system", "task")
    # An amount beside many scores is their total, and a system's row spans many groups.
    spanning = [*MEASURES, "group"] if down == "system" else MEASURES
    sheet, others, totals = _without_totals(sheet, layout, down)
    totals += [sheet.header[layout[role][0]] for role in spanning if role in layout]
    numbers = Numbers(sheet, others, options.scale)
    beside = typed_columns({role: layout[role] for role in layout if role not in spanning}, numbers)
    if count_repeats(beside):
        raise missing_column(sheet, "score" if down == "task" else "task")

    values = _values(numbers)
    blank, scored, facts, odd = _sorted_columns(sheet, values, down)
    beside |= tag_columns(sheet, sorted(set(others) - {*blank, *scored}))
    scores = np.stack([numbers.scores(i, values[i]) for i in scored])
    filled = ~np.isnan(scores)
    check_size(int(np.count_nonzero(filled)))
    column, row = np.nonzero(filled)
    columns = {name: one.take(row) for name, one in beside.items()}
    columns |= {across: Coded.of(column, sheet.names(scored)), "score": scores[filled]}

    # A task with no score at all is still one of the benchmark's, but such a system is nobody.
    empty, absent = np.flatnonzero(~filled.any(axis=0)), sheet.names(blank)
    untried = {name: one.take(empty) for name, one in beside.items()}
    if down == "system":
        empty, systems = np.zeros(len(blank), int), untried["system"]
        untried = {"task": Coded.of(np.arange(len(blank)), absent)}
        absent = systems.labels.take(systems.codes).to_pylist()
    if len(empty):
        columns, row = concat_columns([columns, untried]), np.concatenate([row, empty])

    noticed = {
        "left out, as totals": totals,
        "left out, having no score": absent,
        f"kept as tags, and not as {across}s": sheet.names(facts),
    }
    warnings = [f"{sheet.name}: {what}: {some(which)}." for what, which in noticed.items() if which]
    if not filled.all() and (scores[filled] == 1).all():
        warnings.append(
            f"{sheet.name} marks only passes, and its blank cells count as missing. If they are"
            " failures, fill them with 0."
        )
    return Wide(with_errors(columns, options), sheet.numbers[row], warnings, sheet.names(odd))


def _sorted_columns(sheet: Sheet, values: dict[int, Floats], down: str) -> list[list[int]]:
    """Those that are blank, those with scores, those with other numbers, and doubtful scores."""
    blank = [i for i in sorted(values) if np.isnan(values[i]).all()]
    numeric = [i for i in sorted(values) if (values[i] < UNREADABLE).any()]
    scored = [i for i in numeric if not re.fullmatch(_FACTS[down], sheet.header[i], re.IGNORECASE)]
    odd = []
    if scored and down == "system":  # A task among others may have any name.
        scored = [i for i in numeric if scored[0] <= i <= scored[-1]]
        odd = _odd_ends(sheet, scored)
        scored = [i for i in scored if i not in odd or not (values[i] > 1).any()]
    if not scored:
        raise missing_column(sheet, "score")
    for i in range(scored[0], len(sheet.header)):
        if not sheet.header[i] and not sheet.texts(i).among("").all():
            raise InputError(f"{sheet.name}: column {i + 1} has values and no name. Name it.")
    return [blank, scored, sorted({*numeric} - {*scored}), [i for i in odd if i in scored]]


def _without_totals(sheet: Sheet, layout: Layout, down: str) -> tuple[Sheet, list[int], list[str]]:
    """The sheet without rows of totals, its columns that may hold scores, and what was left out."""
    used = {i for found in layout.values() for i in found}
    others = [i for i, name in enumerate(sheet.header) if i not in used and not is_unnamed(name)]
    outer = sorted({i for i in others[:2] + others[-2:] if TOTAL.fullmatch(sheet.header[i])})
    codes, labels = sheet.texts(layout[down][0])
    last = {i: labels[codes[i]].as_py() for i in range(len(codes))[-2:]}
    if rows := [i for i, name in last.items() if TOTAL.fullmatch(name)]:
        sheet = sheet.take(np.delete(np.arange(len(codes)), rows))
    if not len(sheet.numbers):
        raise missing_column(sheet, "score")
    totals = sheet.names(outer) + [last[i] for i in rows]
    return sheet, [i for i in others if i not in outer], totals


def _values(numbers: Numbers) -> dict[int, Floats]:
    """Each column as scores. There may be thousands, so those of one type are read as one."""
    columns, values = numbers.sheet.columns, dict[int, Floats]()
    for kind in {columns[i].type for i in numbers.numeric}:
        alike = [i for i in numbers.numeric if columns[i].type == kind]
        chunks = [one for i in alike for one in getattr(columns[i], "chunks", [columns[i]])]
        read = numbers.read(pa.chunked_array(chunks).combine_chunks(), "score")
        values |= dict(zip(alike, read.reshape(len(alike), -1), strict=True))
    return values


def _odd_ends(sheet: Sheet, columns: list[int]) -> list[int]:
    """The few columns at either end that lack what all between them share, and are no ids."""
    traits = [
        ([bool(re.fullmatch(style, sheet.header[i])) for i in columns], enough)
        for style, enough in _ID_STYLES.items()
    ]
    traits.append(([str(sheet.columns[i][0]).lower() not in _YES_OR_NO for i in columns], 2))
    odd = set[int]()
    for has_it, enough in traits:
        alike = np.flatnonzero(has_it)
        if len(alike) >= max(enough, len(columns) / 2) and alike[-1] - alike[0] < len(alike):
            odd |= {*columns[: alike[0]], *columns[alike[-1] + 1 :]}
    return [i for i in sorted(odd) if not re.search(r"\d|/", sheet.header[i])]
