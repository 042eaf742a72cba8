"""One task's result: its tries, and what a table can hold of their outcome."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from suffice.errors import InputError
from suffice.models.runs import RunConfig
from suffice.models.tasks import TaskInfo, TaskResult
from suffice.runner.call import TimedOut
from suffice.runner.workers import Stopped, TaskFailed, Worker

_log = logging.getLogger(__name__)


def attempt(worker: Worker, task: TaskInfo, config: RunConfig, timeout: float | None) -> TaskResult:
    """The last try's result, with the cost of all. It has no score if every try failed."""
    identity = {
        "system": config.system,
        "task": task.task,
        "benchmark": task.benchmark or None,
        "group": task.group,
    }
    wasted = 0.0
    for _ in range(config.retries + 1):
        result = _try(worker, task, identity, timeout)
        if wasted:
            result = result.model_copy(update={"cost": wasted + (result.cost or 0)})
        if result.score is not None:
            break
        wasted = result.cost or 0
    return result


def _try(
    worker: Worker, task: TaskInfo, identity: dict[str, Any], timeout: float | None
) -> TaskResult:
    started = time.perf_counter()

    def result(columns: Mapping[str, Any]) -> TaskResult:
        latency = round(1000 * (time.perf_counter() - started), 1)
        return TaskResult.parse({"latency_ms": latency, **columns, **identity})

    try:
        return result(_columns(worker(task, timeout)))
    except Stopped:
        raise
    except TimedOut:
        # Running out of time is the system's own result, and a second try would flatter it.
        return result({"score": 0, "error": True, "status": "timeout"})
    except (Exception, SystemExit) as error:
        reason = str(error) if isinstance(error, TaskFailed | InputError) else repr(error)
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
