"""What live stopping would have saved, had each system of a dataset been run with it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from suffice import words
from suffice.analysis.baselines import in_points
from suffice.analysis.board import build_board, system_dates, system_positions
from suffice.attempts import Attempts
from suffice.core.leaderboard import Flags, Floats, Ints, Leaderboard, is_better
from suffice.core.live.betting import BettingTest
from suffice.core.live.order import live_orders
from suffice.core.live.predictions import Predictor
from suffice.core.live.replay import replay_live
from suffice.errors import InputError, LimitError
from suffice.models.backtest import Backtest, BacktestComparison, BacktestConfig, GapBand, Usage
from suffice.models.config import TableOptions

# Comparisons times orders, and that times tasks.
MAX_RUNS = 10_000_000
MAX_STEPS = 2_000_000_000
# Orders times tasks that are held at once.
_BATCH = 1_000_000
_GAP_EDGES_PP = (0, 2, 5, 10, 20, 200)


class _Replays(NamedTuple):
    """What some live runs used, as shares of the full run, and how they ended."""

    tasks: Floats
    cost: Floats
    """NaN for a system with no costs."""
    wrong: Flags


class Backtester:
    """Checks its input at once, and does the work in `run`."""

    def __init__(self, attempts: Attempts, config: BacktestConfig) -> None:
        table = TableOptions(**config.model_dump(include=set(TableOptions.model_fields)))
        self._attempts, self._config = attempts, config
        self._board, self._excluded = build_board(attempts, table)
        self._history, self._ordered_by = _history(attempts, self._board)
        self._pairs = _pairs(self._board, self._history, config)
        self._orders = lru_cache(maxsize=4)(self._draw)
        pairs, tasks = len(self._pairs), len(self._board.tasks)
        # Predicting from one earlier system costs a small part of replaying one order.
        steps = pairs * (config.orders + len(self._history) // 100) * tasks
        if steps > MAX_STEPS or pairs * config.orders > MAX_RUNS:
            raise LimitError(
                f"A backtest can have {MAX_RUNS:,} comparisons × orders, and {MAX_STEPS:,} of those"
                f" × tasks. This one has {pairs:,} × {config.orders:,} × {tasks:,}."
                " Use fewer orders or systems."
            )

    def run(self, on_progress: Callable[[float], None] = lambda done: None) -> Backtest:
        board, config = self._board, self._config
        predictor = Predictor(board.scores[self._history])
        rows, outcomes = [], list[_Replays]()
        for done, (known, baseline) in enumerate(self._pairs):
            system = self._history[known]
            shared = board.present[system] & board.present[baseline]
            level = board.means[baseline] + config.threshold_pp / 100
            predicted = predictor.at_level(level, known)[shared]
            batches = []
            for batch in self._replay(system, baseline, shared, predicted):
                batches.append(batch)
                on_progress(done / len(self._pairs))
            outcomes.append(_joined(batches))
            difference = (board.scores[system] - board.scores[baseline])[shared].mean()
            rows.append(
                BacktestComparison(
                    system=board.systems[system],
                    baseline=board.systems[baseline],
                    tasks=shared.sum(),
                    difference_pp=in_points(difference),
                    **_usage(outcomes[-1:]),
                )
            )

        gaps = np.abs([row.difference_pp - config.threshold_pp for row in rows])
        bands = [
            GapBand(from_pp=low, to_pp=high, comparisons=len(inside), **_usage(inside))
            for low, high in pairwise(_GAP_EDGES_PP)
            if (inside := [outcomes[i] for i in np.flatnonzero((gaps >= low) & (gaps < high))])
        ]
        pooled = _usage(outcomes)
        return Backtest(
            statement=_statement(Usage(**pooled), len(rows), self._ordered_by, config),
            ordered_by=self._ordered_by,
            by_gap=bands,
            comparisons=rows,
            excluded_systems=list(self._excluded),
            config=config,
            content_hash=self._attempts.content_hash,
            **pooled,
        )

    def _draw(self, shared: bytes, done: int, count: int) -> tuple[Ints, Ints]:
        groups = self._board.group_of[np.frombuffer(shared, bool)]
        rng = np.random.default_rng([self._config.seed, done, 1])
        return live_orders(groups, np.ones((1, len(groups)), bool), count, rng)

    def _replay(
        self, system: int, baseline: int, shared: Flags, predicted: Floats
    ) -> Iterator[_Replays]:
        """One comparison's orders, a batch at a time."""
        board, config = self._board, self._config
        scores, against = board.scores[system, shared], board.scores[baseline, shared]
        threshold, size = config.threshold_pp / 100, len(scores)
        test = BettingTest.start(against[None], predicted[None], threshold, config.error_rate)
        truth = is_better(float((scores - against).mean()), threshold)
        costs: Floats = np.zeros(size)
        if "cost" in board.measures:
            costs = np.nan_to_num(board.measures["cost"][system, shared])

        # Drawing orders is slow, so systems on the same tasks share a draw. Each has its groups
        # shuffled anew, which makes those orders its own.
        groups, rng = board.group_of[shared], np.random.default_rng([config.seed, system])
        shuffled = np.empty(size, np.intp)
        shuffled[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(size), groups))
        scores, against, predicted, costs = np.array([scores, against, predicted, costs])[
            :, shuffled
        ]
        batch = max(1, _BATCH // size)
        for done in range(0, config.orders, batch):
            count = min(batch, config.orders - done)
            orders, census = self._orders(shared.tobytes(), done, count)
            verdict, used = replay_live(test, scores, against, predicted, orders, census)
            spent = np.full(count, np.nan)
            if costs.any():
                spent = costs[orders].cumsum(axis=1)[np.arange(count), used - 1] / costs.sum()
            yield _Replays(used / size, spent, wrong=(verdict > 0) != truth)


def _history(attempts: Attempts, board: Leaderboard) -> tuple[list[int], str]:
    """The board's systems, oldest first."""
    dates = system_dates(attempts)[system_positions(attempts.systems, board.systems)]
    if np.isnat(dates).any():
        return list(range(len(board.systems))), "name"
    return np.argsort(dates, kind="stable").tolist(), "date"


def _pairs(board: Leaderboard, history: list[int], config: BacktestConfig) -> list[tuple[int, int]]:
    """Each tested system's place in the history, and its baseline's row in the board."""
    places = range(config.warmup, len(history))
    if config.against == "previous":
        pairs = [(place, history[place - 1]) for place in places]
    elif config.against == "best":
        means = board.means[history]
        pairs = [(place, history[means[:place].argmax()]) for place in places]
    elif config.against.startswith("system:"):
        (row,) = system_positions(board.systems, [config.against.removeprefix("system:")])
        pairs = [(place, row) for place in places if history[place] != row]
    else:
        raise InputError(f"against: use previous, best or system:NAME, not {config.against!r}.")
    pairs = [(i, row) for i, row in pairs if (board.present[history[i]] & board.present[row]).any()]
    if not pairs:
        raise InputError(
            f"There is nothing to replay: the dataset has {words.count(len(history), 'system')}"
            f" with enough tasks, and the first {config.warmup:,} only serve as history."
            " Add systems, or lower warmup or min_completeness."
        )
    return pairs


def _joined(parts: list[_Replays]) -> _Replays:
    return _Replays(*map(np.concatenate, zip(*parts, strict=True)))


def _usage(outcomes: list[_Replays]) -> dict[str, Any]:
    tasks, costs, wrong = _joined(outcomes)
    median, p90 = np.quantile(tasks, [0.5, 0.9])
    return {
        "mean_tasks_pct": in_points(float(tasks.mean())),
        "median_tasks_pct": in_points(median),
        "p90_tasks_pct": in_points(p90),
        "mean_cost_pct": None if np.isnan(costs).all() else in_points(float(np.nanmean(costs))),
        "wrong_rate": wrong.mean(),
    }


def _statement(usage: Usage, comparisons: int, ordered_by: str, config: BacktestConfig) -> str:
    against = {"previous": "the one before it", "best": "the best before it"}.get(
        config.against, config.against.removeprefix("system:")
    )
    cost = "" if usage.mean_cost_pct is None else f" ({usage.mean_cost_pct:.1f}% of the cost)"
    return (
        f"Taking {words.count(comparisons, 'system')} in order of {ordered_by}, each against"
        f" {against} at {config.threshold_pp:g} pp, live stopping used {usage.mean_tasks_pct:.1f}%"
        f" of the tasks on average{cost} and {usage.median_tasks_pct:.1f}% at the median."
        f" Over {words.count(config.orders, 'order')} a system, its verdict differed from the full"
        f" benchmark's {words.percent(usage.wrong_rate, 2)} of the time;"
        f" {100 * config.error_rate:g}% is allowed."
    )
