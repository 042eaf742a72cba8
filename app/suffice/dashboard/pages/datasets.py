"""Uploading results, and seeing what was read."""

import json
from typing import Annotated

from fastapi import Depends, Request, Response

from suffice.api.deps import Db
from suffice.api.routes.datasets import create_dataset, create_version
from suffice.api.routing import allow
from suffice.api.uploads import Results, ResultsUpload
from suffice.dashboard.forms import FormValues
from suffice.dashboard.listings import entries
from suffice.dashboard.replies import go_to, page
from suffice.dashboard.routing import page_router
from suffice.discovery import shipped
from suffice.models.config import NAMED_POLICIES, ReportConfig
from suffice.models.reading import ReadOptions
from suffice.readers import read_attempts
from suffice.store import datasets

router = page_router()

RELATED = 10


async def _upload(upload: Results, form: FormValues) -> ResultsUpload:
    """The form has a field for each read option, where the API takes them as JSON."""
    options = {key: value for key, value in form.items() if key in ReadOptions.model_fields}
    if len(options.get("scale", ())) == 1:
        options["scale"] = [0, *options["scale"]]
    upload.read = json.dumps(options)
    # A file input that was left empty is still sent.
    if getattr(upload.tasks, "filename", None) == "":
        upload.tasks = None
    return upload


FormUpload = Annotated[ResultsUpload, Depends(_upload)]


@router.post("/datasets")
@allow("runner")
def upload_results(request: Request, upload: FormUpload, db: Db) -> Response:
    return go_to(request, f"/datasets/{create_dataset(upload, db, Response()).id}")


@router.post("/datasets/{id}/versions")
@allow("runner")
def upload_systems(request: Request, id: str, upload: FormUpload, db: Db) -> Response:
    return go_to(request, f"/datasets/{create_version(id, upload, db, Response()).id}")


@router.post("/example")
@allow("runner")
def load_example(request: Request, db: Db) -> Response:
    attempts = read_attempts(shipped("examples/results.csv"))
    name = "Synthetic example"
    earlier = entries(db, "datasets", 1, name=name, content_hash=attempts.content_hash)
    dataset = earlier[0] if earlier else datasets.save_dataset(db, attempts, name)
    return go_to(request, f"/datasets/{dataset.id}")


@router.get("/datasets/{id}")
@allow("viewer")
def dataset_page(request: Request, id: str, db: Db) -> Response:
    dataset = datasets.get_dataset(db, id)
    related = {
        kind: entries(db, kind, RELATED, dataset_id=id) for kind in ("reports", "runs", "gates")
    }
    return page(
        request,
        "dataset.html",
        dataset=dataset,
        systems=sorted(dataset.systems, key=lambda one: -(one.score or 0)),
        related=related,
        defaults=ReportConfig(),
        policies=NAMED_POLICIES,
    )


@router.post("/datasets/{id}/delete")
@allow("runner")
def discard_dataset(request: Request, id: str, db: Db) -> Response:
    datasets.delete_dataset(db, id)
    return go_to(request, "/datasets")
