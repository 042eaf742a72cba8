"""What a runner needs of a live run, whether it is in this process or on a server."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from suffice.models.runs import Claim, Run
from suffice.models.tasks import TaskInfo, TaskResult


class RunHandle(Protocol):
    def get(self) -> Run: ...

    def remaining(self) -> list[TaskInfo]: ...

    def claim(self, count: int = 1, **options: Any) -> Claim: ...

    def post(self, results: Iterable[TaskResult | Mapping[str, Any]]) -> Run: ...
