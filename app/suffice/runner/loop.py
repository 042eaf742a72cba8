"""Running a live run's tasks, a few at a time, until it is decided."""

import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from suffice import words
from suffice.errors import ConflictError, InputError, SufficeError, UnavailableError
from suffice.models.runs import MAX_BATCH, Run, RunnerOptions
from suffice.models.tasks import TaskInfo, TaskResult
from suffice.runner.call import TimedOut
from suffice.runner.handle import RunHandle
from suffice.runner.journal import Journal
from suffice.runner.workers import Stopped, TaskFailed, Worker, in_background

# Leases are short and renewed, so the tasks of a runner that dies are soon free again.
LEASE_SECONDS = 60
RENEW_SECONDS = 10
# How often a runner with a free slot asks whether another has given up a task.
POLL_SECONDS = 1
# How long tasks go on running while the server can't be reached.
OUTAGE_SECONDS = 600

Reply = TypeVar("Reply")
OnResult = Callable[[TaskResult, Run], None]
_log = logging.getLogger(__name__)


class _Outcome(NamedTuple):
    result: TaskResult
    failed: bool
    """Whether every try ended with no score."""


class Runner:
    def __init__(
        self,
        run: RunHandle,
        worker: Worker,
        options: RunnerOptions,
        journal: Journal | None = None,
        on_result: OnResult | None = None,
    ) -> None:
        self._run, self._worker, self._options = run, worker, options
        self._journal, self._on_result = journal, on_result
        self._config = run.get().config
        self._running: dict[Future[_Outcome], str] = {}
        # Failures are not scored until some task works: a broken command says nothing of a system.
        self._failed: dict[str, TaskResult] = {}

    def catch_up(self) -> None:
        """Post what the journal holds, and give back the tasks that were cut short."""
        if journal := self._journal:
            for start in range(0, len(journal.results), MAX_BATCH):
                self._post(journal.results[start : start + MAX_BATCH])
            self._run.claim(0, renew=journal.recall("held") or [], lease_seconds=0)

    def finish(self) -> Run:
        try:
            while self._start_tasks():
                self._collect()
            self._worker.stop()
            while self._running:
                self._collect()
        finally:
            self._worker.stop()
            with suppress(SufficeError):
                self._run.claim(0, renew=self._held(), lease_seconds=0)
                if self._journal:
                    self._journal.note(held=[])
        return self._run.get()

    def _held(self) -> list[str]:
        return [*self._running.values(), *self._failed]

    def _start_tasks(self) -> bool:
        """Fill the free slots, and say whether the run goes on."""
        options = self._options
        # Quick failures come back before slow successes, so hear from every task before giving up.
        paused = 0 < options.max_errors <= len(self._failed)
        if paused and not self._running:
            label, last = list(self._failed.items())[-1]
            raise InputError(
                f"{words.count(len(self._failed), 'task')} in a row failed, so the run stopped and"
                f" scored none of them. The last was {label!r}, with {last.status!r}. Fix the cause"
                " and run again, or set --max-errors 0 to score such tasks 0."
            )
        count = 0 if paused else options.concurrency - len(self._running)
        lease = {"renew": self._held(), "lease_seconds": LEASE_SECONDS, "until": options.until}
        claim = _patiently(lambda: self._run.claim(count, **lease))
        for task in claim.details:
            self._running[in_background(partial(self._attempt, task))] = task.label
        if self._journal and claim.details:
            self._journal.note(held=self._held())
        return not claim.done

    def _collect(self) -> None:
        if not self._running:
            if not self._failed:
                time.sleep(POLL_SECONDS)
            self._record_failures()
            return
        is_full = len(self._running) == self._options.concurrency
        finished, _ = wait(
            self._running, RENEW_SECONDS if is_full else POLL_SECONDS, FIRST_COMPLETED
        )
        for future in [future for future in self._running if future in finished]:
            label = self._running.pop(future)
            try:
                result, failed = future.result()
            except Stopped:
                self._run.claim(0, renew=[label], lease_seconds=0)
                continue
            if failed and self._options.max_errors:
                self._failed[label] = result
            else:
                self._record_failures()
                self._record(result)

    def _record_failures(self) -> None:
        for label in list(self._failed):
            self._record(self._failed.pop(label))

    def _record(self, result: TaskResult) -> None:
        if self._journal:
            self._journal.append(result)
        run = self._post([result])
        if self._on_result:
            self._on_result(result, run)

    def _post(self, results: list[TaskResult]) -> Run:
        try:
            return _patiently(lambda: self._run.post(results))
        except ConflictError:
            # Another runner took a task over when our lease ran out. Its result stands.
            if len(results) > 1:
                for result in results:
                    self._post([result])
            return self._run.get()

    def _attempt(self, task: TaskInfo) -> _Outcome:
        """A task's result after its retries."""
        identity = {
            "system": self._config.system,
            "task": task.task,
            "benchmark": task.benchmark or None,
            "group": task.group,
        }
        wasted = 0.0
        for _ in range(self._config.retries + 1):
            result = self._try(task, identity)
            if wasted:
                result = result.model_copy(update={"cost": wasted + (result.cost or 0)})
            if result.score is not None:
                return _Outcome(result, failed=False)
            wasted = result.cost or 0
        return _Outcome(result.model_copy(update={"score": 0.0}), failed=True)

    def _try(self, task: TaskInfo, identity: dict[str, Any]) -> TaskResult:
        started = time.perf_counter()

        def result(columns: Mapping[str, Any]) -> TaskResult:
            latency = round(1000 * (time.perf_counter() - started), 1)
            return TaskResult.parse({"latency_ms": latency, **columns, **identity})

        try:
            outcome = self._worker(task, self._options.timeout)
            return result(_columns(outcome))
        except Stopped:
            raise
        except TimedOut:
            # Running out of time is the system's own result, and a second try would flatter it.
            return result({"score": 0, "error": True, "status": "timeout"})
        except (Exception, SystemExit) as error:
            explained = isinstance(error, TaskFailed | InputError)
            reason = str(error) if explained else repr(error)
            return result({"error": True, "status": reason.replace("\0", "")[:500]})


def _columns(outcome: Any) -> dict[str, Any]:
    """What a table can hold of an outcome. A transcript or a bad cost is no reason to score 0."""
    if not isinstance(outcome, Mapping):
        return {"score": outcome}
    columns = {"score": outcome.get("score")}
    for name, value in outcome.items():
        if name == "score" or value is None:
            continue
        is_tag = name not in TaskResult.model_fields
        try:
            TaskResult.parse({"task": "", "score": 0, name: value})
        except InputError as error:
            if not is_tag:
                _log.warning("A result's column is left out. %s.", error)
        else:
            # A numpy number could not be written as JSON.
            columns[name] = str(value) if is_tag else value
    return columns


def _patiently(request: Callable[[], Reply]) -> Reply:
    """Wait out a server's restart, since giving up would end tasks that are being paid for."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while time.monotonic() < deadline:
        try:
            return request()
        except UnavailableError as error:
            _log.warning("%s Trying again.", error)
            time.sleep(POLL_SECONDS)
    return request()
