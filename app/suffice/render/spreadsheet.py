"""CSV in which users' text is never a formula."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def formula_safe(text: str) -> str:
    """Text that a spreadsheet shows and doesn't run. The CSV reader takes the quote off again."""
    return f"'{text}" if _FORMULA.match(text) else text


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(
        [formula_safe(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return file.getvalue()
