"""Deleting cases and traces, with everything that quotes them.

Datasets hold only scores, and stay. Locks are taken on cases, then traces, then jobs.
"""

from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from suffice.models.stored import ACTIVE
from suffice.store import case_sets
from suffice.store.records import end_job, fetch, remove
from suffice.store.tables.grading import (
    CalibrationRow,
    CaseSetRow,
    EvaluationRow,
    GradedAttemptRow,
    GradingRow,
    TraceSetRow,
)


def delete_trace_set(db: Session, id: str) -> None:
    """Remove traces with their labels, findings and the judge's replies. Summaries stay."""
    row = fetch(db, TraceSetRow, id, lock=True)
    for job in _jobs(db, trace_set_id=id):
        if job.status in ACTIVE:
            end_job(db, job, "failed", "Its traces were deleted before it finished.")
        db.execute(delete(GradedAttemptRow).filter_by(grading_id=job.id))
    db.flush()
    db.delete(row)


def delete_evaluation(table: type[EvaluationRow], db: Session, id: str) -> None:
    """Remove a job, and the traces and unnamed cases that no other job uses."""
    cases = fetch(db, CaseSetRow, fetch(db, table, id).case_set_id, lock=True)
    _delete_job(db, fetch(db, table, id))
    if cases.name is None and not _jobs(db, case_set_id=cases.id):
        delete_case_set(db, cases.id)


def delete_case_set(db: Session, id: str) -> None:
    fetch(db, CaseSetRow, id, lock=True)
    for job in _jobs(db, lock=False, case_set_id=id):
        _delete_job(db, job)
    remove(db, CaseSetRow, id)
    case_sets.loaded.drop(id)


def _delete_job(db: Session, job: EvaluationRow) -> None:
    traces = job.trace_set_id and db.get(TraceSetRow, job.trace_set_id, with_for_update=True)
    db.delete(job)
    db.flush()  # This waits for a worker that is saving the job's attempts.
    db.execute(delete(GradedAttemptRow).filter_by(grading_id=job.id))
    if traces and not _jobs(db, trace_set_id=traces.id):
        db.delete(traces)
        db.flush()


def _jobs(db: Session, *, lock: bool = True, **using: Any) -> list[EvaluationRow]:
    queries = [select(table).filter_by(**using) for table in (GradingRow, CalibrationRow)]
    return [
        job for query in queries for job in db.scalars(query.with_for_update() if lock else query)
    ]
