"""Backtests: what live stopping would have saved on a dataset's history."""

from fastapi import Response

from suffice.analysis.backtest import Backtester
from suffice.api.collection import Collection
from suffice.api.deps import CurrentSettings, Db
from suffice.api.routing import allow, api_router
from suffice.jobs.tasks.backtests import run_backtest
from suffice.models.backtest import BacktestConfig, BacktestState, StoredBacktest
from suffice.store.datasets import load_attempts
from suffice.store.tables.runs import BacktestRow

router = api_router("backtests")
stored = Collection(router, "/backtests", BacktestRow, StoredBacktest)
stored.add_list(BacktestState, dataset_id=str)
stored.add_get()
stored.add_delete("Remove it, and stop it if it is still running.")


@router.post("/datasets/{id}/backtests", status_code=202)
@allow("runner")
def create_backtest(
    id: str,
    db: Db,
    settings: CurrentSettings,
    response: Response,
    config: BacktestConfig | None = None,
) -> StoredBacktest:
    """Queue a replay of live stopping, for each system against an earlier one."""
    config = config or BacktestConfig()
    # Bad settings are refused now, and not by the worker.
    Backtester(load_attempts(db, id), config)
    row = BacktestRow(dataset_id=id, config=config.model_dump())
    return stored.created(response, run_backtest.submit(db, settings, row))
