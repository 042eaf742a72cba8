"""Cells to scores, amounts and truths, however a spreadsheet spelled them."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from suffice.attempts.text import Cells, distinct, is_text, pc
from suffice.core.leaderboard import TIE, Floats
from suffice.errors import InputError
from suffice.readers.problems import option
from suffice.readers.tables.sheet import Sheet

BLANKS = ["", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "-", "–", "—"]
# What a cell is read as if it says "error", has a mark that could be either, or is no number.
ERRORED, UNCLEAR, UNREADABLE = -np.inf, 1e308, np.inf

# Excel writes TRUE and FALSE in the user's language.
_TRUE = "true yes y t wahr vrai verdadero vero waar verdadeiro"
_FALSE = "false no n f falsch faux falso onwaar"
_PASS = "pass passed success succeeded resolved solved correct ✓ ✔ ✅"
_FAIL = "fail failed failure unresolved unsolved incorrect ✗ ✘ ❌"
_NOTHING = dict.fromkeys(BLANKS, np.nan)
_TRUTHS = _NOTHING | dict.fromkeys(_TRUE.split(), 1.0) | dict.fromkeys(_FALSE.split(), 0.0)
_VERDICTS = dict.fromkeys(_PASS.split(), 1.0) | dict.fromkeys(_FAIL.split(), 0.0)
_WORDS = {
    "score": _TRUTHS | _VERDICTS | {"error": ERRORED, "errored": ERRORED},
    "error": _TRUTHS | dict.fromkeys(["ok", "success", "no error", "no errors", "[]", "{}"], 0.0),
    "hard_violation": _TRUTHS,
}
_UNITS = {"cost": r"^(us)?\$|^usd|^€|\$$|usd$|€$", "latency_ms": "ms$", "score": "%$"}
_COUNTS = ("input_tokens", "output_tokens", "steps")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d*)?")
_EITHER_WAY = r"^[1-9]\d{0,2}[.,]\d{3}$"
_SHOWS_MARK = r"(^\D*0|\d{4})[%s]\d+\D*$|\d[%s](\d{1,2}|\d{4,})\D*$"


@dataclass
class Numbers:
    """Reads the numeric columns of one sheet, which share a decimal mark."""

    sheet: Sheet
    numeric: list[int]
    scale: tuple[float, float] | None = None

    def scores(self, column: int, values: Floats | None = None) -> Floats:
        """Scores in [0, 1], NaN where blank, and ERRORED. `values` are the cells, if `read`."""
        values = self.read(self.sheet.columns[column], "score") if values is None else values
        if np.fmin.reduce(values, initial=0) == 0 and np.fmax.reduce(values, initial=1) == 1:
            return values
        bad = (values > 1 + TIE) | ((values < -TIE) & (values != ERRORED))
        if not bad.any():
            return np.where(values == ERRORED, ERRORED, values.clip(0, 1))
        if values[bad.argmax()] == UNREADABLE:
            fault = "is not a score. Use a number, a percentage, true or false, pass or fail."
        elif self.scale:
            fault = "is outside the scale of {:g} to {:g}. Correct one of them.".format(*self.scale)
        else:
            remedy = f"declare the scale: for percentages, set {option('scale', [0, 100])}"
            fault = f"is outside 0 to 1. Correct it, or {remedy}."
        raise self._refusal(values, int(bad.argmax()), column, fault)

    def amounts(self, column: int, role: str) -> Floats:
        values = self.read(self.sheet.columns[column], role)
        if (bad := (values < 0) | (values > 1e18)).any():
            fault = f"is not a number of 0 or more. Correct it, or {keep_as_text(role)}"
            raise self._refusal(values, int(bad.argmax()), column, fault)
        return values

    def truths(self, column: int, role: str) -> Floats:
        values = self.read(self.sheet.columns[column], role)
        if role == "error":  # Many programs put the error's message there.
            values = np.where(values == UNREADABLE, 1, values)
        if (bad := (values != 0) & (values != 1) & ~np.isnan(values)).any():
            fault = f"is not true or false. Correct it, or {keep_as_text(role)}"
            raise self._refusal(values, int(bad.argmax()), column, fault)
        return values

    def read(self, cells: Cells, role: str) -> Floats:
        """Each cell's value, unchecked."""
        if (values := self._bare(cells)) is not None:
            return values if pa.types.is_boolean(cells.type) else self._scaled(values, role)
        codes, labels = distinct(cells)
        # There may be millions of different numbers, but few that need more thought than this.
        plain = _matches(labels, r"^\d+([.,]\d+)?$") & ~_matches(labels, _EITHER_WAY)
        pointed = pc.replace_substring(labels.filter(plain), ",", ".")
        values = np.empty(len(labels))
        values[plain] = self._scaled(pointed.cast(pa.float64()).to_numpy(), role)
        values[~plain] = [self._value(text, role) for text in labels.filter(~plain).to_pylist()]
        return values[codes]

    def _bare(self, cells: Cells) -> Floats | None:
        """The common case, in one pass: numbers, or text that is all bare numbers and blanks."""
        if is_text(cells):
            if self.sheet.separator != "," and _matches(cells, _EITHER_WAY).any():
                return None
            if pc.min(pc.binary_length(cells)).as_py() == 0:
                cells = pc.if_else(pc.equal(cells, ""), None, cells)
        elif pa.types.is_dictionary(cells.type) or pa.types.is_temporal(cells.type):
            return None
        with suppress(pa.ArrowException):
            cells[:100].cast(pa.float64(), safe=False)  # A cast is slow to fail.
            values = np.asarray(cells.cast(pa.float64(), safe=False))
            infinite = np.isinf(values)
            return np.where(infinite, UNREADABLE, values) if infinite.any() else values
        return None

    def _scaled(self, values: Any, role: str) -> Any:
        if role != "score" or self.scale is None:
            return values
        with np.errstate(over="ignore"):
            return (values - self.scale[0]) / (self.scale[1] - self.scale[0])

    def _value(self, cell: str, role: str) -> float:
        text = unicodedata.normalize("NFKC", cell).lower()
        if text in (words := _WORDS.get(role, _NOTHING)):
            return words[text]
        # Spaces and apostrophes also separate thousands.
        bare = re.sub(r"[ '’](?=\d{3})", "", re.sub(_UNITS.get(role, "^$"), "", text).strip())
        if grouped := _GROUPED.fullmatch(bare):
            # The first mark groups thousands if another follows, or the sheet or column shows it.
            mark = grouped[1]
            is_count = self._mark is None and role in _COUNTS
            if grouped[2] or grouped[3] or is_count or self._mark not in (mark, None):
                bare = bare.replace(mark, "")
            elif self._mark is None and (mark == "," or self.sheet.separator == ";"):
                return UNCLEAR
        if not _NUMBER.fullmatch(bare := bare.replace(",", ".")) or np.isinf(value := float(bare)):
            return UNREADABLE
        return value / 100 if text.endswith("%") else float(self._scaled(value, role))

    @cached_property
    def _mark(self) -> str | None:
        """The sheet's decimal mark, if any of its numbers shows it."""
        counts = {".": 0, ",": 0}
        for cells in filter(is_text, (self.sheet.columns[i] for i in self.numeric)):
            texts = pc.unique(cells[:100_000])
            for mark in counts:
                counts[mark] += int(_matches(texts, _SHOWS_MARK % (mark, mark)).sum())
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None

    def _refusal(self, values: Floats, row: int, column: int, fault: str) -> InputError:
        if values[row] == UNCLEAR:
            fault = (
                "can be read with a decimal mark or a thousands separator. Save the column without"
                " thousands separators, and with decimal points."
            )
        return self.sheet.bad_cell(row, column, fault)


def _matches(text: Cells, pattern: str) -> NDArray[np.bool_]:
    return np.array(pc.match_substring_regex(text, pattern).fill_null(False), bool)


def keep_as_text(role: str) -> str:
    return f"keep the column as text: set {option('columns', {role: ''})}."
