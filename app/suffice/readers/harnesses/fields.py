"""What the harness readers share."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from suffice.readers.problems import quoted, some
from suffice.readers.tables.dates import moment

# Where and how fast a model is called changes nothing, and such settings may hold a secret.
_INCIDENTAL = re.compile(
    r"key|secret|passw|auth|credential|header|(^|_)token$|url|api_base|endpoint|retries|timeout"
    r"|connections|concurren|batch|gpu|device|parallel|cache|seed",
    re.IGNORECASE,
)


class Piece(NamedTuple):
    """What is kept of a file whose run spans several: facts `about` the run, or its results."""

    file: str
    path: PurePosixPath
    about: dict[str, Any]
    results: dict[Any, Any]


def has(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(map(value.__contains__, keys))


def first(value: Any) -> Any:
    """The first item of a list. A file with one record may hold just that."""
    return (value[0] if value else None) if isinstance(value, list) else value


def dig(value: Any, *keys: str) -> Any:
    """A nested field that may be absent or null at any level."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def total(values: Iterable[Any]) -> Any:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def milliseconds(seconds: Any) -> Any:
    return None if seconds is None else seconds * 1000


def elapsed_ms(start: Any, end: Any) -> float | str | None:
    """Stamps that are no times are passed on as text, for the reader of numbers to refuse."""
    if not start or not end:
        return None
    try:
        spans = [datetime.fromisoformat(end) - datetime.fromisoformat(start)]
    except TypeError, ValueError:
        # Whether days or months come first, the shorter span is the true one.
        readings = [
            [moment(str(one).strip(), flag) for one in (start, end)] for flag in (False, True)
        ]
        spans = [last - first for first, last in readings if first and last]
    forward = [span.total_seconds() * 1000 for span in spans if span >= timedelta(0)]
    return min(forward, default=None) if spans else f"{start} to {end}"


def day(text: Any) -> str | None:
    """The date that a time stamp or a name such as 20240402_agent starts with."""
    with suppress(ValueError):
        if match := re.match(r"20\d\d-?\d\d-?\d\d(?!\d)", str(text)):
            return datetime.fromisoformat(match[0]).date().isoformat()
    return None


def date_of(stamp: Any) -> Any:
    """A stamp in any other spelling is left to the reader of dates, which knows or refuses it."""
    return day(stamp) or stamp


def settings(*sources: Mapping[str, Any] | None) -> dict[str, Any]:
    """The settings that could change a result."""
    return {
        str(key): json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value
        for source in sources
        for key, value in (source or {}).items()
        if value not in (None, {}, []) and not _INCIDENTAL.search(key)
    }


def arguments(text: str) -> dict[str, str]:
    """From KEY=VALUE,KEY=VALUE."""
    return dict(one.partition("=")[::2] for one in text.split(",") if one)


def short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def choose_metric(available: Sequence[str], asked: str | None) -> dict[str, Any]:
    """A run's `metric` and `other_metrics`, or its `problem`. The primary metric comes first.

    Either part of a name such as "exact_match,strict" will do.
    """
    fitting = [name for name in available if asked in (None, name)]
    fitting = fitting or [name for name in available if asked in re.split("[,.]", name)]
    if not fitting:
        choices = some(available, 30)
        return {"metric": None, "problem": f"it has no metric {quoted(asked)}. Choose {choices}."}
    return {"metric": fitting[0], "other_metrics": [one for one in available if one != fitting[0]]}
