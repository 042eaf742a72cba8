"""The budget report, and the answers to questions about it."""

from typing import Literal

from suffice.models.base import Model
from suffice.models.config import Policy, ReportConfig, Targets
from suffice.models.summary import DatasetSummary

Verdict = Literal["better", "not_better", "unresolved"]
RateName = Literal["false_accept", "false_reject", "coverage_failure", "unresolved"]


class Spend(Model):
    """What a budget uses, for the average system that has the figure."""

    share: float
    """Of the full run's amount."""
    amount: float


class CurvePoint(Model):
    """The rates at one budget. A rate is null when no pair in scope could show it."""

    budget_pct: float
    tasks: int
    sufficient: bool
    false_accept: float | None
    false_reject: float | None
    coverage_failure: float | None
    unresolved: float | None
    unresolved_by_coverage: float | None
    """The part of `unresolved` that the coverage gate causes."""
    worst_pair_error: float | None
    """The highest error rate of any one pair. It runs high with few replays."""
    cost: Spend | None = None
    latency_ms: Spend | None = None


class Saving(Model):
    """What the minimum budget saves on each new system."""

    tasks: int
    cost: float | None = None
    latency_ms: float | None = None


class Answer(Model):
    """The minimum sufficient budget for one policy, threshold and scope."""

    policy: str
    threshold_pp: float
    pairs: str
    minimum_budget_pct: float | None
    """The first budget that meets every target, or null if none does."""
    minimum_tasks: int | None
    stable_from_pct: float | None
    """The first budget from which every later one is sufficient."""
    limited_by: list[RateName]
    """The targets missed just before the minimum, or at the last budget if there is none."""
    borderline: bool | None
    """Whether two standard errors would change the minimum. Null for a scope queried later."""
    positive_pairs: int
    negative_pairs: int
    unsupported: list[RateName]
    """The rates that no pair in scope could show. They block nothing."""
    saving: Saving | None
    summary: str
    """This answer in one sentence."""
    curve: list[CurvePoint]

    @property
    def budget_shown_pct(self) -> float:
        """The minimum, or the last budget where there is none."""
        return self.minimum_budget_pct or self.curve[-1].budget_pct


class Sufficiency(Model):
    targets: Targets
    answers: list[Answer]


class SensitivityRow(Model):
    """The minimum budget with one setting changed from the headline's."""

    setting: Literal["policy", "cutoff", "unresolved", "coverage_slack", "orientation"]
    value: str
    is_headline: bool
    minimum_budget_pct: list[float | None]
    """One for each of `thresholds_pp`."""


class Sensitivity(Model):
    pairs: str
    thresholds_pp: list[float]
    rows: list[SensitivityRow]
    complete: bool
    """False until the config's `sensitivity` adds the replays for other cutoffs and slacks."""


class HoldoutCheck(Model):
    """A budget chosen on the older systems, tried on pairs that involve a newer one."""

    policy: str
    threshold_pp: float
    budget_pct: float | None
    """The minimum on the older systems alone."""
    newer: CurvePoint | None
    """The rates at that budget on pairs that involve a newer system."""
    holds: bool | None
    newer_minimum_pct: float | None
    has_frontier: bool
    """False where systems have no dates."""
    frontier: CurvePoint | None
    """The rates at that budget for each system against the best before it."""
    frontier_minimum_pct: float | None


class Holdout(Model):
    split: str
    """How the systems were divided, in words."""
    older: list[str]
    newer: list[str]
    checks: list[HoldoutCheck]


class RankedSystem(Model):
    name: str
    score: float
    missing_tasks: int
    errored_tasks: int


class ExcludedSystem(Model):
    name: str
    completeness: float


class Pair(Model):
    """How one ordered pair fares at one budget."""

    tested: str
    baseline: str
    policy: str
    threshold_pp: float
    budget_pct: float
    tasks: int
    """The shared tasks that the budget reveals."""
    difference_pp: float
    """On all shared tasks."""
    full_decision: Literal["better", "not_better"]
    better: float
    not_better: float
    unresolved: float
    verdict: Verdict
    """The commonest outcome."""
    settled_from_pct: float | None
    """The budget from which it is decided rightly often enough to meet the unresolved target."""
    gaps_could_change: bool
    """Whether missing or errored tasks could change the full decision."""


class PairGrid(Model):
    """Every pair at a glance. Rows are tested systems and columns baselines, best first."""

    policy: str
    threshold_pp: float
    systems: list[str]
    settled_from_pct: list[list[float | None]]
    """Null where no budget settles the pair, on the diagonal, and for the cells of `unshared`."""
    unshared: list[list[int]]
    """For each row, the columns with which it has no task in common."""


class CoverageRow(Model):
    policy: str
    group: str
    size: int
    budget_pct: float
    required: int
    mean_observed: float
    miss_rate: float
    """The share of replays that reveal fewer than `required`."""


class UncoverableBudget(Model):
    budget_pct: float
    tasks: int
    required: int
    """The sum of the groups' needs, which is more than `tasks`."""


class Coverage(Model):
    items: list[CoverageRow]
    next: None = None
    """Always null: the list comes whole."""
    uncoverable: list[UncoverableBudget]
    missing_tasks: dict[str, dict[str, int]]
    """For each system that lacks tasks, how many in each group."""


class ReportResult(Model):
    statement: str
    """One paragraph that can be quoted: the budget, and everything that it depends on."""
    summary: list[str]
    """The headline in a sentence, then one each for all pairs and the top 10 if it is neither."""
    answers: list[Answer]
    """One for each policy, threshold and scope. The first is the headline."""
    notes: list[str]
    """What else a reader needs: systems left out, gaps, and budgets that can't be covered."""
    tasks: int
    groups: dict[str, int]
    systems: list[RankedSystem]
    """The systems compared, best first."""
    excluded_systems: list[ExcludedSystem]
    missing_tasks: int
    errored_tasks: int
    pairs_gaps_could_change: int
    """Ordered pairs whose full decision, at the first threshold, hangs on those tasks."""
    uncoverable_budgets_pct: list[float]
    open_pairs: int
    """Ordered pairs whose commonest outcome at the headline's budget is `unresolved`."""
    leading_open_pairs: list[Pair]
    """The first few of them from the top of the table."""
    missed_groups: list[CoverageRow]
    """The few groups that each policy misses most often at the headline's budget."""
    policies: list[Policy]
    sensitivity: Sensitivity
    holdout: Holdout | None
    dataset: DatasetSummary
    content_hash: str
    config: ReportConfig
    engine_version: str
