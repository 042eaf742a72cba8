"""A plan for a partial run, and the verdict on one."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from suffice.errors import InputError
from suffice.models.base import Model, Options
from suffice.models.config import BudgetPct, Slack, ThresholdPp
from suffice.models.decisions import BaselineNames, BaselineOptions, BaselineVerdict
from suffice.models.tasks import SystemName, TaskInfo, TaskResult

MAX_LOOKS = 20
MAX_VERDICT_RESULTS = 1_000_000

PlanFormat = Literal["ids", "csv", "json"]


class PlanConfig(BaselineOptions):
    budget_pct: BudgetPct
    looks_pct: list[BudgetPct] = Field([], max_length=MAX_LOOKS)
    """Larger budgets to extend to while a verdict is open. The looks share the error rate."""
    coverage_slack: Slack = 0
    """How many tasks a group may fall short of its share."""

    @model_validator(mode="after")
    def _looks_come_later(self) -> Self:
        if min(self.looks_pct, default=100) < self.budget_pct:
            raise ValueError(f"looks_pct: no look can be below the budget of {self.budget_pct:g}%")
        return self


class PlanDownload(PlanConfig):
    format: PlanFormat = "ids"
    part: str | None = None
    """The benchmark whose tasks to list, where a suite's parts are run one by one."""


class Look(Model):
    """A size at which the run may be judged."""

    budget_pct: float
    tasks: int
    """The budget's tasks, grown until every group is covered on each baseline's tasks."""
    cutoff: float
    """This look's share of the error rate. A look at every task needs none."""
    expected_cost: float | None
    added_tasks: list[str]
    """What a later look adds to the one before. Empty for the first."""


class Plan(Model):
    statement: str
    tasks: list[str]
    """The tasks to run, in order, under their own ids."""
    groups: dict[str, int]
    seed: int
    total_tasks: int
    expected_cost: float | None
    """What the baselines spent on these tasks, or else the dataset's other systems."""
    full_cost: float | None
    expected_latency_ms: float | None
    looks: list[Look]
    details: list[TaskInfo]
    """One for each of `tasks`."""
    config: PlanConfig
    content_hash: str


class PlanProof(Options):
    """The part of a plan that a verdict checks. The plan's other keys may be left in."""

    model_config = ConfigDict(extra="ignore", from_attributes=True)

    tasks: list[str]
    config: PlanConfig

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.parse(file.read_text("utf-8-sig"))
        except (OSError, UnicodeError, InputError) as error:
            raise InputError(f"{file} must be a plan that was saved as JSON: {error}") from None


class VerdictRequest(Options):
    system: SystemName | None = None
    """The new system. Without `results`, its results are the dataset's."""
    results: list[TaskResult] | None = Field(None, max_length=MAX_VERDICT_RESULTS)
    """Several results for one task are trials, and are averaged."""
    plan: PlanProof | None = None
    """The plan that was run. Without one, only a verdict that is certain is given."""
    baselines: BaselineNames | None = None
    """By default the plan's, or else the dataset's best."""
    threshold_pp: ThresholdPp | None = None
    """By default the plan's, or else 0."""
    full_run: bool = False
    """Every task was run, so a 0 is a failure even where nothing else shows that."""


class CoverageGap(Model):
    group: str
    size: int
    required: int
    observed: int


class PartialComparison(BaselineVerdict):
    basis: Literal["plan", "certain"] | None
    """`plan`: the rule at a declared look. `certain`: the other tasks can't change the verdict."""
    observed: int
    coverage_gaps: list[CoverageGap]
    """The groups that fall short: at the last look taken, or else among all tasks observed."""


class PartialVerdict(Model):
    statement: str
    system: str
    status: Literal["decided", "extend", "incomplete", "unresolved"]
    """`extend`: run the next look. `incomplete`: finish the first. `unresolved`: none is left."""
    threshold_pp: float
    total_tasks: int
    observed: int
    errored_tasks: int
    looks_taken: int
    comparisons: list[PartialComparison]
    next_tasks: list[str]
    """What to run before asking again, under the tasks' own ids."""
    next_details: list[TaskInfo]
    """One for each of `next_tasks`."""
