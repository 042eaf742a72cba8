"""Measures live runs and plans.

    python -m benchmarks.live [valid] [looks] [saves] [posts]

`valid`, `looks` and `saves` read the real tables under SUFFICE_REAL_DATA.
"""

import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import suffice
from suffice.analysis.board import build_board
from suffice.attempts import Attempts
from suffice.core.live.predictions import Predictor
from suffice.models.config import TableOptions
from tests.fixtures.service import serving
from tests.live.samples import agents, dataset, live_error, plan_error, results, with_total

ORDERS = 4000
PAIRS_A_TABLE = 3
LOOKS = {
    "25%": [25],
    "50%": [50],
    "25, 50%": [25, 50],
    "25, 50, 75%": [25, 50, 75],
    "20 to 95% by 5": list(range(20, 100, 5)),
}


def real_tables() -> Iterator[tuple[str, Attempts]]:
    for path in sorted(Path(os.environ["SUFFICE_REAL_DATA"], "tables").glob("*.csv")):
        yield path.stem, suffice.read(path)


def near_ties() -> Iterator[tuple[Any, ...]]:
    """Real pairs, nudged until the totals are equal, or the candidate is one task ahead."""
    rng = np.random.default_rng(0)
    for _, attempts in real_tables():
        board, _ = build_board(attempts, TableOptions(missing="common"))
        ranked = board.scores[np.argsort(board.means)]
        for i in rng.choice(np.arange(1, len(ranked)), PAIRS_A_TABLE, replace=False):
            baseline = ranked[i - 1]
            history = Predictor(np.delete(ranked, i, axis=0)).at_level(baseline.mean())
            for lead in (0, 1):
                scores = with_total(ranked[i], baseline.sum() + lead, rng)
                yield scores, baseline, history, board.group_of


def show_rates(rates: dict[str, list[float]]) -> None:
    print(f"{'':44}{'cases':>6}{'mean':>8}{'worst':>8}")
    for label, values in rates.items():
        print(f"{label:44}{len(values):6}{np.mean(values):8.2%}{max(values):8.2%}")


def valid() -> None:
    print(f"Wrong live verdicts at an error rate of 5%, over {ORDERS:,} orders a case")
    rates, rng = defaultdict(list), np.random.default_rng(1)
    for size, level, threshold in [(50, 0.5, 0), (500, 0.5, 0), (500, 0.04, 0), (500, 0.5, 0.05)]:
        group_of, history = np.zeros(size, int), np.full(size, level)
        for baseline in (with_total(np.zeros(size), level * size, rng), history):
            for lead, label in enumerate(["at the threshold", "one task above it"]):
                total = round((level + threshold) * size) + lead
                scores = with_total(np.zeros(size), total, rng)
                rate = live_error(scores, baseline, history, group_of, ORDERS, threshold)
                rates[f"synthetic, {label}"].append(rate)
    for scores, baseline, history, group_of in near_ties():
        for label, predicted in [("real", history), ("misleading", 1 - history)]:
            rate = live_error(scores, baseline, predicted, group_of, ORDERS)
            rates[f"real near-ties, {label} predictions"].append(rate)

    table = agents(8, 200)
    attempts, scores = dataset(table, [120, 60, 20]), rng.permutation(table["s004"])
    wrong = 0
    for seed in range(ORDERS):
        live = suffice.live(attempts, baselines=["s004"], seed=seed)
        rows = results(scores, [info.task for info in live.remaining()])
        live.post([row for row in rows if row["score"]])
        wrong += live.post(rows).comparisons[0].verdict == "better"
    rates["equal totals, passing tasks reported first"].append(wrong / ORDERS)
    show_rates(rates)


def looks() -> None:
    print(f"Wrong verdicts of plans on real near-ties, over {ORDERS:,} orders a case")
    rates = defaultdict(list)
    for scores, baseline, _, group_of in near_ties():
        for label, budgets in LOOKS.items():
            rates[f"looks at {label}"].append(
                plan_error(scores, baseline, group_of, budgets, ORDERS)
            )
        undeclared = plan_error(scores, baseline, group_of, budgets, ORDERS, split=False)
        rates["the last, had its looks not been declared"].append(undeclared)
    show_rates(rates)


def saves() -> None:
    print("Tasks used at 0 pp and an error rate of 5%, over 100 orders a system")
    print(f"{'':36}{'from':>5}" + "    mean  median   wrong" * 2 + "  (previous; best earlier)")
    for name, attempts in real_tables():
        # Without dates, the systems are taken in order of name.
        attempts = Attempts.of(attempts.rows.drop(columns="date"), attempts.tasks)
        warmup = min(20, len(attempts.systems) // 2)
        row = f"{name:36}{warmup + 1:5}"
        for against in ("previous", "best"):
            result = suffice.backtest(attempts, warmup=warmup, against=against)
            row += f"{result.mean_tasks_pct:7.1f}%{result.median_tasks_pct:7.1f}%"
            row += f"{result.wrong_rate:8.2%}"
        print(row)


def milliseconds(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **keywords)
    return 1000 * (time.perf_counter() - started)


def posts() -> None:
    print("Median ms to post one result with 10 baselines")
    print(f"{'':36}{'first 100':>10}{'last 100':>10}")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(data_dir=folder, log_level="warning") as server,
        suffice.Client(server.url) as client,
    ):
        for tasks, backwards in [(500, False), (500, True), (5000, False)]:
            table = agents(30, tasks)
            attempts, config = dataset(table), {"baselines": list(table)[10:20], "seed": 0}
            starts = {
                "HTTP": partial(client.runs.create, client.datasets.create(attempts).id, **config),
                "in process": partial(suffice.live, attempts, **config),
            }
            for label, start in starts.items():
                young, old = start(), start()
                rows = results(table["s015"], [info.task for info in old.remaining()])
                rows = rows[::-1] if backwards else rows
                for row in rows[:-100]:
                    old.post([row])
                # Two runs take turns, so that a busy machine slows both alike.
                times = [
                    (milliseconds(young.post, [early]), milliseconds(old.post, [late]))
                    for early, late in zip(rows[:100], rows[-100:], strict=True)
                ]
                first, last = np.median(times, axis=0)
                case = f"{label}, {tasks:,} tasks{', last first' * backwards}"
                print(f"{case:36}{first:10.2f}{last:10.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (valid, looks, saves, posts)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
        print()
