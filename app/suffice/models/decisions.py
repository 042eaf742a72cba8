"""What plans, live runs and backtests share: the question about a new system, and its answer."""

import secrets
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator

from suffice.models.base import Model, Options
from suffice.models.config import Cutoff, Seed, ThresholdPp
from suffice.models.report import Verdict

BaselineNames = Annotated[list[str], Field(min_length=1, max_length=100)]


class DecisionOptions(Options):
    """The question to decide, and how attempts become scores."""

    threshold_pp: ThresholdPp = 0
    """How far ahead the new system must be to count as better, in points."""
    error_rate: Cutoff = 0.05
    """How often a verdict may differ from the full benchmark's."""
    group_by: str | Annotated[list[str], Field(min_length=1, max_length=10)] = "group"
    """The column that groups the tasks, or several."""
    errors: Literal["fail", "missing"] = "fail"
    """What an attempt in the dataset with an error and no score counts as."""


class BaselineOptions(DecisionOptions):
    baselines: BaselineNames | None = None
    """The systems to compare against. By default, the dataset's best."""
    seed: Seed | None = None
    """Fixes the order of the tasks. By default it is random, so that nobody can predict them."""

    @field_validator("baselines", mode="before")
    @classmethod
    def _one_or_many(cls, baselines: Any) -> Any:
        return [baselines] if isinstance(baselines, str) else baselines

    def settled(self, baselines: list[str]) -> Self:
        """These options with nothing left to chance or to a default."""
        # Small enough to pass through JavaScript unchanged.
        seed = secrets.randbits(48) if self.seed is None else self.seed
        return self.model_copy(update={"baselines": baselines, "seed": seed})


class BaselineVerdict(Model):
    """The new system against one baseline."""

    baseline: str
    verdict: Verdict
    decided_at: int | None
    """How many of the baseline's tasks the verdict used."""
    tasks: int
    """The baseline's tasks, on which the two are compared."""
    difference_pp: float | None
    """The plain mean on the tasks so far. An early stop tends to overstate it."""
    bounds_pp: tuple[float, float]
    """The full difference, if the other tasks all score 0, and if they all score 1."""
