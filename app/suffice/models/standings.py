"""The leaderboard: every system with its uncertainty, reliability and spend."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, field_validator

from suffice.models.base import Model
from suffice.models.config import TableOptions
from suffice.models.prices import PriceTable, PriceVersion

Interval = tuple[float, float]
MeasureName = Literal["cost", "latency_ms", "tokens", "input_tokens", "output_tokens", "steps"]

QUESTION = (
    "These intervals ask whether more tasks like these would agree. They are wider than a budget"
    " report's, which asks only whether the rest of this benchmark would."
)


class StatisticsOptions(TableOptions):
    """What leaderboards, comparisons and gates share."""

    confidence: float = Field(0.95, ge=0.8, le=0.999)
    correction: Literal["holm", "bh"] = "holm"
    """For many pairs, slices or measures: Holm, or Benjamini–Hochberg."""
    power: float = Field(0.8, ge=0.5, le=0.999)
    """How often a difference must be found to count as detectable."""
    k: Annotated[list[Annotated[int, Field(ge=1, le=10_000)]], Field(max_length=20)] | None = None
    """For pass@k and pass^k. By default, 1 to 8 as far as the trials allow."""
    prices: PriceTable | PriceVersion | None = None
    """A price table, or the version of one that the server stores."""

    @field_validator("prices", mode="before")
    @classmethod
    def _as_its_own_kind(cls, prices: Any) -> Any:
        """So that an error names one cause, not one for each kind."""
        if isinstance(prices, str):
            return TypeAdapter(PriceVersion).validate_python(prices)
        return None if prices is None else PriceTable.model_validate(prices)


class LeaderboardConfig(StatisticsOptions):
    cluster: bool = False
    """Allow for the tasks of a group moving together."""
    pairs: Literal["adjacent", "all", "none"] = "adjacent"
    """The pairs to list. Corrections and rank ranges always use all of them."""


class Spread(Model):
    """A measure over the attempts that have it."""

    attempts: int
    mean: float
    median: float
    p95: float
    p99: float


class Reliability(Model):
    """Both are null unless every task has k trials, each scored pass or fail."""

    k: int
    pass_at_k: float | None
    """The chance that at least one of k trials passes."""
    pass_all_k: float | None
    """pass^k: the chance that all of k trials pass."""


class SystemStatistics(Model):
    name: str
    tasks: int
    attempts: int
    score: float
    interval: Interval
    standard_error: float
    """With the task as the unit, never the trial."""
    reliability: list[Reliability]
    flaky: list[str]
    """Tasks whose trials are more than half the scale apart, as a pass and a fail are."""
    error_rate: float
    hard_violation_rate: float | None
    """Of the attempts that were checked."""
    cost_per_task: float | None
    cost_source: Literal["given", "prices", "mixed"] | None
    measures: dict[MeasureName, Spread]
    """Those that the data has. `tokens` is input plus output."""
    versions: dict[str, list[str]]
    """The recorded values of data, model, prompt, tools, evaluator and settings."""


class Standing(SystemStatistics):
    rank: int
    """Equal scores share a rank."""
    rank_range: tuple[int, int]
    """The best and worst rank that contradict no significant pair."""
    on_frontier: bool | None
    """Whether no other system is at least as cheap and as good. Null without a cost."""


class Difference(Model):
    """Candidate minus baseline, on the tasks that both have."""

    tasks: int
    difference_pp: float
    interval_pp: Interval
    """Not corrected for many tests."""
    p_value: float


class CorrectedDifference(Difference):
    adjusted_p_value: float
    significant: bool
    """After the correction."""


class PairDifference(CorrectedDifference):
    candidate: str
    baseline: str


class Finding(Model):
    """Something that limits what the figures mean."""

    kind: Literal["gap", "errors", "versions", "grading", "leakage", "prices", "method", "reading"]
    detail: str


class Standings(Model):
    systems: list[Standing]
    """Best first."""
    tasks: int
    frontier: list[str]
    """The cost-against-score frontier, cheapest first."""
    pairs: list[PairDifference]
    """The higher-placed system is the candidate."""
    pairs_tested: int
    pairs_significant: int
    detectable_pp: float | None
    """The smallest difference that this benchmark detects, for the median pair of neighbours."""
    excluded: dict[str, float]
    """Systems left out for lack of tasks, with the share that they have."""
    findings: list[Finding]
    question: str = QUESTION
    config: LeaderboardConfig
    content_hash: str
    engine_version: str
