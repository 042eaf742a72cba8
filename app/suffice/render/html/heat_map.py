"""A grid of pairs, packed for the script that draws it."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from suffice import words
from suffice.models.report import PairGrid

SHADES = 6
WINDOW = 30


@dataclass(frozen=True)
class HeatMap:
    cells: str
    """One byte for each pair, in base64: its budget's position, or one of the next two."""
    shade_of: list[int]
    """For each such byte, its place in the legend."""
    readings: list[str]
    """For each such byte, what it says of the pair."""
    legend: list[tuple[str, str]]
    """Each shade's class and label."""

    @classmethod
    def of(cls, grid: PairGrid, budgets: Sequence[float]) -> Self:
        code = {budget: i for i, budget in enumerate([*budgets, None])}
        rows = [bytearray(map(code.__getitem__, row)) for row in grid.settled_from_pct]
        for row, columns in zip(rows, grid.unshared, strict=True):
            for column in columns:
                row[column] = len(code)
        shades = min(SHADES, len(budgets))
        # Most pairs settle early, so the first shades are the narrowest.
        shade_of = [min(i, int(shades * (i / len(budgets)) ** 0.6)) for i in range(len(budgets))]
        legend = []
        for shade, members in groupby(zip(shade_of, budgets, strict=True), lambda both: both[0]):
            first, *rest = (budget for _, budget in members)
            span = f"{first:g}–{words.budget(rest[-1])}" if rest else words.budget(first)
            legend.append((f"shade-{shade * (SHADES - 1) // max(shades - 1, 1)}", span))
        last = words.budget(budgets[-1])
        readings = [f"Settled from {words.budget(budget)}" for budget in budgets]
        readings += [f"Not settled by {last}", "No task in common"]
        shade_of += [len(legend), len(legend) + 1]
        legend.append(("shade-never", f"not by {last}"))
        if any(grid.unshared):
            legend.append(("shade-unshared", "no shared task"))
        return cls(base64.b64encode(b"".join(rows)).decode(), shade_of, readings, legend)


def windows(systems: int) -> list[tuple[int, int]]:
    """Overlapping runs of ranks that are few enough to label each row."""
    top = [(1, 10)] if systems > 10 else []
    starts = range(0, systems - WINDOW // 2, WINDOW // 2) if systems > WINDOW else []
    return top + [(start + 1, min(start + WINDOW, systems)) for start in starts]
