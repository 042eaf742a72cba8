"""Starting a run, or picking up the one that a state folder belongs to."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suffice.models.runs import Run, RunConfig, RunnerOptions
from suffice.runner.handle import RunHandle
from suffice.runner.journal import open_journal
from suffice.runner.loop import OnResult, Runner
from suffice.runner.workers import Worker
lazy from suffice.analysis.live import LiveRun, RunSetup
lazy from suffice.attempts import Attempts
lazy from suffice.client import Client


@dataclass(frozen=True)
class Launcher:
    """How to run tasks. Each method finds its run, and works on it until it is over."""

    worker: Worker
    options: RunnerOptions
    state: Path | None = None
    command: list[str] | None = None
    """If given, earlier results count only if they came from the same command."""
    rerun: bool = False
    """Whether a finished run makes way for a new one, since the system may have changed."""
    on_result: OnResult | None = None
    on_start: Callable[[Run], None] | None = None

    def in_process(self, attempts: Attempts, config: RunConfig) -> Run:
        def start(seed: int | None) -> tuple[RunHandle, int | None]:
            seeded = config if seed is None else config.model_copy(update={"seed": seed})
            setup = RunSetup.draw(attempts, seeded)
            return LiveRun(setup), setup.config.seed

        return self._run(start, server=None, dataset=attempts.content_hash, **config.model_dump())

    def on_server(
        self, client: Client, config: RunConfig, dataset: str, dataset_id: Callable[[], str]
    ) -> Run:
        """`dataset` identifies the data, and `dataset_id` is asked only if the run is new."""

        def start(id: str | None) -> tuple[RunHandle, str]:
            id = id or client.runs.create(dataset_id(), **config.model_dump()).id
            return client.runs.open(id), id

        return self._run(start, server=True, dataset=dataset, **config.model_dump())

    def join(self, run: RunHandle) -> Run:
        view = run.get()
        return self._run(lambda _: (run, None), run=view.id, **view.config.model_dump())

    def _run(self, start: Callable[[Any], tuple[RunHandle, Any]], **identity: Any) -> Run:
        """`start` is given what it returned last time, from which it finds the same run."""
        if self.command is not None:
            identity["command"] = self.command
        with open_journal(self.state) as journal:
            if journal:
                if self.rerun and journal.recall("finished") in ("complete", self.options.until):
                    journal.set_aside()
                journal.belong_to(identity)
            run, key = start(journal.recall("key") if journal else None)
            if journal:
                journal.note(key=key, finished=None)
            runner = Runner(run, self.worker, self.options, journal, self.on_result)
            runner.catch_up()
            if self.on_start:
                self.on_start(run.get())
            view = runner.finish()
            if journal:
                journal.note(finished=self.options.until)
            return view
