"""A task to run, and its result."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from suffice.models.base import Model, Options

MAX_NOTE_LENGTH = 2000

_SCORE_WORDS = dict.fromkeys(["pass", "passed", "true", "yes"], 1)
_SCORE_WORDS |= dict.fromkeys(["fail", "failed", "false", "no"], 0)
_NO_ERROR = {"", "0", "false", "no", "none", "null"}
_ERROR_UNEXPLAINED = {"1", "true", "yes"}


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text can't hold a NUL character")
    return text


Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH), AfterValidator(_storable)]
SystemName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=500),
    AfterValidator(_storable),
]
Amount = Annotated[float, Field(ge=0, le=1e15)]


class TaskInfo(Model):
    task: str
    """The task's own id, as its harness knows it."""
    label: str
    """Its name in a live run: the id, behind its benchmark where ids repeat."""
    benchmark: str
    group: str
    expected_cost: float | None = None


class TaskResult(Options):
    """One task's result. Any other key is kept as a tag."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    task: str
    score: Annotated[float, Field(ge=0, le=1)] | None = None
    """Also `pass`, `fail` or a percentage. May be left out only when `error` is true."""
    error: bool | None = None
    """A message means true, and serves as the `status`."""
    attempt: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Which try ended in this error, from 1. With it, an error sent twice counts once."""
    benchmark: str | None = None
    """Needed only where two benchmarks in the dataset share an id."""
    trial: Note | None = None
    status: Note | None = None
    hard_violation: bool | None = None
    date: datetime | None = None
    cost: Amount | None = None
    latency_ms: Amount | None = None
    input_tokens: Amount | None = None
    output_tokens: Amount | None = None
    steps: Amount | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_error_message(cls, result: Any) -> Any:
        if not isinstance(result, Mapping) or not isinstance(result.get("error"), str):
            return result
        message = result["error"].replace("\0", "").strip()[:MAX_NOTE_LENGTH]
        if message.lower() in _NO_ERROR | _ERROR_UNEXPLAINED:
            return {**result, "error": message.lower() not in _NO_ERROR}
        return {**result, "error": True, "status": result.get("status") or message}

    @field_validator("score", mode="before")
    @classmethod
    def _read_score(cls, score: Any) -> Any:
        if isinstance(score, str):
            text = score.strip().lower()
            return float(text[:-1]) / 100 if text.endswith("%") else _SCORE_WORDS.get(text, text)
        # A sum of weights can pass 1 by a rounding error.
        return 1 if isinstance(score, float) and math.isclose(score, 1) else score

    @field_validator("date")
    @classmethod
    def _in_utc(cls, date: datetime | None) -> datetime | None:
        if date is not None and not 1700 < date.year < 2200:
            raise ValueError("the year must be between 1700 and 2200")
        return date.astimezone(UTC).replace(tzinfo=None) if date and date.tzinfo else date

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.score is None and not self.error:
            raise ValueError(f"task {self.task!r} needs a score from 0 to 1, or error: true")
        for name, value in (self.model_extra or {}).items():
            if (spelled := name.strip().lower()) in type(self).model_fields or not spelled:
                raise ValueError(f"{name!r} can't name a tag. For our column, use lower case")
            if not _fits_a_cell(name) or not _fits_a_cell(value):
                raise ValueError(
                    f"the tag {name[:100]!r} must be a number, true, false or plain text of up to"
                    f" {MAX_NOTE_LENGTH:,} characters"
                )
        return self


def _fits_a_cell(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return False
    return len(text := str(value)) <= MAX_NOTE_LENGTH and "\0" not in text
