"""Leaderboards and comparisons of a dataset, and the price tables that they can use."""

from fastapi import Depends, Response

from suffice.analysis import comparing
from suffice.api.collection import Collection
from suffice.api.deps import Db
from suffice.api.downloads import Markdown
from suffice.api.routing import allow, api_router
from suffice.models.comparison import CompareConfig, Comparison
from suffice.models.prices import PriceTable
from suffice.models.standings import LeaderboardConfig, Standings
from suffice.render.comparing.files import audit_markdown
from suffice.store import prices
from suffice.store.datasets import load_attempts
from suffice.store.records import read
from suffice.store.tables.gates import PriceTableRow

router = api_router("comparisons")
Collection(router, "/prices", PriceTableRow, PriceTable).add_list(PriceTable)


async def _keep_no_copy(response: Response) -> None:
    """A question changes nothing, so a retry can be answered anew."""
    response.headers["Cache-Control"] = "no-store"


QUESTION = [Depends(_keep_no_copy)]


@router.post("/datasets/{id}/leaderboard", dependencies=QUESTION)
@allow("viewer")
def rank_systems(id: str, db: Db, config: LeaderboardConfig | None = None) -> Standings:
    """Every system with its interval, plausible ranks, reliability and spend. Stores nothing."""
    config = prices.with_prices(db, config or LeaderboardConfig())
    return comparing.leaderboard(load_attempts(db, id), config)


@router.post("/datasets/{id}/comparisons", dependencies=QUESTION)
@allow("viewer")
def compare_systems(id: str, config: CompareConfig, db: Db) -> Comparison:
    """Two systems, overall and in each slice. Stores nothing."""
    return comparing.compare(load_attempts(db, id), prices.with_prices(db, config))


@router.post("/datasets/{id}/comparisons/audit", response_class=Markdown, dependencies=QUESTION)
@allow("viewer")
def audit_comparison(id: str, config: CompareConfig, db: Db) -> str:
    """The same comparison as an audit report."""
    return audit_markdown(compare_systems(id, config, db))


@router.post("/prices", status_code=201)
@allow("runner")
def create_price_table(table: PriceTable, db: Db, response: Response) -> PriceTable:
    """Store a version. Sending it again is harmless; other prices under it are a 409."""
    prices.save_prices(db, table)
    response.headers["Location"] = f"/v1/prices/{table.version}"
    return table


@router.get("/prices/{version}")
@allow("viewer")
def get_price_table(version: str, db: Db) -> PriceTable:
    return read(db, PriceTable, PriceTableRow, version)
