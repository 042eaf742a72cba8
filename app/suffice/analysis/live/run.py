"""The rules of a live run: taking results, handing out tasks, and feeding the test."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from suffice.analysis.live.setup import RunSetup
from suffice.analysis.live.state import Progress, TasksInMemory, TaskState, TaskStore
from suffice.analysis.live.view import describe
from suffice.attempts import Attempts
from suffice.core.leaderboard import TIE
from suffice.errors import ConflictError, InputError, LimitError
from suffice.models.runs import NEXT_TASKS, Claim, ClaimRequest, Run
from suffice.models.tasks import TaskInfo, TaskResult

MAX_TAGS = 100
_NOT_KEPT = {"task", "benchmark", "score", "attempt", "system", "group"}


class LiveRun:
    """A new system's comparison with its baselines, which may be looked at after every result.

    It takes no lock: share one between threads only behind your own.
    """

    def __init__(
        self, setup: RunSetup, store: TaskStore | None = None, progress: Progress | None = None
    ) -> None:
        self.setup = setup
        self.progress = progress or Progress()
        self._store = store or TasksInMemory(setup.size)
        self._test = setup.new_test.resumed(self.progress.test)

    @property
    def decided(self) -> bool:
        return bool(self._test.verdict.all())

    def remaining(self, offset: int = 0, limit: int | None = None) -> list[TaskInfo]:
        """The tasks without a result, in the order to run them."""
        end = self.setup.size if limit is None else min(self.setup.size, offset + limit)
        return self._details(self._store.unscored(self.progress.tested, end)[offset:])

    def get(self) -> Run:
        return self._describe(self._upcoming())

    def add(self, task: str, score: float | None = None, **columns: Any) -> Run:
        """Record one result. `columns` are the plain table's, such as `cost` or `error`."""
        return self.post([{"task": task, "score": score, **columns}])

    def post(self, results: Iterable[TaskResult | Mapping[str, Any]]) -> Run:
        """Record results, in any order and any number of times. If one is refused, none is kept."""
        parsed = [TaskResult.parse(result) for result in results]
        positions = [self._position(result) for result in parsed]
        states = {state.position: state for state in self._store.get(positions)}
        accepted = []
        for position, result in zip(positions, parsed, strict=True):
            if (state := self._apply(states[position], result)) is not None:
                states[position] = state
                accepted.append((state, result))

        self._admit_tags([result for _, result in accepted])
        self._store.put({state.position: state for state, _ in accepted}.values())
        self._count(accepted)
        upcoming = self._upcoming()
        self._feed(upcoming[0].position if upcoming else self.setup.size, states)
        return self._describe(upcoming)

    def claim(self, count: int = 1, **options: Any) -> Claim:
        """Lease the first tasks that nobody holds. The options are those of `ClaimRequest`."""
        request = ClaimRequest.parse({"count": count, **options})
        tasks, now = self.setup.tasks, datetime.now(UTC)
        until = now + timedelta(seconds=request.lease_seconds)
        held = self._store.get([tasks.position(task) for task in request.renew])
        renewed = until if request.lease_seconds else None
        self._store.put(replace(e, claimed_until=renewed) for e in held if e.score is None)

        done = self.progress.observed == self.setup.size
        done |= self.decided and request.until == "decided"
        free = [] if done else self._store.unscored(self.progress.tested, request.count, now)
        self._store.put(replace(state, claimed_until=until) for state in free)
        details = self._details(free)
        labels = [detail.label for detail in details]
        return Claim(tasks=labels, details=details, expires_at=until, done=done)

    def attempts(self) -> Attempts:
        """The results so far, as a table that every other function takes."""
        names = self.setup.tasks
        rows = [
            {
                **(state.result or {}),
                "system": self.setup.config.system,
                "benchmark": names.benchmarks[state.position],
                "task": names.ids[state.position],
                "score": state.score,
            }
            for state in self._store.results()
        ]
        tasks = {"benchmark": names.benchmarks, "task": names.ids, "group": names.groups}
        frame = pd.DataFrame(rows or {"system": [], "task": [], "score": []}, dtype=object)
        if "date" in frame:
            frame["date"] = pd.to_datetime(frame["date"], format="ISO8601")
        return Attempts.of(frame, pd.DataFrame(tasks))

    def _position(self, result: TaskResult) -> int:
        system = (result.model_extra or {}).get("system")
        if system not in (None, self.setup.config.system):
            raise InputError(
                f"The result for task {result.task!r} is {system!r}'s, and this run is"
                f" {self.setup.config.system!r}'s. Leave out `system`, or post to the other run."
            )
        return self.setup.tasks.position(result.task, result.benchmark)

    def _apply(self, state: TaskState, result: TaskResult) -> TaskState | None:
        """A task's state after a result, or None if the result says nothing new."""
        if state.score is not None:
            if result.score is not None and abs(result.score - state.score) > TIE:
                raise ConflictError(
                    f"Task {result.task!r} already has the score {state.score:g}, so it can't take"
                    f" {result.score:g}. For several trials, post their mean once."
                )
            return None
        score, errors = result.score, state.errors
        if score is None:
            errors = errors + 1 if result.attempt is None else result.attempt
            if errors <= state.errors:
                return None
            if errors <= self.setup.config.retries:
                return TaskState(state.position, errors=errors)
        columns = result.model_dump(mode="json", exclude=_NOT_KEPT, exclude_none=True)
        columns |= {tag: str(columns[tag]) for tag in columns.keys() & (result.model_extra or ())}
        return TaskState(state.position, score or 0.0, errors, result=columns)

    def _admit_tags(self, results: list[TaskResult]) -> None:
        """Each becomes a column of the dataset, for every system."""
        tags = set(self.progress.tags).union(*(result.model_extra or () for result in results))
        if len(tags := tags - _NOT_KEPT) > MAX_TAGS:
            raise LimitError(
                f"A run's results can have {MAX_TAGS} different tags. Send fewer keys."
            )
        self.progress.tags = sorted(tags)

    def _count(self, accepted: list[tuple[TaskState, TaskResult]]) -> None:
        progress = self.progress
        retrying = set(progress.retrying)
        for state, result in accepted:
            if state.score is None:
                retrying.add(state.position)
            else:
                retrying.discard(state.position)
                progress.observed += 1
                progress.errors_scored_zero += bool(result.error) and state.score == 0
        progress.retrying = sorted(retrying)
        tallies = progress.tallies()
        for measure, tally in tallies.items():
            expected = self.setup.expected.get(measure)
            for state, result in accepted:
                likely = 0.0 if expected is None else float(expected[state.position])
                tally.add(getattr(result, measure), likely, state.score is not None)
        progress.spending = {name: vars(tally) for name, tally in tallies.items()}

    def _feed(self, end: int, at_hand: dict[int, TaskState]) -> None:
        """Give the test the order up to its first gap. Quick tasks are not a random sample."""
        setup, start = self.setup, self.progress.tested
        if end == start:
            return
        stored = self._store.get([i for i in range(start, end) if i not in at_hand])
        states = at_hand | {state.position: state for state in stored}
        for first in range(start, end, 1024):
            steps = slice(first, min(end, first + 1024))
            scores = np.array([[states[i].score] for i in range(steps.start, steps.stop)])
            census_left = np.array(setup.census - first)
            self._test.advance(
                scores, setup.baselines[steps], setup.predictions[steps], census_left
            )
        self.progress.tested, self.progress.test = end, self._test.state()

    def _details(self, states: list[TaskState]) -> list[TaskInfo]:
        positions = [state.position for state in states]
        return self.setup.tasks.details(positions, self.setup.expected.get("cost"))

    def _upcoming(self) -> list[TaskState]:
        return self._store.unscored(self.progress.tested, NEXT_TASKS)

    def _describe(self, upcoming: list[TaskState]) -> Run:
        return describe(self.setup, self.progress, self._test, upcoming)
