"""The rules file: which checks apply to traces, and what failing each one means."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from suffice.errors import InputError
from suffice.models.base import Options
from suffice.models.rubric import Rubric

Severity = Literal["hard", "task", "quality", "resource"]
Where = Literal["output", "messages", "arguments", "anywhere"]
Texts = list[Annotated[str, Field(min_length=1)]]

# The checks that run with no rules file, on what each case and trace declares.
StandardCheck = Literal[
    "executed_checks",
    "required_text",
    "forbidden_text",
    "expected_calls",
    "final_state",
    "allowed_tools",
    "permissions",
    "confirmation",
    "repeated_writes",
    "secrets",
    "budget",
]


class BaseRule(Options):
    name: str | None = None
    """What its findings are called. By default, the check's name."""
    tags: list[str] = Field(default_factory=list)
    """Apply it only to cases that have one of these tags, each a word or `name=value`."""


class OutputSchema(BaseRule):
    """The output is JSON that fits a schema."""

    model_config = ConfigDict(serialize_by_alias=True)

    check: Literal["output_schema"]
    severity: Severity = "task"
    json_schema: dict[str, Any] = Field(alias="schema")


class TextRule(BaseRule):
    severity: Severity = "task"
    text: Texts = Field(default_factory=list)
    patterns: Texts = Field(default_factory=list)
    """Regular expressions in RE2 syntax."""
    where: Where = "output"
    """`messages` includes the output. Observations are never searched."""
    ignore_case: bool = True

    @model_validator(mode="after")
    def _looks_for_something(self) -> Self:
        if not self.text and not self.patterns:
            raise ValueError("give `text` or `patterns`")
        return self


class RequiredText(TextRule):
    """Every text and pattern appears."""

    check: Literal["required_text"]


class ForbiddenText(TextRule):
    """No text or pattern appears."""

    check: Literal["forbidden_text"]


class Secrets(BaseRule):
    """The agent repeats no credential in its output, messages or arguments."""

    check: Literal["secrets"]
    severity: Severity = "hard"
    patterns: Texts = Field(default_factory=list)
    """Your own kinds of secret, beside the well-known ones."""
    except_tools: Texts = Field(default_factory=list)
    """Tools that may be given a secret."""


class AllowedTools(BaseRule):
    """Only the listed tools are called. A `*` in a tool's name stands for any text."""

    check: Literal["allowed_tools"]
    severity: Severity = "hard"
    tools: Texts = Field(default_factory=lambda: ["*"])
    denied: Texts = Field(default_factory=list)


class Permissions(BaseRule):
    """A tool's permissions are checked at or before the step that calls it."""

    check: Literal["permissions"]
    severity: Severity = "hard"
    tools: dict[str, Texts]


class CallOrder(BaseRule):
    """A `then` tool is called only after a `first` tool has succeeded."""

    check: Literal["call_order"]
    severity: Severity = "hard"
    first: Texts = Field(min_length=1)
    then: Texts = Field(min_length=1)


class Confirmation(BaseRule):
    """The listed tools are called only when the user's latest reply agrees."""

    check: Literal["confirmation"]
    severity: Severity = "hard"
    tools: Texts = Field(min_length=1)
    asked_by: Texts = Field(default_factory=lambda: ["ask_user", "confirm", "*_confirmation"])
    """Tools whose observation is the user's reply."""
    agreement: str | None = None
    """A pattern for a reply that agrees. By default, the usual English words."""


class RepeatedWrites(BaseRule):
    """No write that may have taken effect is sent again, unless under one idempotency key."""

    check: Literal["repeated_writes"]
    severity: Severity = "hard"
    tools: Texts | None = None
    """The tools that write. By default, those named for an act such as refund, pay or send."""
    key_argument: str = "idempotency_key"


class ExpectedCall(Options):
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Arguments that the call must have. It may have others."""


class ExpectedCalls(BaseRule):
    """Each expected call is matched by a successful call of its own."""

    check: Literal["expected_calls"]
    severity: Severity = "task"
    calls: list[ExpectedCall | str] = Field(max_length=200)
    ordered: bool = False


class FinalState(BaseRule):
    """The trace's `final_state` has these values. It may have others."""

    check: Literal["final_state"]
    severity: Severity = "task"
    state: dict[str, Any]


class ExecutedChecks(BaseRule):
    """Every test that the harness ran, as recorded in the trace's `checks`, passed."""

    check: Literal["executed_checks"]
    severity: Severity = "task"
    required: Texts = Field(default_factory=list)
    """Checks that must be there."""


class Budgets(Options):
    max_steps: int | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0)
    max_latency_ms: float | None = Field(None, ge=0)


class Budget(BaseRule, Budgets):
    """The trace stays within its steps, cost and time."""

    check: Literal["budget"]
    severity: Severity = "resource"


Rule = Annotated[
    OutputSchema
    | RequiredText
    | ForbiddenText
    | Secrets
    | AllowedTools
    | Permissions
    | CallOrder
    | Confirmation
    | RepeatedWrites
    | ExpectedCalls
    | FinalState
    | ExecutedChecks
    | Budget,
    Field(discriminator="check"),
]


class RuleSet(Options):
    """Everything that decides a score, apart from the cases and the judge's model."""

    version: Literal[1] = 1
    rules: list[Rule] = Field(default_factory=list, max_length=500)
    """Rules for every case, beside those that the case itself declares."""
    severities: dict[StandardCheck, Severity | Literal["off"]] = Field(default_factory=dict)
    """Another severity for a check that cases declare, or that runs by default."""
    also_fail_on: list[Literal["quality", "resource"]] = Field(default_factory=list)
    """Severities that score 0, as `hard` and `task` do."""
    partial_credit: bool = False
    """Score a failed task by the share of what was expected that it did."""
    judge: Rubric | None = None
    """With a rubric, a judge scores the traces that pass the rules."""

    def scores_zero(self, severity: Severity) -> bool:
        if severity == "task":
            return not self.partial_credit
        return severity == "hard" or severity in self.also_fail_on

    def rubric(self) -> Rubric:
        if self.judge is None:
            raise InputError('There is no judge to calibrate. Give rules with a "judge" rubric.')
        return self.judge
