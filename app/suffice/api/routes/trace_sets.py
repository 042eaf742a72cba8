"""Stored traces and their labels."""

from fastapi import Response, UploadFile

from suffice.api.collection import Collection
from suffice.api.deps import CurrentCaller, CurrentDatabase, Db, Paging
from suffice.api.downloads import download, gives_file
from suffice.api.routing import allow, api_router
from suffice.api.uploads import as_upload
from suffice.grading.inputs import read_labels
from suffice.models.base import Page
from suffice.models.calibration import Label
from suffice.models.stored_grading import LabelCount, TraceSet
from suffice.store import erasure, labels
from suffice.store.records import fetch
from suffice.store.tables.grading import TraceSetRow
from suffice.store.traces import exported_traces

router = api_router("grading")
stored = Collection(router, "/trace-sets", TraceSetRow, TraceSet)
stored.add_list(TraceSet)
stored.add_get()
stored.add_delete(
    "Remove the traces, with their labels, their findings and the judge's replies.",
    erasure.delete_trace_set,
)


@router.get("/trace-sets/{id}/export", **gives_file("jsonl"))
@allow("auditor")
def export_traces(id: str, db: Db, database: CurrentDatabase) -> Response:
    """The raw traces, with secrets unmasked. Sensitive ones are never exported."""
    return download(f"{id}.jsonl", exported_traces(database, fetch(db, TraceSetRow, id)))


@router.post("/trace-sets/{id}/labels")
@allow("annotator")
def add_labels(id: str, file: UploadFile, db: Db, caller: CurrentCaller) -> LabelCount:
    """Add labels. Each replaces its labeller's earlier label of that trace."""
    given = read_labels(as_upload(file, "file"))
    row = fetch(db, TraceSetRow, id, lock=True)
    return LabelCount(labels=labels.save_labels(db, row.id, given, caller.name))


@router.get("/trace-sets/{id}/labels")
@allow("annotator", "auditor")
def list_labels(id: str, db: Db, paging: Paging) -> Page[Label]:
    return paging.query(db, labels.labels_of(fetch(db, TraceSetRow, id).id), Label.model_validate)


@router.delete("/trace-sets/{id}/labels", status_code=204)
@allow("annotator")
def delete_labels(id: str, db: Db) -> None:
    labels.delete_labels(db, fetch(db, TraceSetRow, id).id)
