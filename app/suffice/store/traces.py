"""Traces, kept in compressed chunks so that neither saving nor grading holds them all."""

from collections import deque
from collections.abc import Iterator
from datetime import timedelta

import pyarrow as pa
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from suffice.errors import NotFoundError
from suffice.grading.inputs import TraceFiles
from suffice.grading.subjects import Subjects
from suffice.grading.trace import Progress, Trace, TraceStream, decode_trace, to_json
from suffice.models.cases import is_sensitive
from suffice.store.database import Database
from suffice.store.records import add
from suffice.store.tables.base import now
from suffice.store.tables.grading import GradedAttemptRow, GradingRow, TraceChunkRow, TraceSetRow

CHUNK_BYTES = 2**20


def save_traces(
    db: Session, files: TraceFiles, subjects: Subjects, retention_days: float | None
) -> TraceSetRow:
    """Store the traces, checking them as grading will, so that a bad one is refused now."""
    expires_at = None if retention_days is None else now() + timedelta(retention_days)
    row = add(db, TraceSetRow(traces=0, sensitive_traces=0, expires_at=expires_at, warnings=[]))
    id, cases = row.id, subjects.cases

    def write(end: int, lines: list[bytes]) -> None:
        content = pa.compress(b"\n".join(lines), "zstd", asbytes=True)
        values = {"trace_set_id": id, "start": end - len(lines), "content": content}
        db.execute(insert(TraceChunkRow).values(values))

    def storing(on_progress: Progress) -> Iterator[Trace]:
        lines: list[bytes] = []
        count = sensitive = size = 0
        for count, trace in enumerate(files(on_progress), 1):
            # The mark goes on the trace, so that grading it against other cases can't lift it.
            place = cases.place_of(trace)
            if is_sensitive(trace.sensitivity) or (place is not None and cases.sensitive[place]):
                trace.sensitivity = True
                sensitive += 1
            lines.append(to_json(trace))
            size += len(lines[-1])
            if size >= CHUNK_BYTES:
                write(count, lines)
                lines, size = [], 0
            yield trace
        if lines:
            write(count, lines)
        row.traces, row.sensitive_traces, row.warnings = count, sensitive, files.warnings

    deque(subjects.read(storing, lambda done: None), maxlen=0)
    return row


def stored_traces(database: Database, row: TraceSetRow) -> TraceStream:
    def stream(on_progress: Progress) -> Iterator[Trace]:
        for start, lines in _chunks(database, row):
            on_progress(start / row.traces)
            yield from map(decode_trace, lines)

    return stream


def load_trace(db: Session, trace_set_id: str, position: int) -> Trace:
    start, lines = _chunk_with(db, trace_set_id, position)
    return decode_trace(lines[position - start])


def exported_traces(database: Database, row: TraceSetRow) -> Iterator[bytes]:
    """JSON Lines, without any trace that its own mark or any grading's cases make sensitive."""
    with database.transaction() as db:
        gradings = select(GradingRow.id).filter_by(trace_set_id=row.id)
        marked = select(GradedAttemptRow.position).filter_by(sensitive=True)
        hidden = set(db.scalars(marked.where(GradedAttemptRow.grading_id.in_(gradings))))
    for start, lines in _chunks(database, row):
        yield b"".join(
            line + b"\n"
            for position, line in enumerate(lines, start)
            if position not in hidden and not is_sensitive(decode_trace(line).sensitivity)
        )


def _chunks(database: Database, row: TraceSetRow) -> Iterator[tuple[int, list[bytes]]]:
    """Each in a transaction of its own, since a judge may take hours over them."""
    position = 0
    while position < row.traces:
        with database.transaction() as db:
            start, lines = _chunk_with(db, row.id, position)
        yield start, lines
        position = start + len(lines)


def _chunk_with(db: Session, trace_set_id: str, position: int) -> tuple[int, list[bytes]]:
    chunks = select(TraceChunkRow).filter_by(trace_set_id=trace_set_id)
    before = chunks.where(TraceChunkRow.start <= position).order_by(TraceChunkRow.start.desc())
    chunk = db.scalar(before.limit(1))
    if chunk is None:
        raise NotFoundError("The traces have been deleted.")
    with pa.input_stream(pa.py_buffer(chunk.content), compression="zstd") as stream:
        return chunk.start, stream.read().split(b"\n")
