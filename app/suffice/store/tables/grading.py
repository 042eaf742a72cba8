"""Cases, traces and labels, and the gradings and calibrations made from them."""

from datetime import datetime

from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from suffice.store.tables.base import SHOWN, Base, JobRecord, Json, Record, refers_to


class CaseSetRow(Record):
    __tablename__ = "case_sets"
    noun = "case set"
    details = "summary"

    name: Mapped[str | None] = mapped_column(index=True)
    """Null for cases that came with a job, and go with the last job that uses them."""
    parent_id: Mapped[str | None] = refers_to("case_sets", "SET NULL")
    summary: Mapped[Json]
    content: Mapped[bytes] = mapped_column(deferred=True)
    """JSON Lines."""


class TraceSetRow(Record):
    __tablename__ = "trace_sets"
    noun = "trace set"

    traces: Mapped[int]
    sensitive_traces: Mapped[int]
    expires_at: Mapped[datetime | None]
    warnings: Mapped[list[str]] = mapped_column(JSON)
    """What the reader noticed."""


class _OfTraceSet(Base):
    __abstract__ = True

    trace_set_id: Mapped[str] = refers_to("trace_sets", "CASCADE", primary_key=True, sort_order=-1)


class TraceChunkRow(_OfTraceSet):
    __tablename__ = "trace_chunks"

    start: Mapped[int] = mapped_column(primary_key=True)
    """The position of its first trace."""
    content: Mapped[bytes]
    """JSON Lines, compressed with Zstandard."""


class LabelRow(_OfTraceSet):
    __tablename__ = "labels"

    key: Mapped[str] = mapped_column(primary_key=True)
    """A hash of the trace's names and the labeller."""
    label: Mapped[Json]


class JudgeReplyRow(_OfTraceSet):
    __tablename__ = "judge_replies"

    key: Mapped[str] = mapped_column(primary_key=True, index=True)
    created_at: Mapped[datetime]
    reply: Mapped[bytes]


class EvaluationRow(JobRecord):
    """What a grading and a calibration share."""

    __abstract__ = True

    case_set_id: Mapped[str] = refers_to("case_sets", None, index=True)
    trace_set_id: Mapped[str | None] = refers_to("trace_sets", "SET NULL", index=True)
    rules: Mapped[Json]
    split: Mapped[str | None]
    result: Mapped[Json | None] = mapped_column(deferred_group=SHOWN)


class GradingRow(EvaluationRow):
    __tablename__ = "gradings"
    noun = "grading"

    name: Mapped[str]
    use_labels: Mapped[bool]
    dataset_id: Mapped[str | None] = refers_to("datasets", "SET NULL", index=True)


class CalibrationRow(EvaluationRow):
    __tablename__ = "calibrations"
    noun = "calibration"

    judge_version: Mapped[str | None] = mapped_column(index=True)


class GradedAttemptRow(Base):
    __tablename__ = "graded_attempts"

    # No foreign key: checking one for each row would take longer than the grading.
    grading_id: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    system: Mapped[str]
    task: Mapped[str]
    flagged: Mapped[bool]
    sensitive: Mapped[bool]
    attempt: Mapped[bytes]
    """JSON."""
