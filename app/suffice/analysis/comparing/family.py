"""A family of paired differences, tested and corrected together."""

from typing import Any

import numpy as np

from suffice.core.inference.intervals import paired_interval
from suffice.core.inference.significance import adjust, paired_p_value
from suffice.core.inference.sums import Sums
from suffice.core.leaderboard import Ints
from suffice.models.standings import StatisticsOptions


class Family:
    def __init__(
        self, sums: Sums, options: StatisticsOptions, effective: Sums | None = None
    ) -> None:
        """`effective` is the same samples at the size that clustering leaves them."""
        self.sums, self.effective = sums, sums if effective is None else effective
        self.confidence = options.confidence
        self.p_values = paired_p_value(self.effective)
        self.adjusted = adjust(self.p_values, options.correction)
        self.significant = self.adjusted < 1 - options.confidence

    def describe(self, members: Ints) -> list[dict[str, Any]]:
        """The fields of a CorrectedDifference for each. Only these get the slow interval."""
        low, high = paired_interval(self.effective[members], self.confidence)
        columns = {
            "tasks": self.sums.count[members].astype(int),
            "difference_pp": 100 * self.sums.mean[members],
            "interval_pp": 100 * np.column_stack([low, high]),
            "p_value": self.p_values[members],
            "adjusted_p_value": self.adjusted[members],
            "significant": self.significant[members],
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]
