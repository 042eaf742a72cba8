"""Where a value falls on a chart. Positions are percentages, so a chart fits any width."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    is_log: bool = False

    def right(self, value: float) -> float:
        """From the left edge, kept inside the chart."""
        scale = math.log if self.is_log else float
        low, high = scale(self.low), scale(self.high)
        return round(100 * (scale(min(max(value, self.low), self.high)) - low) / (high - low), 2)

    @cached_property
    def strip_rules(self) -> str:
        """A path with a line at each tick, which every row of a table repeats."""
        return "".join(f"M{self.right(at)} -9V29" for at, _ in self.ticks)

    def down(self, value: float) -> float:
        """From the top edge."""
        return round(100 - self.right(value), 2)


def linear_axis(label: str, values: Iterable[float | None], unit: str = "", most: int = 5) -> Axis:
    """The round range that holds the values in about `most` steps. "share" shows 0.5 as 50%."""
    known = [value for value in values if value is not None]
    low, high = min(known, default=0), max(known, default=0)
    rough = (high - low or abs(high) or 1) / most
    power = 10 ** math.floor(math.log10(rough))
    step = next(k * power for k in (1, 2, 2.5, 5, 10) if k * power >= rough * (1 - 1e-9))
    first = math.floor(low / step + 1e-9)
    marks = [i * step for i in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
    factor, suffix = (100, "%") if unit == "share" else (1, unit)
    return Axis(label, marks[0], marks[-1], [(at, f"{factor * at:,g}{suffix}") for at in marks])


def cost_axis(label: str, values: Sequence[float]) -> Axis:
    """Logarithmic where costs lie far apart, so that the cheap systems don't pile up."""
    low, high = min(values), max(values)
    if low <= 0 or high < 20 * low:
        return linear_axis(label, [0, high])
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1, 3) if len(decades) <= 4 else (1,)
    marks = [k * 10.0**decade for decade in decades for k in steps]
    start, end = max(at for at in marks if at <= low), min(at for at in marks if at >= high)
    ticks = [(at, f"{at:,g}") for at in marks if start <= at <= end]
    return Axis(f"{label} (log scale)", start, end, ticks, is_log=True)


def polyline(x: Axis, y: Axis, xs: Iterable[float], ys: Iterable[float | None]) -> str:
    points = zip(xs, ys, strict=True)
    return " ".join(f"{x.right(a)},{y.down(b)}" for a, b in points if b is not None)


def bands(x: Axis, xs: Sequence[float]) -> list[tuple[float, float]]:
    """For each of the rising values, the left edge and width of the strip that is nearest to it."""
    spots = [x.right(value) for value in xs]
    edges = [0, *((a + b) / 2 for a, b in pairwise(spots)), 100]
    return [(round(left, 2), round(right - left, 2)) for left, right in pairwise(edges)]
