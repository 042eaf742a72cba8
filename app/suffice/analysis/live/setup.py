"""All that is fixed when a live run starts."""

import io
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import orjson

from suffice.analysis.baselines import Baselines
from suffice.analysis.task_names import TaskNames
from suffice.attempts import Attempts
from suffice.core.leaderboard import Floats
from suffice.core.live.betting import BettingTest
from suffice.core.live.order import live_orders
from suffice.core.live.predictions import Predictor
from suffice.errors import LimitError
from suffice.models.runs import RunConfig

MAX_TASKS = 250_000
# Baselines times tasks.
MAX_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class RunSetup:
    """Everything here is in the drawn order, so a task's position is its turn."""

    config: RunConfig
    tasks: TaskNames
    census: int
    """How many tasks at the start are there to show every group."""
    baselines: Floats
    """Tasks by baselines, with NaN for a gap."""
    predictions: Floats
    """The scores expected of a system that just ties each baseline, shaped like `baselines`."""
    expected: dict[str, Floats]

    @classmethod
    def draw(cls, attempts: Attempts, config: RunConfig) -> Self:
        tasks, count = len(attempts.tasks), len(config.baselines or [None])
        if tasks > MAX_TASKS or tasks * count > MAX_CELLS:
            raise LimitError(
                f"A live run can have {MAX_TASKS:,} tasks, and {MAX_CELLS:,} tasks × baselines."
                f" This one has {tasks:,} × {count:,}."
            )
        baselines = Baselines.of(attempts, config, config.system)
        config = config.settled(baselines.names)
        rng, present = np.random.default_rng(config.seed), ~np.isnan(baselines.scores)
        (order,), (census,) = live_orders(baselines.history.group_of, present, 1, rng)
        predictor = Predictor(baselines.history.scores)
        levels = np.nanmean(baselines.scores, axis=1) + config.threshold_pp / 100
        predictions = np.array([predictor.at_level(level) for level in levels])
        return cls(
            config,
            # The dataset's own groups, whatever `group_by` is, so that the results can join it.
            replace(baselines.tasks, groups=attempts.tasks["group"].tolist()).reordered(order),
            int(census),
            baselines.scores.T[order],
            predictions.T[order],
            {name: values[order] for name, values in baselines.expected.items()},
        )

    def to_bytes(self) -> bytes:
        """A stored run keeps its own order and predictions, whatever later versions would draw."""
        tasks = self.tasks
        header = {
            "config": self.config.model_dump(),
            "catalog": [tasks.labels, tasks.ids, tasks.benchmarks, tasks.groups],
            "census": self.census,
            "expected": list(self.expected),
        }
        arrays: dict[str, Any] = {"baselines": self.baselines, "predictions": self.predictions}
        arrays |= self.expected
        file = io.BytesIO()
        np.savez(file, header=np.frombuffer(orjson.dumps(header), "u1"), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            header = orjson.loads(arrays["header"].tobytes())
            return cls(
                RunConfig.model_validate(header["config"]),
                TaskNames(*header["catalog"]),
                header["census"],
                arrays["baselines"],
                arrays["predictions"],
                {name: arrays[name] for name in header["expected"]},
            )

    @property
    def size(self) -> int:
        return len(self.baselines)

    @cached_property
    def error_rate(self) -> float:
        """For each comparison."""
        sharing = self.baselines.shape[1] if self.config.error_rate_per == "family" else 1
        return self.config.error_rate / sharing

    @cached_property
    def new_test(self) -> BettingTest:
        threshold = self.config.threshold_pp / 100
        return BettingTest.start(self.baselines.T, self.predictions.T, threshold, self.error_rate)

    @cached_property
    def expected_totals(self) -> dict[str, float]:
        return {name: float(values.sum()) for name, values in self.expected.items()}
