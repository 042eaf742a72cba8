"""Moved to `suffice.models.tasks`."""

from suffice.models.tasks import TaskInfo, TaskResult

__all__ = ["TaskInfo", "TaskResult"]
