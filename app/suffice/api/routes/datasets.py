"""Datasets and their versions."""

from typing import Literal

from fastapi import Response

from suffice.analysis.versions import add_systems, diff_versions
from suffice.api.collection import Collection
from suffice.api.deps import Db
from suffice.api.downloads import download, gives_file
from suffice.api.routing import allow, api_router
from suffice.api.uploads import Results
from suffice.errors import ConflictError
from suffice.models.stored import Dataset, DatasetVersion
from suffice.models.summary import VersionDiff
from suffice.render.export import to_csv, to_parquet
from suffice.store import datasets
from suffice.store.records import fetch
from suffice.store.tables.datasets import DatasetRow

router = api_router("datasets")
stored = Collection(router, "/datasets", DatasetRow, Dataset)
stored.add_list(DatasetVersion, name=str)
stored.add_get()
stored.add_delete(
    "Remove this version with its reports and runs. Other versions, and gates, stay.",
    datasets.delete_dataset,
)


@router.post("/datasets", status_code=201)
@allow("runner")
def create_dataset(upload: Results, db: Db, response: Response) -> Dataset:
    """Store results as the first version of a dataset."""
    dataset = datasets.save_dataset(db, upload.attempts(), upload.dataset_name)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.post("/datasets/{id}/versions", status_code=201)
@allow("runner")
def create_version(id: str, upload: Results, db: Db, response: Response) -> Dataset:
    """Make a new version, in which the uploaded systems are added or replace those so named."""
    parent, base = fetch(db, DatasetRow, id), datasets.load_attempts(db, id)
    attempts = add_systems(base, upload.attempts(base))
    dataset = datasets.save_dataset(db, attempts, upload.name or parent.name, parent_id=id)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.get("/datasets/{id}/diff")
@allow("viewer")
def diff_dataset(id: str, db: Db, against: str | None = None) -> VersionDiff:
    """What this version changes, against another's id or by default against its parent."""
    against = against or fetch(db, DatasetRow, id).parent_id
    if against is None:
        raise ConflictError("This version has no parent. Name another version in `against`.")
    return diff_versions(datasets.load_attempts(db, against), datasets.load_attempts(db, id))


@router.get("/datasets/{id}/export", **gives_file("csv", "parquet"))
@allow("viewer")
def export_dataset(id: str, db: Db, format: Literal["csv", "parquet"] = "csv") -> Response:
    """The attempts as a plain table, which reads back to the same content hash."""
    write = to_csv if format == "csv" else to_parquet
    return download(f"{id}.{format}", write(datasets.load_attempts(db, id)))
