"""Numbers and lists as people write them."""

import re
from collections.abc import Sequence

BLANK = "–"
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def percent(share: float | None, digits: int = 1) -> str:
    return BLANK if share is None else f"{100 * share:.{digits}f}%"


def budget(pct: float | None) -> str:
    return "none" if pct is None else f"{pct:g}%"


def points(pp: float, digits: int = 1) -> str:
    """A signed difference."""
    return f"{pp:+.{digits}f} pp"


def amount(value: float | None) -> str:
    """A cost in the data's own unit, which need not be dollars."""
    if value is None:
        return BLANK
    return f"{value:,.0f}" if value >= 1000 else f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return BLANK
    for unit, size in (("h", 3_600_000), ("min", 60_000), ("s", 1000)):
        if milliseconds >= size:
            return f"{milliseconds / size:,.1f} {unit}"
    return f"{milliseconds:.0f} ms"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[str], most: int = 5) -> str:
    """ "a, b and c", cut short with "and N more"."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
