"""Plans, and verdicts on partial runs, from a server."""

from typing import Any

from suffice.client.resources import Resource
from suffice.models.plans import PartialVerdict, Plan, PlanConfig, VerdictRequest


class Plans(Resource):
    def create(self, dataset_id: str, budget_pct: float, **config: Any) -> Plan:
        """The tasks to run. The keywords are those of `PlanConfig`."""
        body = PlanConfig.parse({"budget_pct": budget_pct, **config})
        return self._http.post(Plan, f"/v1/datasets/{dataset_id}/plans", body)

    def verdict(self, dataset_id: str, **request: Any) -> PartialVerdict:
        """Judge a finished partial run. The keywords are those of `VerdictRequest`."""
        body = VerdictRequest.parse(request)
        return self._http.post(PartialVerdict, f"/v1/datasets/{dataset_id}/verdicts", body)
