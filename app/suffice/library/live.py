"""Live comparisons from Python, with no server."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from suffice.analysis.backtest import Backtester
from suffice.analysis.live import LiveRun, RunSetup
from suffice.library.reading import Results, read
from suffice.models.backtest import Backtest, BacktestConfig
from suffice.models.runs import Run, RunConfig, RunnerOptions
from suffice.models.tasks import TaskResult
lazy from suffice.runner.start import Launcher  # Only the runner needs POSIX.
lazy from suffice.runner.workers import CommandWorker, FunctionWorker


def live(source: Results, system: str = "candidate", **config: Any) -> LiveRun:
    """Start comparing a new system with baselines. The keywords are those of `RunConfig`."""
    return LiveRun(RunSetup.draw(read(source), RunConfig.parse({"system": system, **config})))


def backtest(source: Results, **config: Any) -> Backtest:
    """What live stopping would have saved. The keywords are those of `BacktestConfig`."""
    return Backtester(read(source), BacktestConfig.parse(config)).run()


def run(
    source: Any,
    work: Callable[..., Any] | str | Sequence[str],
    *,
    state: str | os.PathLike[str] | None = None,
    on_result: Callable[[TaskResult, Run], None] | None = None,
    **settings: Any,
) -> Run:
    """Call a function, or run a command, on each task until the comparison is decided.

    `source` is a dataset, or a run that `live` or `client.runs` has started. With `state`, a
    folder, an interrupted run goes on where it stopped. The other keywords are those of
    `RunnerOptions` and, for a dataset, of `RunConfig`.
    """
    is_started = callable(getattr(source, "claim", None))
    config = (
        {} if is_started else {k: settings.pop(k) for k in RunConfig.model_fields if k in settings}
    )
    worker = FunctionWorker(work) if callable(work) else CommandWorker(work)
    folder = None if state is None else Path(state)
    launcher = Launcher(worker, RunnerOptions.parse(settings), folder, on_result=on_result)
    if is_started:
        return launcher.join(source)
    return launcher.in_process(read(source), RunConfig.parse(config))
