"""Live runs: a new system's results arrive one by one, until each baseline has a verdict."""

from functools import partial
from typing import Literal

from fastapi import Response

from suffice.api.collection import Collection
from suffice.api.deps import Db, Paging
from suffice.api.downloads import download, gives_file
from suffice.api.routing import allow, api_router
from suffice.models.base import Page
from suffice.models.runs import Claim, ClaimRequest, NewRun, ResultBatch, Run
from suffice.models.stored import Dataset
from suffice.models.tasks import TaskInfo
from suffice.render.export import to_csv
from suffice.store import runs
from suffice.store.records import newest_first
from suffice.store.tables.runs import RunRow

router = api_router("runs")
Collection(router, "/runs", RunRow, Run).add_delete("Remove a run, with its results.")


@router.post("/runs", status_code=201)
@allow("runner")
def create_run(body: NewRun, db: Db, response: Response) -> Run:
    """Draw an order of the tasks, and start comparing. Run `next_tasks`, or claim tasks."""
    run = runs.create_run(db, body)
    response.headers["Location"] = f"/v1/runs/{run.id}"
    return run


@router.get("/runs")
@allow("viewer")
def list_runs(
    db: Db,
    paging: Paging,
    dataset_id: str | None = None,
    system: str | None = None,
    status: Literal["running", "decided"] | None = None,
) -> Page[Run]:
    """Newest first."""
    rows = newest_first(RunRow, dataset_id=dataset_id, system=system, status=status)
    return paging.query(db, rows, partial(runs.show_run, db))


@router.get("/runs/{id}")
@allow("viewer")
def get_run(id: str, db: Db) -> Run:
    return runs.get_run(db, id)


@router.get("/runs/{id}/tasks")
@allow("viewer")
def list_run_tasks(id: str, db: Db, paging: Paging) -> Page[TaskInfo]:
    """Every task without a result, in order, for a harness that needs its list at the start."""
    return paging.page(runs.open_run(db, id).remaining(paging.offset, paging.limit + 1))


@router.post("/runs/{id}/claims")
@allow("runner")
def claim_tasks(id: str, db: Db, body: ClaimRequest | None = None) -> Claim:
    """Lease the next tasks, so that two runners don't pay for one. Results need no claim."""
    return runs.open_run(db, id, lock=True).claim(**dict(body or ClaimRequest()))


@router.post("/runs/{id}/results")
@allow("runner")
def post_results(id: str, body: ResultBatch, db: Db) -> Run:
    """Record results in any order. A repeat counts once; another score for a task is a 409."""
    return runs.post_results(db, id, body.results)


@router.get("/runs/{id}/export", **gives_file("csv"))
@allow("viewer")
def export_run(id: str, db: Db) -> Response:
    """The results so far, as a plain table."""
    return download(f"run-{id}.csv", to_csv(runs.open_run(db, id).attempts()))


@router.post("/runs/{id}/dataset", status_code=201)
@allow("runner")
def add_run_to_dataset(id: str, db: Db, response: Response) -> Dataset:
    """Add a complete run to the latest version of its dataset, as a new version."""
    dataset = runs.add_to_dataset(db, id)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset
