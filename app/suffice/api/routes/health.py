"""Whether the service is up, and how it is doing."""

from typing import get_args

from fastapi import Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest
from sqlalchemy import func, select

from suffice.api.deps import CurrentDatabase, Db
from suffice.api.routing import allow, api_router
from suffice.errors import UnavailableError
from suffice.jobs.status import queue_state
from suffice.models.stored import QueueState, Status
from suffice.store.tables.base import now
from suffice.store.tables.reports import ReportRow

router = api_router("operation", prefix="")

WORKERS = Gauge("suffice_workers", "Worker processes that are alive.")
JOBS = Gauge("suffice_jobs", "Jobs in the queue.", ["status"])
REPORTS = Gauge("suffice_reports", "Stored reports.", ["status"])
LONGEST_WAIT = Gauge("suffice_oldest_queued_report_seconds", "The age of the oldest queued report.")


@router.get("/healthz")
@allow("viewer")
def get_health(database: CurrentDatabase) -> dict[str, str]:
    """200 once requests can be served. It needs no key."""
    database.glance(select(1))
    return {"status": "ok"}


@router.get("/readyz")
@allow("viewer")
def get_readiness(db: Db) -> QueueState:
    """200 if the database answers and a worker is alive, and otherwise 503."""
    state = queue_state(db)
    if not state.workers:
        raise UnavailableError("No worker is alive, so reports would wait. Start `suffice worker`.")
    return state


@router.get("/metrics", response_class=PlainTextResponse)
@allow("viewer")
def get_metrics(db: Db) -> Response:
    """Prometheus metrics."""
    state = queue_state(db)
    WORKERS.set(state.workers)
    JOBS.labels("queued").set(state.queued_jobs)
    JOBS.labels("running").set(state.running_jobs)
    by_status = select(ReportRow.status, func.count()).group_by(ReportRow.status)
    counts = dict(db.execute(by_status).all())
    for status in get_args(Status):
        REPORTS.labels(status).set(counts.get(status, 0))
    oldest = db.scalar(select(func.min(ReportRow.created_at)).where(ReportRow.status == "queued"))
    LONGEST_WAIT.set((now() - oldest).total_seconds() if oldest else 0)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
