"""What grading says about traces."""

from dataclasses import dataclass
from typing import Any, Literal

from suffice.models.base import Model
from suffice.models.calibration import JudgeStanding, JudgeUsage
from suffice.models.cases import Case, CaseSetSummary
from suffice.models.rules import Severity

ScoredBy = Literal["rules", "labels", "judge"]

# There is one of each of these dataclasses for every trace, so they are kept small and quick.


@dataclass(slots=True)
class Finding:
    rule: str
    severity: Severity
    step: int | None
    """The step that it points at, counted from 1. Null is the end of the trace."""
    message: str
    matched: float = 0.0
    """The share of what the rule expected that was there."""


@dataclass(slots=True)
class DimensionScore:
    name: str
    score: float
    """From 0 to 1. In pairwise mode, 1 is a win in both orders and 0.5 a tie or a split."""
    level: int | None
    """The rubric's level, or null in pairwise mode."""
    evidence: str


@dataclass(slots=True)
class Judgement:
    score: float | None
    """Null if the judge gave no usable reply."""
    calibration: str
    """Whether this judge and rubric were calibrated, and how well."""
    dimensions: list[DimensionScore]
    error: str | None = None


@dataclass(slots=True)
class GradedAttempt:
    position: int
    """The trace's place among the traces, from 0."""
    system: str
    benchmark: str
    task: str
    trial: str
    score: float | None
    """Null if nothing says whether the task was done, or the judge failed."""
    scored_by: ScoredBy | None
    task_success: bool | None
    hard_violation: bool
    within_budget: bool | None
    """Null if a budget is set and the trace doesn't record that measure."""
    findings: list[Finding]
    sensitive: bool = False
    judgement: Judgement | None = None


class SystemGrades(Model):
    name: str
    traces: int
    unscored: int
    score: float | None
    """The mean over its tasks, with the trials of each averaged first."""
    task_success: float | None
    hard_violations: int
    over_budget: int


class RuleTally(Model):
    rule: str
    severity: Severity
    traces: int
    """The traces with at least one such finding."""


class GradingSummary(Model):
    evaluator_version: str
    """A hash of the rules and of the judge's model, prompt, rubric and settings."""
    traces: int
    systems: list[SystemGrades]
    rules: list[RuleTally]
    case_set: CaseSetSummary
    judge: JudgeStanding | None
    judge_usage: JudgeUsage | None
    warnings: list[str]


class GradingResult(GradingSummary):
    attempts: list[GradedAttempt]


class GradedStep(Model):
    step: int
    type: str | None
    tool: str | None
    arguments: Any
    content: Any
    observation: Any
    error: Any
    latency_ms: float | None
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None
    permissions_checked: list[str] | None
    confirmed: bool | None
    findings: list[Finding]


class GradedTrace(Model):
    """One trace, step by step. Secrets are masked."""

    attempt: GradedAttempt
    case: Case
    steps: list[GradedStep]
    output: Any
    stop_reason: str | None
    error: Any
    final_state: Any
    checks: dict[str, bool | float] | None
    findings: list[Finding]
    """The findings about the output, the final state or the whole trace."""
