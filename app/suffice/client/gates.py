"""Gate decisions on a server."""

from typing import Any

from suffice.client.resources import Records
from suffice.models.gate import Gate, GateConfig, GateListing


class Gates(Records[Gate, GateListing]):
    """A decision can't be changed or deleted."""

    _path, _whole, _listed = "/v1/gates", Gate, GateListing

    def create(self, dataset_id: str, candidate: str, baseline: str, **settings: Any) -> Gate:
        """Decide and store a gate. The settings are those of `suffice.gate`."""
        config = GateConfig.parse({"candidate": candidate, "baseline": baseline, **settings})
        return self._http.post(Gate, f"/v1/datasets/{dataset_id}/gates", config)

    def summary(self, id: str) -> str:
        """Markdown for a pull request."""
        return self._http.download(f"/v1/gates/{id}/summary").decode()

    def audit(self, id: str) -> str:
        """The audit report as Markdown. As data, it is what `get` returns."""
        return self._http.download(f"/v1/gates/{id}/audit").decode()

    def junit(self, id: str) -> str:
        return self._http.download(f"/v1/gates/{id}/junit").decode()
