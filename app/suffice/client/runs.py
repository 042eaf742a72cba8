"""Live runs and backtests on a server."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from suffice.client.base import Http
from suffice.client.resources import Deletable, Jobs, OnProgress
from suffice.models.backtest import Backtest, BacktestConfig, BacktestState, StoredBacktest
from suffice.models.runs import Claim, ClaimRequest, NewRun, ResultBatch, Run
from suffice.models.stored import Dataset
from suffice.models.tasks import TaskInfo, TaskResult


@dataclass(frozen=True)
class RemoteRun:
    """A run on a server, with the same methods as `suffice.live` gives in process."""

    _http: Http
    id: str

    @property
    def decided(self) -> bool:
        return self.get().status == "decided"

    def remaining(self) -> list[TaskInfo]:
        """The tasks without a result, in the order to run them."""
        return list(self._http.items(TaskInfo, f"{self._path}/tasks", limit=10_000))

    def get(self) -> Run:
        return self._http.get(Run, self._path)

    def add(self, task: str, score: float | None = None, **columns: Any) -> Run:
        """Record one result. `columns` are the plain table's, such as `cost` or `error`."""
        return self.post([{"task": task, "score": score, **columns}])

    def post(self, results: Iterable[TaskResult | Mapping[str, Any]]) -> Run:
        body = ResultBatch.parse({"results": list(results)})
        # A scored or numbered attempt counts once, however often it arrives.
        repeatable = all(r.score is not None or r.attempt is not None for r in body.results)
        return self._http.post(Run, f"{self._path}/results", body, repeatable=repeatable)

    def claim(self, count: int = 1, **options: Any) -> Claim:
        """Lease the first tasks that nobody holds. The options are those of `ClaimRequest`."""
        body = ClaimRequest.parse({"count": count, **options})
        return self._http.post(Claim, f"{self._path}/claims", body)

    def export(self) -> bytes:
        """The results so far, as CSV."""
        return self._http.download(f"{self._path}/export")

    def add_to_dataset(self) -> Dataset:
        """Save a complete run as a new version of its dataset."""
        return self._http.post(Dataset, f"{self._path}/dataset")

    def delete(self) -> None:
        self._http.send("DELETE", self._path)

    @property
    def _path(self) -> str:
        return f"/v1/runs/{self.id}"


class _Backtests(Jobs[StoredBacktest, BacktestState]):
    _path, _whole, _listed = "/v1/backtests", StoredBacktest, BacktestState


class Runs(Deletable[Run, Run]):
    _path, _whole, _listed = "/v1/runs", Run, Run

    def create(self, dataset_id: str, system: str = "candidate", **config: Any) -> RemoteRun:
        """Start a live run. The keywords are those of `RunConfig`."""
        body = NewRun.parse({"dataset_id": dataset_id, "system": system, **config})
        return self.open(str(self._http.post(Run, "/v1/runs", body).id))

    def open(self, id: str) -> RemoteRun:
        """Join a run that has been started."""
        return RemoteRun(self._http, id)

    def backtest(self, dataset_id: str, on_progress: OnProgress = None, **config: Any) -> Backtest:
        """Queue a backtest and wait for it. The keywords are those of `BacktestConfig`."""
        path = f"/v1/datasets/{dataset_id}/backtests"
        queued = self._http.post(StoredBacktest, path, BacktestConfig.parse(config))
        result = _Backtests(self._http).wait(queued.id, on_progress).result
        assert result is not None
        return result
