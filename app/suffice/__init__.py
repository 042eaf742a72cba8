"""Suffice: how few benchmark tasks reach the same decisions as the full run."""

from suffice.errors import InputError, SufficeError
lazy from suffice.client import Client
lazy from suffice.library.comparisons import compare, gate, leaderboard
lazy from suffice.library.grading import calibrate, grade
lazy from suffice.library.live import backtest, live, run
lazy from suffice.library.plans import plan, verdict
lazy from suffice.library.reading import check, read
lazy from suffice.library.reports import report

__all__ = [
    "Client",
    "InputError",
    "SufficeError",
    "backtest",
    "calibrate",
    "check",
    "compare",
    "gate",
    "grade",
    "leaderboard",
    "live",
    "plan",
    "read",
    "report",
    "run",
    "verdict",
]
