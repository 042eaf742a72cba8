"""Budget reports on a server."""

from collections.abc import Iterator, Mapping
from typing import Any

from suffice.client.resources import Jobs
from suffice.models.config import ReportConfig
from suffice.models.report import Coverage, Holdout, Pair, PairGrid, Sensitivity, Sufficiency
from suffice.models.stored import ReportState, Statement, StoredReport

_PAIRS_A_PAGE = 5000


class Reports(Jobs[StoredReport, ReportState]):
    """The `query` of each question holds the parameters of its route."""

    _path, _whole, _listed = "/v1/reports", StoredReport, ReportState

    def create(
        self, dataset_id: str, config: ReportConfig | Mapping[str, Any] | None = None
    ) -> StoredReport:
        path = f"/v1/datasets/{dataset_id}/reports"
        return self._http.post(StoredReport, path, ReportConfig.parse(config))

    def page(self, id: str) -> bytes:
        """The report as one self-contained HTML page."""
        return self._http.download(f"/reports/{id}/report.html")

    def pairs(self, id: str, **query: Any) -> Iterator[Pair]:
        return self._http.items(Pair, f"/v1/reports/{id}/pairs", **{"limit": _PAIRS_A_PAGE} | query)

    def pair_curve(self, id: str, tested: str, baseline: str, **query: Any) -> list[Pair]:
        path = f"/v1/reports/{id}/pairs/curve"
        return [*self._http.items(Pair, path, tested=tested, baseline=baseline, **query)]

    def pair_grid(self, id: str, **query: Any) -> PairGrid:
        return self._http.get(PairGrid, f"/v1/reports/{id}/pairs/grid", **query)

    def coverage(self, id: str, **query: Any) -> Coverage:
        return self._http.get(Coverage, f"/v1/reports/{id}/coverage", **query)

    def sufficiency(self, id: str, **query: Any) -> Sufficiency:
        return self._http.get(Sufficiency, f"/v1/reports/{id}/sufficiency", **query)

    def statement(self, id: str, **query: Any) -> str:
        return self._http.get(Statement, f"/v1/reports/{id}/statement", **query).statement

    def sensitivity(self, id: str, **query: Any) -> Sensitivity:
        return self._http.get(Sensitivity, f"/v1/reports/{id}/sensitivity", **query)

    def holdout(self, id: str, **query: Any) -> Holdout:
        return self._http.get(Holdout, f"/v1/reports/{id}/holdout", **query)
