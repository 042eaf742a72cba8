"""Cells to dates, in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
from dateutil import parser
from numpy.typing import NDArray

from suffice.readers.tables.numbers import BLANKS, keep_as_text
from suffice.readers.tables.sheet import Sheet

MAX_SPELLED_OUT = 100_000
"""How many different dates of one column may be in another spelling than ISO's."""
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})[./-](?:\d{4}|\d{2})\b")
_HAS_YEAR = re.compile(r"\d{4}|\d[./ -]\w+[./ -]\d")
_REMEDY = f"Write dates as 2025-01-31, or {keep_as_text('date')}"


def dates(sheet: Sheet, column: int) -> NDArray[np.datetime64]:
    codes, labels = sheet.texts(column)
    texts = labels.to_numpy(zero_copy_only=False)
    iso = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).tz_localize(None)
    parsed = np.array(iso, "datetime64[s]")
    is_read = (parsed >= np.datetime64("1900")) & (parsed <= np.datetime64("2200"))
    others = {i: texts[i] for i in np.flatnonzero(~is_read) if texts[i].lower() not in BLANKS}

    # One date that can be read only one way settles the whole column.
    numeric = {i: match for i, text in others.items() if (match := _DAY_AND_MONTH.match(text))}
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in numeric.values())
    is_unclear = day_first == any(int(match[3]) > 12 for match in numeric.values())
    for count, (i, text) in enumerate(others.items()):
        if count == MAX_SPELLED_OUT:
            fault = f"is past the limit of {MAX_SPELLED_OUT:,} dates in such a spelling"
        elif is_unclear and i in numeric and int(numeric[i][1]) != int(numeric[i][3]):
            fault = "could have its day or its month first"
        elif (found := moment(text, day_first)) is None:
            fault = "is not a date"
        else:
            parsed[i] = round(found.timestamp())
            continue
        raise sheet.bad_cell(int((codes == i).argmax()), column, f"{fault}. {_REMEDY}")
    return parsed[codes]


def moment(text: str, day_first: bool) -> datetime | None:
    """A date or time in any usual spelling, a spreadsheet's count of days, or Unix time."""
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+(\.\d*)?(e\+?\d+)?", text):
            number = float(text)
            if 2e4 < number < 1e5:
                return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(days=number)
            seconds = number / 1000 if number > 1e12 else number
            return datetime.fromtimestamp(seconds, UTC) if 1e9 < seconds < 7e9 else None
        if _HAS_YEAR.search(text) and len(text) < 100:
            found: datetime = parser.parse(
                text,
                default=datetime(1, 1, 1, tzinfo=UTC),
                dayfirst=day_first and not text[:4].isdigit(),
                tzinfos=lambda name, offset: offset or 0,  # A zone's name alone is taken as UTC.
            )
            return found if 1900 <= found.year < 2200 else None
    return None
