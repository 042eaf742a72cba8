"""Times the budget report against a plain per-pair replay, in the same run.

    python -m benchmarks.report [speed] [http] [policies] [scale] [gaps] [budgets]

`speed`, `http`, `policies` and `budgets` read real tables from SUFFICE_REAL_DATA. `scale` and
`gaps` generate synthetic ones.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import psutil

import suffice
from benchmarks.plain_replay import seconds_for_all_pairs
from benchmarks.service import finished, seconds, service
from suffice.analysis.board import build_board
from suffice.core.orders import SELECTIONS
from suffice.core.rules import RULES
from suffice.models.config import TableOptions
from suffice.words import budget, percent
from tests.replay.boards import synthetic_scores, table_of

REPLAYS = 500
# Systems, the tasks that each lacks on average, and the sizes of the groups.
GAPPY = [(134, 7, [500]), (134, 2, [250, 150, 60, 30, 10]), (40, 7, [250, 150, 60, 30, 10])]
OPENHANDS = "openhands_swebench_verified_cost"


def real(table: str) -> Path:
    if "SUFFICE_REAL_DATA" not in os.environ:
        sys.exit("Set SUFFICE_REAL_DATA to the folder that holds tables/.")
    return Path(os.environ["SUFFICE_REAL_DATA"], "tables", f"{table}.csv")


@cache
def plain_seconds(file: Path) -> float:
    return seconds_for_all_pairs(build_board(suffice.read(file), TableOptions())[0], REPLAYS)


def median_seconds(work: Callable[[], object], runs: int = 3) -> float:
    return statistics.median(seconds(work) for _ in range(runs))


def whole_process(file: Path, *flags: str, runs: int = 3) -> tuple[float, float]:
    """The seconds and peak megabytes of `suffice report`."""
    command = [sys.executable, "-m", "suffice", "report", str(file), f"--replays={REPLAYS}", *flags]
    peaks = []

    def run() -> None:
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        peaks.append(usage.ru_maxrss / 1024)

    return median_seconds(run, runs), max(peaks)


def against_plain(label: str, file: Path, *flags: str, runs: int = 3) -> None:
    plain, (taken, peak) = plain_seconds(file), whole_process(file, *flags, runs=runs)
    print(
        f"{label}: plain {plain:.0f} s; process {taken:.2f} s, {plain / taken:.0f}x, {peak:.0f} MB"
    )


def speed() -> None:
    for table in ("swebench_verified", "terminal_bench_2", "alpaca_eval_2_continuous"):
        against_plain(table, real(table), "--policy=paper")
    attempts = suffice.read(file := real("swebench_pro"))
    taken = median_seconds(partial(suffice.report, attempts, policies=["paper"], replays=REPLAYS))
    plain = plain_seconds(file)
    print(f"swebench_pro: plain {plain:.1f} s; replay {taken:.2f} s, {plain / taken:.0f}x")


def http() -> None:
    file, seeds = real("swebench_verified"), itertools.count()
    plain = plain_seconds(file)
    with service() as (server, client):
        times = [
            seconds(lambda: finished(client, file.read_bytes(), replays=REPLAYS, seed=next(seeds)))
            for _ in range(3)
        ]
        family = [parent := psutil.Process(server.pid), *parent.children(recursive=True)]
        megabytes = sum(process.memory_full_info().pss for process in family) / 2**20
    shown = ", ".join(f"{taken:.2f} s ({plain / taken:.0f}x)" for taken in times)
    print(f"POST to succeeded: plain {plain:.0f} s; {shown}; {megabytes:.0f} MB in all processes")


def policies() -> None:
    attempts = suffice.read(real(OPENHANDS))

    def time_of(selection: str, rule: str, gated: bool = True) -> float:
        policy = {"selection": selection, "rule": rule, "gated": gated}
        thresholds = [0] if rule == "mcnemar" else [0, 5, 10]
        settings = {"policies": [policy], "thresholds_pp": thresholds, "replays": REPLAYS}
        runs = 1 if selection == "neyman" else 3
        return median_seconds(partial(suffice.report, attempts, **settings), runs)

    unit = time_of("covering", "finite")
    print(f"recommended {unit:.2f} s; times that, the slower of gated and ungated:")
    for selection in [name for name in SELECTIONS if name != "neyman"]:
        slowest = {r: max(time_of(selection, r, gated) for gated in (True, False)) for r in RULES}
        print(f"  {selection}:", ", ".join(f"{r} {t / unit:.1f}" for r, t in slowest.items()))
    print(f"  neyman: finite {time_of('neyman', 'finite') / unit:.0f}")


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for tasks in (500, 5000):
            sizes = [tasks * share // 100 for share in (40, 20, 15, 10, 7, 4, 2, 1, 1)]
            file = Path(folder, f"{tasks}.csv")
            table_of(synthetic_scores(500, tasks), sizes).to_csv(file, index=False)
            taken, peak = whole_process(file, runs=1)
            print(f"500 systems, {tasks} tasks, both policies: {taken:.1f} s, {peak:.0f} MB")


def gaps() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for systems, gaps_each, sizes in GAPPY:
            scores = synthetic_scores(systems, 500, missing=systems * gaps_each)
            file = Path(folder, f"{systems}-{len(sizes)}.csv")
            table_of(scores, sizes).to_csv(file, index=False)
            label = f"{systems} systems, about {gaps_each} gaps each, {len(sizes)} groups"
            against_plain(label, file, "--policy=paper", runs=1)


def budgets() -> None:
    """Not a timing: each policy's minimum budgets and its worst pair, as a Markdown table."""
    grid = [*range(5, 100, 5), 97, 99]
    for file in sorted(real("").parent.glob("*.csv")):
        answers = suffice.report(file, replays=4000, budgets_pct=grid).result.answers
        cells = []
        for policy, pairs in (("paper", "all"), ("recommended", "all"), ("recommended", "top:10")):
            own = [answer for answer in answers if (answer.policy, answer.pairs) == (policy, pairs)]
            cells.append(" / ".join(budget(a.minimum_budget_pct).rstrip("%") for a in own))
            if pairs == "all":
                cells.append(percent(max(p.worst_pair_error or 0 for a in own for p in a.curve)))
        print("|", " | ".join([file.stem, *cells]), "|")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, http, policies, scale, gaps, budgets)}
    for name in sys.argv[1:] or parts:
        parts[name]()
