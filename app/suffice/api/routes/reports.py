"""Asking for a budget report, and following it."""

from typing import Annotated

from fastapi import Form, Request, Response
from starlette.concurrency import run_in_threadpool

from suffice.api.collection import Collection
from suffice.api.deps import CurrentSettings, Db
from suffice.api.routing import allow, api_router, followed, follows
from suffice.api.uploads import Results, TextOrFile, parse_field
from suffice.api.waiting import waits_for
from suffice.jobs.tasks.reports import submit_report
from suffice.models.config import ReportConfig
from suffice.models.stored import ReportState, Status, StoredReport
from suffice.store.datasets import save_dataset
from suffice.store.records import read
from suffice.store.tables.reports import ReportRow

router = api_router("reports")
stored = Collection(router, "/reports", ReportRow, StoredReport)
stored.add_list(ReportState, dataset_id=str, status=Status)
stored.add_cancel("runner")
stored.add_delete("Remove a report, stopping it if need be. Its dataset stays.")


@router.post("/reports", status_code=202)
@allow("runner")
def create_report(
    upload: Results,
    db: Db,
    settings: CurrentSettings,
    response: Response,
    config: Annotated[TextOrFile, Form(description="A ReportConfig, as JSON.")] = None,
) -> StoredReport:
    """Store results as a dataset, and queue a report on them."""
    parsed = parse_field(ReportConfig, config, "config")
    dataset = save_dataset(db, upload.attempts(), upload.dataset_name)
    return create_dataset_report(dataset.id, db, settings, response, parsed)


@router.post("/datasets/{id}/reports", status_code=202)
@allow("runner")
def create_dataset_report(
    id: str,
    db: Db,
    settings: CurrentSettings,
    response: Response,
    config: ReportConfig | None = None,
) -> StoredReport:
    """Queue a report on a stored dataset. One that repeats a finished report succeeds at once."""
    return stored.created(response, submit_report(db, settings, id, config or ReportConfig()))


@router.get("/reports/{id}", dependencies=[waits_for(ReportRow)])
@allow("viewer")
@follows(ReportRow)
async def get_report(id: str, request: Request, db: Db) -> StoredReport:
    if (state := followed(request)) and state.status != "succeeded":
        return StoredReport.model_validate(state, from_attributes=True)
    return await run_in_threadpool(read, db, StoredReport, ReportRow, id)
