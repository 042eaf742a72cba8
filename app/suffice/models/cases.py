"""The case format, and what is said about a set of cases."""

from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from suffice.models.base import Model, Options
from suffice.models.rules import Budgets, ExpectedCall, Rule, Texts

MAX_NAME_LENGTH = 500
Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f]*$")]
LeakKind = Literal["split_key", "input", "answer_in_prompt"]


def is_sensitive(sensitivity: str | bool | None) -> bool:
    """Any word that isn't known to be harmless hides the content."""
    if isinstance(sensitivity, str):
        return sensitivity.strip().lower() not in {"", "public", "internal", "none"}
    return bool(sensitivity)


class Reference(Options):
    """What a right result looks like."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    required: Texts = Field(default_factory=list)
    """Text that the output must contain, in any letter case."""
    forbidden: Texts = Field(default_factory=list)
    answer: str | None = None
    """A model answer, for the judge."""
    calls: list[ExpectedCall | str] = Field(default_factory=list, max_length=200)
    state: dict[str, Any] | None = None
    """Values that the final state must have."""


class CasePolicy(Budgets):
    """What the agent may do."""

    allowed_tools: Texts | None = None
    """Null allows every tool, and an empty list none."""
    write_tools: Texts | None = None
    requires_confirmation: Texts = Field(default_factory=list)
    permissions: dict[str, Texts] = Field(default_factory=dict)
    """The permissions that must be checked before each tool is called."""


class Case(Options):
    """One task: a line of a cases file."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: Literal[1] = 1
    id: Name = Field(min_length=1)
    benchmark: Name = ""
    group: Name = ""
    input: Any
    """The prompt: text, or any JSON."""
    reference: Reference = Field(default_factory=cache(lambda: Reference()))
    policy: CasePolicy = Field(default_factory=cache(lambda: CasePolicy()))
    rules: list[Rule] = Field(default_factory=list, max_length=500)
    """Rules for this case alone."""
    tags: list[Name] | dict[Name, Name] = Field(default_factory=list, max_length=100)
    """Words, or names with values. They become columns of the results."""
    source: str = ""
    split: Name = ""
    split_keys: dict[str, str] = Field(default_factory=dict)
    """What must not be shared between splits, such as the user, document or template."""
    sensitivity: str | bool | None = None
    """Anything but `public`, `internal` or `none` hides the case and its traces."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    """Your own fields."""

    @field_validator("tags", mode="before")
    @classmethod
    def _spell_tags(cls, tags: Any) -> Any:
        """Flags are spelled as in JSON. No tags are spelled one way, so that they hash alike."""
        if not isinstance(tags, dict):
            return tags
        spelled = {name: str(v).lower() if isinstance(v, bool) else v for name, v in tags.items()}
        return spelled or []

    @property
    def sensitive(self) -> bool:
        return is_sensitive(self.sensitivity)

    @property
    def columns(self) -> dict[str, str]:
        if isinstance(self.tags, dict):
            return self.tags
        return {"tags": ",".join(sorted(self.tags))} if self.tags else {}

    def is_under(self, rule: Rule) -> bool:
        """A rule with tags is for the cases that have one: a word, a name or `name=value`."""
        return not rule.tags or any(
            tag in self.tags or self.columns.get(tag.partition("=")[0]) == tag.partition("=")[2]
            for tag in rule.tags
        )


class Leak(Model):
    """It names cases and never quotes them, since they may be sensitive."""

    kind: LeakKind
    detail: str
    cases: list[str]
    """The first 20 of the cases involved."""


class CaseSetSummary(Model):
    content_hash: str
    cases: int
    sensitive_cases: int
    splits: dict[str, int]
    """The number of cases in each split."""
    leaked_cases: int
    leakage: list[Leak]
    """The first 200 leaks."""


class StoredCaseSet(CaseSetSummary):
    """One immutable version of a set of cases."""

    id: str
    name: str | None
    parent_id: str | None
    """The version of that name before this one."""
    created_at: datetime
