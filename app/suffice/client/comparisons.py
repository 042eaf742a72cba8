"""Leaderboards, comparisons and price tables on a server."""

from collections.abc import Iterator, Mapping
from typing import Any

from suffice.client.resources import Resource
from suffice.models.comparison import CompareConfig, Comparison
from suffice.models.prices import PriceTable
from suffice.models.standings import LeaderboardConfig, Standings


class Comparisons(Resource):
    """The settings are those of `suffice.leaderboard` and `suffice.compare`."""

    def leaderboard(self, dataset_id: str, **settings: Any) -> Standings:
        config = LeaderboardConfig.parse(settings)
        return self._http.post(Standings, f"/v1/datasets/{dataset_id}/leaderboard", config)

    def compare(
        self, dataset_id: str, candidate: str, baseline: str, **settings: Any
    ) -> Comparison:
        config = CompareConfig.parse({"candidate": candidate, "baseline": baseline, **settings})
        return self._http.post(Comparison, f"/v1/datasets/{dataset_id}/comparisons", config)

    def add_prices(self, table: PriceTable | Mapping[str, Any]) -> PriceTable:
        """Store a price table, so that `prices=VERSION` can name it."""
        return self._http.post(PriceTable, "/v1/prices", PriceTable.parse(table))

    def get_prices(self, version: str) -> PriceTable:
        return self._http.get(PriceTable, f"/v1/prices/{version}")

    def list_prices(self) -> Iterator[PriceTable]:
        """Newest first."""
        return self._http.items(PriceTable, "/v1/prices")
