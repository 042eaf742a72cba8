"""Live stopping, replayed over a dataset's history."""

from pydantic import Field

from suffice.models.base import Model
from suffice.models.config import Rate, Seed
from suffice.models.decisions import DecisionOptions
from suffice.models.stored import JobState


class BacktestConfig(DecisionOptions):
    against: str = "previous"
    """Each system's baseline: the `previous` system, the `best` earlier one, or `system:NAME`."""
    warmup: int = Field(1, ge=1, le=1_000_000)
    """How many of the first systems serve only as history."""
    orders: int = Field(100, ge=1, le=100_000)
    """Random orders for each system."""
    systems: list[str] | None = None
    """The systems to keep. By default, all."""
    min_completeness: Rate = 0.95
    """A system with a smaller share of the tasks is left out."""
    seed: Seed = 0


class Usage(Model):
    """What live runs used, as a share of the full run, and how they ended."""

    mean_tasks_pct: float
    median_tasks_pct: float
    p90_tasks_pct: float
    mean_cost_pct: float | None
    """Over the systems that have costs."""
    wrong_rate: float
    """How often the verdict differed from the full benchmark's."""


class BacktestComparison(Usage):
    system: str
    baseline: str
    tasks: int
    """The tasks that both have."""
    difference_pp: float


class GapBand(Usage):
    """The comparisons whose full difference lies this far from the threshold."""

    from_pp: float
    to_pp: float
    comparisons: int


class Backtest(Usage):
    statement: str
    ordered_by: str
    """`date` if every system has one, and otherwise `name`."""
    by_gap: list[GapBand]
    comparisons: list[BacktestComparison]
    excluded_systems: list[str]
    config: BacktestConfig
    content_hash: str


class BacktestState(JobState):
    dataset_id: str
    config: BacktestConfig


class StoredBacktest(BacktestState):
    result: Backtest | None = None
    """Null until the backtest has succeeded."""
