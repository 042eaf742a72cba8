"""Running a live run's tasks, a few at a time, until it is decided."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial

from suffice import words
from suffice.errors import ConflictError, InputError, SufficeError, UnavailableError
from suffice.models.runs import MAX_BATCH, Run, RunnerOptions
from suffice.models.tasks import TaskResult
from suffice.runner.attempt import attempt
from suffice.runner.handle import RunHandle
from suffice.runner.journal import Journal
from suffice.runner.workers import Stopped, Worker, in_background

# Leases are short and renewed, so the tasks of a runner that dies are soon free again.
LEASE_SECONDS = 60
RENEW_SECONDS = 10
# How often a runner with a free slot asks whether another has given up a task.
POLL_SECONDS = 1
# How long tasks go on running while the server can't be reached.
OUTAGE_SECONDS = 600

type OnResult = Callable[[TaskResult, Run], None]
_log = logging.getLogger(__name__)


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
        self._running: dict[Future[TaskResult], str] = {}
        self._renew_at = 0.0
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
        # Not with every claim, which would make each cost as much as the tasks that are held.
        renew = []
        if time.monotonic() >= self._renew_at:
            renew, self._renew_at = self._held(), time.monotonic() + RENEW_SECONDS
        lease = {"renew": renew, "lease_seconds": LEASE_SECONDS, "until": options.until}
        claim = _patiently(lambda: self._run.claim(count, **lease))
        for task in claim.details:
            work = partial(attempt, self._worker, task, self._config, options.timeout)
            self._running[in_background(work)] = task.label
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
                result = future.result()
            except Stopped:
                self._run.claim(0, renew=[label], lease_seconds=0)
                continue
            if result.score is None and self._options.max_errors:
                self._failed[label] = result
            else:
                self._record_failures()
                self._record(result)

    def _record_failures(self) -> None:
        for label in list(self._failed):
            self._record(self._failed.pop(label))

    def _record(self, result: TaskResult) -> None:
        if result.score is None:
            result = result.model_copy(update={"score": 0.0})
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


def _patiently[Reply](request: Callable[[], Reply]) -> Reply:
    """Wait out a server's restart, since giving up would end tasks that are being paid for."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while time.monotonic() < deadline:
        try:
            return request()
        except UnavailableError as error:
            _log.warning("%s Trying again.", error)
            time.sleep(POLL_SECONDS)
    return request()
