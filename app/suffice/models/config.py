"""The settings of a budget report."""

import datetime
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from suffice.limits import MAX_REPLAYS
from suffice.models.base import Options

Rate = Annotated[float, Field(ge=0, le=1)]
Cutoff = Annotated[float, Field(ge=0.0001, lt=0.5)]
ThresholdPp = Annotated[float, Field(gt=-100, lt=100)]
BudgetPct = Annotated[float, Field(ge=0.001, le=100)]
Slack = Annotated[int, Field(ge=0, le=1_000_000)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]

SelectionName = Literal["covering", "uniform", "interleaved", "cheap_first", "neyman"]
RuleName = Literal[
    "finite", "forced", "bootstrap_tail", "bootstrap_ci", "paired_normal", "mcnemar", "serfling"
]

_SCOPE = re.compile(
    r"all|adjacent|frontier|one_way|top:([2-9]|[1-9][0-9]{1,8})|within:[0-9]{1,3}(\.[0-9]+)?"
    r"|against:.+"
)


def _check_scope(scope: str) -> str:
    if not _SCOPE.fullmatch(scope):
        raise ValueError(
            f"{scope!r} is not a scope; use all, top:N (N of 2 or more), adjacent, within:PP,"
            " against:SYSTEM, frontier or one_way"
        )
    return scope


def _split_scopes(written: object) -> object:
    """Commas separate scopes, except after `against:`, where a system's name may hold one."""
    texts = _as_list(written)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        return texts
    scopes: list[str] = []
    for text in texts:
        scopes += [text] if text.startswith("against:") else map(str.strip, text.split(","))
    return scopes


def _distinct(values: list[object]) -> list[object]:
    return list(dict.fromkeys(values))


Scope = Annotated[str, AfterValidator(_check_scope)]
Scopes = Annotated[
    list[Scope],
    Field(min_length=1, max_length=25),
    BeforeValidator(_split_scopes),
    AfterValidator(_distinct),
]


class ScopeOptions(Options):
    """The scopes of a question about a finished report."""

    pairs: Scopes


class Policy(Options):
    """How tasks are chosen and pairs decided."""

    name: str = Field("", max_length=100)
    """Its label in the report. By default, the selection and the rule."""
    selection: SelectionName = "covering"
    rule: RuleName = "finite"
    gated: bool = True
    """Whether a case without coverage is left unresolved."""
    cutoff: Cutoff = 0.05
    """The error rate that the rule allows itself."""
    coverage_slack: Slack | None = None
    """Overrides the report's slack for this policy."""


NAMED_POLICIES: dict[str, dict[str, object]] = {
    "recommended": {"selection": "covering", "rule": "finite"},
    "paper": {"selection": "interleaved", "rule": "bootstrap_tail"},
    "uniform_forced": {"selection": "uniform", "rule": "forced", "gated": False},
    "stratified_forced": {"selection": "interleaved", "rule": "forced", "gated": False},
    "cheap_first_forced": {"selection": "cheap_first", "rule": "forced", "gated": False},
    "uniform_bootstrap": {"selection": "uniform", "rule": "bootstrap_ci", "gated": False},
}


class Targets(Options):
    """The highest rates at which a budget is sufficient."""

    false_accept: Rate = 0.05
    false_reject: Rate = 0.05
    coverage_failure: Rate = 0.05
    unresolved: Rate = 0.25


class SensitivityOptions(Options):
    """The alternatives that need replays of their own, each a variant of the first policy."""

    cutoffs: list[Cutoff] = Field([0.01, 0.1], max_length=10)
    coverage_slacks: list[Slack] = Field([1, 2], max_length=10)


class HoldoutOptions(Options):
    """Which systems are newer. With nothing set, they are the latest 30% by date."""

    from_date: datetime.date | None = None
    """Systems dated this day (YYYY-MM-DD) or later."""
    newer: list[str] | None = None
    """Systems by name."""
    split: str | None = None
    """Systems that carry a tag, written TAG=VALUE."""

    @field_validator("split")
    @classmethod
    def _tag_and_value(cls, split: str | None) -> str | None:
        if split is not None and "=" not in split:
            raise ValueError("write it as TAG=VALUE, as in era=new")
        return split

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if sum(value is not None for value in (self.from_date, self.newer, self.split)) > 1:
            raise ValueError("give only one of from_date, newer and split")
        return self


class TableOptions(Options):
    """How attempts become one score for each system and task."""

    systems: list[str] | None = None
    """The systems to keep. By default, all."""
    group_by: str | Annotated[list[str], Field(min_length=1, max_length=10)] = "group"
    """The column that groups the tasks, or several."""
    missing: Literal["pairwise", "fail", "common"] = "pairwise"
    """Judge each pair on its shared tasks, score a missing task 0, or keep what all have."""
    errors: Literal["fail", "missing"] = "fail"
    """What an attempt with an error and no score counts as."""
    min_completeness: Rate = 0.95
    """A system with a smaller share of the tasks is left out."""


class ReportConfig(TableOptions):
    """Everything that decides a report, besides the data."""

    thresholds_pp: list[ThresholdPp] = Field([0, 5, 10], min_length=1, max_length=25)
    """How far ahead a system must be to count as better, in points."""
    budgets_pct: list[BudgetPct] = Field(list(range(5, 100, 5)), min_length=1, max_length=200)
    policies: list[str | Policy] = Field(["recommended", "paper"], min_length=1, max_length=100)
    pairs: Scopes = Field(["all", "top:10"])
    """The scopes of pairs to answer for."""
    targets: Targets = Field(default_factory=Targets)
    coverage_slack: Slack = 0
    """How many tasks a group may fall short of its share."""
    replays: int = Field(1000, ge=1, le=MAX_REPLAYS)
    seed: Seed = 0
    sensitivity: SensitivityOptions | None = None
    """Also replay other cutoffs and slacks. `{}` takes the usual ones."""
    holdout: HoldoutOptions | None = None
    """The split for the hold-out check. By default it is made where systems have dates."""

    @field_validator("thresholds_pp", "budgets_pct", mode="before")
    @classmethod
    def _one_or_many(cls, values: object) -> object:
        return _as_list(values)

    @field_validator("budgets_pct")
    @classmethod
    def _ascending(cls, budgets: list[float]) -> list[float]:
        return sorted(set(budgets))

    @field_validator("replays", "seed", "coverage_slack", mode="before")
    @classmethod
    def _not_a_flag(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("give a whole number, not true or false")
        return value

    _each_threshold_once = field_validator("thresholds_pp")(_distinct)

    @field_validator("policies", mode="before")
    @classmethod
    def _resolve_each(cls, policies: object) -> object:
        """Validate each policy as the kind it is, so that an error names one cause, not two."""
        policies = _as_list(policies)
        if not isinstance(policies, list):
            return policies
        for policy in policies:
            if isinstance(policy, str) and policy not in NAMED_POLICIES:
                raise ValueError(f"no policy is named {policy!r}; use {', '.join(NAMED_POLICIES)}")
        return [policy if isinstance(policy, str) else _complete(policy) for policy in policies]

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [policy.name for policy in self.resolved_policies()]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"policies: two are named {name!r}; give each its own name")
        return self

    def resolved_policies(self) -> list[Policy]:
        """Each policy spelled out, with its slack."""
        policies = [_complete({"name": p}) if isinstance(p, str) else p for p in self.policies]
        slack = {"coverage_slack": self.coverage_slack}
        return [p.model_copy(update=slack) if p.coverage_slack is None else p for p in policies]


def _as_list(value: object) -> object:
    """One value may stand for a list of one."""
    return [value] if isinstance(value, str | int | float) else value


def _complete(written: object) -> Policy:
    """A policy that borrows a known name starts from that policy's settings."""
    policy = Policy.model_validate(written)
    policy = Policy.model_validate(
        NAMED_POLICIES.get(policy.name, {}) | policy.model_dump(exclude_unset=True)
    )
    return policy.model_copy(update={"name": policy.name or f"{policy.selection}+{policy.rule}"})
