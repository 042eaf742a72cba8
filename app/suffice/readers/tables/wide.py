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
_ID_STYLES = {r".*\d.*": 2, r".*[-/:].*": 8, r"[^_ ]+": 8, r"[^A-Z ]+": 8}


class Wide(NamedTuple):
    columns: Columns
    numbers: "pd.Index[int]"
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
    blank = [i for i in others if np.isnan(values[i]).all()]
    numeric = [i for i in others if (values[i] < UNREADABLE).any()]
    scored = [i for i in numeric if not re.fullmatch(_FACTS[down], sheet.header[i], re.IGNORECASE)]
    if not scored:
        raise missing_column(sheet, "score")
    if across == "task":  # A task among others may have any name.
        scored = [i for i in numeric if scored[0] <= i <= scored[-1]]
    _check_names(sheet, scored[0])
    beside |= tag_columns(sheet, sorted(set(others) - {*blank, *scored}))
    scores = np.concatenate([numbers.scores(i, values[i]) for i in scored])
    cells = np.flatnonzero(~np.isnan(scores))
    check_size(len(cells))
    column, row = np.divmod(cells, len(sheet.numbers))
    names, absent = ([sheet.header[i] for i in which] for which in (scored, blank))
    columns = {name: one.take(row) for name, one in beside.items()}
    columns |= {across: Coded.of(column, names), "score": scores[cells]}

    # A task with no score at all is still one of the benchmark's.
    empty = np.flatnonzero(np.bincount(row, minlength=len(sheet.numbers)) == 0)
    untried = {name: one.take(empty) for name, one in beside.items()}
    if down == "system":
        empty, tasks = np.zeros(len(absent), int), Coded.of(np.arange(len(absent)), absent)
        absent, untried = (
            untried[down].labels.take(untried[down].codes).to_pylist(),
            {"task": tasks},
        )
    if len(empty):
        columns, row = concat_columns([columns, untried]), np.concatenate([row, empty])
    noticed = {
        "left out, as totals": totals,
        "left out, having no score": absent,
        f"kept as tags, and not as {across}s": [
            sheet.header[i] for i in sorted({*numeric} - {*scored})
        ],
    }
    warnings = [f"{sheet.name}: {what}: {some(which)}." for what, which in noticed.items() if which]
    if len(cells) < len(scores) and (columns["score"][: len(cells)] == 1).all():
        warnings.append(
            f"{sheet.name} marks only passes, and its blank cells count as missing. If they are"
            " failures, fill them with 0."
        )
    odd = _odd_ends(names) if across == "task" else []
    return Wide(with_errors(columns, options), sheet.numbers[row], warnings, odd)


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
    totals = [sheet.header[i] for i in outer] + [last[i] for i in rows]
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


def _check_names(sheet: Sheet, first_scored: int) -> None:
    for i in range(first_scored, len(sheet.header)):
        if not sheet.header[i] and not sheet.texts(i).among("").all():
            raise InputError(f"{sheet.name}: column {i + 1} has values and no name. Name it.")


def _odd_ends(names: list[str]) -> list[str]:
    """The few names at either end that lack what all of those between them share."""
    for style, enough in _ID_STYLES.items():
        alike = [i for i, name in enumerate(names) if re.fullmatch(style, name)]
        is_most = len(alike) >= enough and len(names) > len(alike) >= len(names) / 2
        if is_most and alike[-1] - alike[0] + 1 == len(alike):
            return names[: alike[0]] + names[alike[-1] + 1 :]
    return []
