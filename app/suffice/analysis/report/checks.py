"""Refusing a report that can't be answered, before any work is done."""

from suffice import words
from suffice.analysis.report.sentences import excluded_sentence
from suffice.core.leaderboard import Leaderboard, is_pass_fail
from suffice.core.replay.setup import Setup, Strategy
from suffice.core.replay.shards import estimate_total_seconds
from suffice.errors import InputError, LimitError
from suffice.limits import MAX_REPLAY_HOURS, MAX_REPORT_COUNTS
from suffice.models.config import Policy, ReportConfig
from suffice.models.report import ExcludedSystem


def check_board(board: Leaderboard, excluded: list[ExcludedSystem], config: ReportConfig) -> None:
    if len(board.systems) < 2:
        found = f"only one system, {board.systems[0]}" if board.systems else "no system"
        if excluded:
            problem = f"{found} is complete enough. {excluded_sentence(excluded, config)}"
        elif config.systems is not None:
            problem = f"the systems setting keeps {found}. Name more, or leave it out to keep all."
        else:
            problem = f"there is {found}. Add another's results."
        raise InputError(f"A report compares two or more systems, and {problem}")
    if not board.tasks:
        raise InputError('No task has a result from every system. Set missing to "pairwise".')
    if board.shared_tasks.sum() == board.shared_tasks.trace():
        raise InputError("No two systems have a task in common. Check that they use the same ids.")


def check_policy(policy: Policy, board: Leaderboard, config: ReportConfig) -> None:
    has_costs = "cost" in board.measures and (board.measures["cost"] > 0).any()
    if policy.selection == "cheap_first" and not has_costs:
        raise InputError(
            f"Policy {policy.name!r} takes the cheapest tasks first, but the data has no costs."
            " Add a cost column, or choose another selection."
        )
    if policy.rule != "mcnemar":
        return
    if not board.pass_fail:
        scored = zip(board.systems, board.scores, strict=True)
        names = words.listing([name for name, scores in scored if not is_pass_fail(scores)], most=3)
        raise InputError(
            f"Policy {policy.name!r} uses McNemar's test, which needs one pass or fail a task, but"
            f" there are scores between 0 and 1 (or averaged trials) for {names}. Choose another"
            " rule, such as paired_normal."
        )
    if config.thresholds_pp != [0]:
        raise InputError(
            f"Policy {policy.name!r} uses McNemar's test, which only tests a threshold of 0."
            " Set thresholds_pp to [0], or choose another rule."
        )


def check_size(setup: Setup, strategies: list[Strategy]) -> None:
    systems, grid = len(setup.board.systems), len(setup.thresholds) * len(setup.budgets_pct)
    counts = systems * (systems - 1) * len(strategies) * grid
    if counts > MAX_REPORT_COUNTS:
        raise LimitError(
            f"This report would keep {counts:,} counts (pairs × policies × thresholds × budgets),"
            f" past the limit of {MAX_REPORT_COUNTS:,}. Use fewer of one of them."
        )
    hours = sum(estimate_total_seconds(setup, strategy) for strategy in strategies) / 3600
    if hours > MAX_REPLAY_HOURS:
        raise LimitError(
            f"This report would take about {hours:,.0f} hours of one core, past the limit of"
            f" {MAX_REPLAY_HOURS}. Use fewer replays, systems or policies. Systems with different"
            ' gaps share less work, so setting missing to "fail" or "common" may also help.'
        )
