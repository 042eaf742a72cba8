"""A live run: a new system's results, compared with its baselines as they arrive."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from suffice.models.base import Model, Options
from suffice.models.decisions import BaselineOptions, BaselineVerdict
from suffice.models.report import Saving
from suffice.models.tasks import SystemName, TaskInfo, TaskResult

NEXT_TASKS = 50
MAX_BATCH = 10_000
MAX_CLAIM = 1_000

Until = Literal["decided", "complete"]


class RunConfig(BaselineOptions):
    system: SystemName = "candidate"
    """The new system's name."""
    error_rate_per: Literal["comparison", "family"] = "comparison"
    """With `family`, the error rate bounds the chance that any of the verdicts is wrong."""
    retries: int = Field(1, ge=0, le=100)
    """How many more tries a task gets after an error with no score, before it is scored 0."""


class NewRun(RunConfig):
    dataset_id: str


class ResultBatch(Options):
    results: list[TaskResult] = Field(max_length=MAX_BATCH)
    """Stored whole or not at all."""


class ClaimRequest(Options):
    count: int = Field(1, ge=0, le=MAX_CLAIM)
    lease_seconds: float = Field(1800, ge=0, le=7 * 86_400)
    """How long other runners are kept off these tasks."""
    renew: list[str] = Field([], max_length=MAX_BATCH)
    """Tasks already held, whose lease starts again. With `lease_seconds` 0, they are given back."""
    until: Until = "decided"
    """With `complete`, tasks are still handed out after the verdicts."""


class RunnerOptions(Options):
    """How `suffice run` runs tasks."""

    concurrency: int = Field(1, ge=1, le=MAX_CLAIM)
    timeout: float | None = Field(None, gt=0, le=30 * 86_400)
    """The seconds after which a task is ended, and scored 0."""
    max_errors: int = Field(5, ge=0, le=MAX_CLAIM)
    """Stop when this many tasks in a row fail, and score none of them. With 0, never stop."""
    until: Until = "decided"


class Claim(Model):
    tasks: list[str]
    """Empty when the run is over, or when other runners hold all that is left."""
    details: list[TaskInfo]
    """One for each of `tasks`."""
    expires_at: datetime
    done: bool
    """Whether there will never be more to claim."""


class Evidence(Model):
    """The way to each verdict, from 0 to 1. It can fall as well as rise, and is no probability."""

    better: float
    not_better: float


class LiveComparison(BaselineVerdict):
    used: int
    """How many of the baseline's tasks the test has seen."""
    evidence: Evidence
    error_rate: float


class Spent(Model):
    """The sums over the results that gave the figure, errors included."""

    cost: float | None = None
    latency_ms: float | None = None


class WaitingOn(Model):
    """The first task in the order with no score. The test can't pass it."""

    task: str
    results_behind: int
    """Results for later tasks, which count once this one is in."""
    errors: int
    claimed_until: datetime | None


class Run(Model):
    id: str | None = None
    """Null for a run that no server keeps."""
    dataset_id: str | None = None
    system: str
    status: Literal["running", "decided"]
    summary: str
    """Where the run stands, in words."""
    tasks: int
    observed: int
    """The tasks that have a score."""
    complete: bool
    """Whether every task has one, so that the run can be added to the dataset."""
    next_tasks: list[str]
    """Up to 50 tasks still without a result, in order."""
    comparisons: list[LiveComparison]
    saving: Saving
    """What stopping now leaves unspent. Cost and time are estimates."""
    spent: Spent
    errored_tasks: list[str]
    """Up to 50 tasks that ended in an error and wait for another try."""
    errors_scored_zero: int
    waiting_on: WaitingOn | None
    stalled: bool
    """Whether nobody holds `waiting_on`, and it errored, lost its runner or was passed over."""
    seed: int
    config: RunConfig
    created_at: datetime | None = None
    updated_at: datetime | None = None
    added_dataset_id: str | None = None
    """The dataset version that this run was added as."""
