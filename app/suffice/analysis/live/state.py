"""What changes as a live run goes on: the state of each task, and a few sums."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from suffice.analysis.board import SPEND_MEASURES
from suffice.analysis.live.spending import Tally


@dataclass(frozen=True)
class TaskState:
    position: int
    score: float | None = None
    errors: int = 0
    """The tries that ended in an error with no score."""
    claimed_until: datetime | None = None
    result: dict[str, Any] | None = None
    """The columns that came with the score."""

    def is_free(self, now: datetime) -> bool:
        return self.claimed_until is None or self.claimed_until <= now


class TaskStore(Protocol):
    """The states of a run's tasks. No call but `results` may take longer as the run goes on."""

    def get(self, positions: Sequence[int]) -> list[TaskState]: ...

    def put(self, states: Iterable[TaskState]) -> None: ...

    def unscored(self, start: int, limit: int, free_at: datetime | None = None) -> list[TaskState]:
        """The first states from `start` with no score, and if asked no claim at that time."""

    def results(self) -> list[TaskState]:
        """The states that have a score, in order."""


class TasksInMemory:
    def __init__(self, size: int) -> None:
        self._states: dict[int, TaskState] = {}
        self._unscored = bytearray([True]) * size

    def get(self, positions: Sequence[int]) -> list[TaskState]:
        return [self._state(position) for position in positions]

    def put(self, states: Iterable[TaskState]) -> None:
        for state in states:
            self._states[state.position] = state
            self._unscored[state.position] = state.score is None

    def unscored(self, start: int, limit: int, free_at: datetime | None = None) -> list[TaskState]:
        found: list[TaskState] = []
        while len(found) < limit and (position := self._unscored.find(True, start)) >= 0:
            state, start = self._state(position), position + 1
            if free_at is None or state.is_free(free_at):
                found.append(state)
        return found

    def results(self) -> list[TaskState]:
        return self.get([i for i, unscored in enumerate(self._unscored) if not unscored])

    def _state(self, position: int) -> TaskState:
        return self._states.get(position) or self._states.setdefault(position, TaskState(position))


@dataclass
class Progress:
    """The run's sums, as plain JSON. A stored run holds these, so keep their names readable."""

    tested: int = 0
    """The length of the order's unbroken prefix of scores, which the test has seen."""
    observed: int = 0
    errors_scored_zero: int = 0
    retrying: list[int] = field(default_factory=list)
    """The positions of tasks that errored and wait for another try."""
    tags: list[str] = field(default_factory=list)
    test: dict[str, Any] = field(default_factory=dict)
    spending: dict[str, dict[str, float]] = field(default_factory=dict)

    def tallies(self) -> dict[str, Tally]:
        return {name: Tally(**self.spending.get(name, {})) for name in SPEND_MEASURES}
