"""Running a queued backtest."""

from suffice.analysis.backtest import Backtester
from suffice.jobs.queue import Job, task
from suffice.models.backtest import BacktestConfig
from suffice.store.datasets import load_attempts
from suffice.store.records import end_job
from suffice.store.tables.runs import BacktestRow


@task(BacktestRow)
def run_backtest(job: Job[BacktestRow]) -> None:
    with job.locked() as (db, row):
        attempts, config = load_attempts(db, row.dataset_id), BacktestConfig.parse(row.config)
    result = Backtester(attempts, config).run(job.progress)
    with job.locked() as (db, row):
        row.result = result.model_dump(mode="json")
        end_job(db, row, "succeeded")
