"""How to read files, and what is recorded about the reading."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from suffice.models.base import Model, Options

Column = Literal[
    "system",
    "task",
    "score",
    "group",
    "trial",
    "benchmark",
    "status",
    "error",
    "hard_violation",
    "date",
    "cost",
    "latency_ms",
    "input_tokens",
    "output_tokens",
    "steps",
]
VERSIONS = ("data", "model", "prompt", "tools", "evaluator", "settings")
"""What a run records, each in a tag named NAME_version."""
_GRADING_TAGS = ("scored_by", "judge_calibration", "leakage", "task_success", "within_budget")
RUN_TAGS = frozenset([*(f"{name}_version" for name in VERSIONS), *_GRADING_TAGS])
"""Tags that describe a run or its outcome, never the task. Analyses look for them by name."""
ALL_BENCHMARKS = "all"
Storable = Annotated[str, AfterValidator(lambda text: text.replace("\0", ""))]
"""Text from a file, without the NUL that Postgres can't store."""


class ReadOptions(Options):
    """Choices for files that can be read in more than one way. Most files need none."""

    columns: dict[Column, str] = Field(default_factory=dict)
    """The file's column for each of ours, as in {"system": "Agent name"}. "" means none."""
    scale: tuple[float, float] | None = None
    """The lowest and highest possible score, if not 0 and 1. One number means 0 to that."""
    names: dict[str, str] = Field(default_factory=dict)
    """New names for systems. A key is a system's name, or a file or folder that holds it."""
    metric: str | None = None
    """The scorer, metric or filter to take the score from, if not the harness's primary one."""
    benchmark: str | None = None
    """The benchmark to keep when the files hold several, or "all" to pool them."""
    error_statuses: list[str] = Field(default_factory=list)
    """Values of `status` that mean the attempt ended in an error."""

    @field_validator("scale", mode="before")
    @classmethod
    def _from_zero(cls, scale: Any) -> Any:
        return (0, scale) if isinstance(scale, int | float) else scale

    @field_validator("scale")
    @classmethod
    def _rising(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale is not None and not 0 < scale[1] - scale[0] < float("inf"):
            raise ValueError("give the lowest possible score and then the highest, as in [0, 100]")
        return scale

    @field_validator("names")
    @classmethod
    def _not_blank(cls, names: dict[str, str]) -> dict[str, str]:
        if not all(name.strip() for name in names.values()):
            raise ValueError("a new name can't be blank")
        return names


class FormatRead(Model):
    format: Storable
    files: int
    metric: Storable | None = None
    """The column, scorer or metric that the score came from."""
    other_metrics: list[Storable] = Field(default_factory=list)
    """What else `metric` could be set to."""


class SkippedFile(Model):
    name: Storable
    reason: Storable


class Origin(Model):
    """Where a dataset came from. It is no part of the content hash."""

    formats: list[FormatRead] = Field(default_factory=list)
    skipped: list[SkippedFile] = Field(default_factory=list)
    """The first 100 files that held no results."""
    skipped_count: int = 0
    base_hash: Storable | None = None
    """The content hash of the version that these results were read for adding to."""
