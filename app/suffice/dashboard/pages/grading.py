"""Gradings with their traces, and a judge's calibrations."""

from typing import Annotated

from fastapi import Path, Request, Response

from suffice.api.deps import CurrentCaller, Db, Paging
from suffice.api.routes.gradings import get_graded_trace, list_graded_attempts
from suffice.api.routing import allow
from suffice.dashboard.replies import page
from suffice.dashboard.routing import page_router
from suffice.models.cases import Name
from suffice.models.stored_grading import StoredCalibration, StoredGrading
from suffice.store.records import newest_first, read
from suffice.store.tables.grading import CalibrationRow, GradingRow

router = page_router()

TRACE_ROLES = vars(get_graded_trace)["roles"]


@router.get("/gradings/{id}")
@allow("viewer")
def grading_page(
    request: Request,
    id: str,
    db: Db,
    paging: Paging,
    caller: CurrentCaller,
    system: Name = "",
    flagged: bool = False,
) -> Response:
    grading, attempts = read(db, StoredGrading, GradingRow, id), None
    if grading.result and grading.trace_set_id:
        attempts = list_graded_attempts(
            id, db, paging, caller, system=system or None, flagged=flagged or None
        )
    return page(
        request,
        "grading.html",
        grading=grading,
        attempts=attempts,
        paging=paging,
        filters={"system": system, "flagged": flagged},
        may_open=caller.has(*TRACE_ROLES),
    )


@router.get("/gradings/{id}/traces/{position}")
@allow(*TRACE_ROLES)
def trace_page(
    request: Request,
    id: str,
    position: Annotated[int, Path(ge=0, lt=2**31)],
    db: Db,
    caller: CurrentCaller,
) -> Response:
    trace = get_graded_trace(id, position, db, caller)
    grading = read(db, StoredGrading, GradingRow, id)
    return page(request, "trace.html", trace=trace, grading=grading)


@router.get("/calibrations/{id}")
@allow("viewer")
def calibration_page(request: Request, id: str, db: Db, caller: CurrentCaller) -> Response:
    calibration, graded = read(db, StoredCalibration, CalibrationRow, id), None
    if calibration.trace_set_id and caller.has(*TRACE_ROLES):
        # A disagreement's trace is shown by a grading of the same traces, if there is one.
        same = newest_first(GradingRow, trace_set_id=calibration.trace_set_id, status="succeeded")
        graded = db.scalar(same.limit(1))
    return page(request, "calibration.html", job=calibration, graded=graded)
