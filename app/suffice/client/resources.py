"""The calls that every family of routes shares."""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import BaseModel

from suffice.client.base import Http
from suffice.errors import SufficeError
from suffice.models.stored import ACTIVE, JobState

type OnProgress = Callable[[float], None] | None


class Resource:
    def __init__(self, http: Http) -> None:
        self._http = http


class Records[Whole: BaseModel, Listed: BaseModel](Resource):
    """What is stored under one path."""

    _path: str
    _whole: type[Whole]
    _listed: type[Listed]
    _main_filter = "dataset_id"

    def get(self, id: str) -> Whole:
        return self._http.get(self._whole, f"{self._path}/{id}")

    def list(self, of: str | None = None, /, **filters: Any) -> Iterator[Listed]:
        """Newest first, with the route's filters. `of` is a dataset's id, or a dataset's name."""
        return self._http.items(self._listed, self._path, **{self._main_filter: of} | filters)


class Deletable[Whole: BaseModel, Listed: BaseModel](Records[Whole, Listed]):
    def delete(self, id: str) -> None:
        self._http.send("DELETE", f"{self._path}/{id}")


class Jobs[Job: JobState, Listed: BaseModel](Deletable[Job, Listed]):
    """Records that a worker fills in."""

    def wait(self, id: str, on_progress: OnProgress = None) -> Job:
        """The record with its result. If it fails or is cancelled, this raises."""
        path, seconds = f"{self._path}/{id}", 0.5 if on_progress else 30
        while (job := self._http.get(self._whole, path, wait=seconds)).status in ACTIVE:
            if on_progress:
                on_progress(job.progress)
        if job.status != "succeeded":
            raise SufficeError(f"{path} ended as {job.status}. {job.error or ''}".strip())
        return job

    def cancel(self, id: str) -> Job:
        return self._http.post(self._whole, f"{self._path}/{id}/cancel")
