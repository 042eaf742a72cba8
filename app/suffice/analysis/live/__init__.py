"""A live run. Its rules are here; a store keeps its tasks, in memory or in Postgres."""

from suffice.analysis.live.run import LiveRun
from suffice.analysis.live.setup import RunSetup
from suffice.analysis.live.state import Progress, TaskState

__all__ = ["LiveRun", "Progress", "RunSetup", "TaskState"]
