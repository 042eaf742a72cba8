"""Times every feature through Python, the command and HTTP, on a small and a large input.

    python -m benchmarks.features [FEATURE...] [--seed N] [--size small|large]

The inputs are synthetic, and the seed draws their shape as well as their scores. Python reads its
file each time, a command is a whole process, and HTTP asks about a dataset that is already stored.
"""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

import suffice
from benchmarks.grading import make_case, make_trace
from benchmarks.service import seconds, service
from tests.grading import judge_server
from tests.replay.boards import synthetic_scores, table_of

# Systems, tasks, groups, traces and labelled traces.
SIZES = {"small": (12, 200, 6, 200, 40), "large": (200, 3000, 25, 50_000, 1000)}
CASES = 1000
QUALITY = {"description": "Is it good?", "anchors": {"0": "No.", "2": "Yes."}}
RUBRIC = {"judge": {"dimensions": {"quality": QUALITY}}}
# Only one is timed of anything that takes longer.
SECONDS_TO_REPEAT = 3

type Work = Callable[[], object]


@dataclass
class Inputs:
    folder: Path
    results: Path
    candidate: str
    baseline: str


def write_inputs(folder: Path, size: str, seed: int) -> Inputs:
    systems, tasks, groups, traces, labelled = SIZES[size]
    rng = np.random.default_rng(seed)
    sizes = 1 + rng.multinomial(tasks - groups, rng.dirichlet(np.ones(groups)))
    table = table_of(
        synthetic_scores(systems, tasks, seed, missing=2),
        sizes.tolist(),
        cost=rng.lognormal(-1, 1, (systems, tasks)).round(4),
        latency_ms=rng.integers(1000, 90_000, (systems, tasks)),
        date=np.datetime64("2026-01-01") + rng.integers(0, 365, (systems, 1)).astype("m8[D]"),
    ).dropna()
    table.to_csv(folder / "results.csv", index=False)

    def write_lines(name: str, records: list[dict[str, object]]) -> None:
        (folder / name).write_bytes(b"\n".join(map(orjson.dumps, records)))

    steps = random.Random(seed)
    made = [make_trace(number, steps, CASES) for number in range(traces)]
    judged = [trace | {"output": f"{i} is {'good' * (i % 3)}"} for i, trace in enumerate(made)]
    write_lines("cases.jsonl", [make_case(number) for number in range(min(CASES, traces))])
    write_lines("traces.jsonl", made)
    write_lines("judged.jsonl", judged[:labelled])
    write_lines(
        "labels.jsonl",
        [
            {"system": trace["system"], "task": trace["task"], "label": "pass" if i % 6 else "fail"}
            for i, trace in enumerate(judged[:labelled])
        ],
    )
    (folder / "rubric.json").write_text(json.dumps(RUBRIC))
    names = table["system"].unique()
    return Inputs(folder, folder / "results.csv", names[-1], names[-3])


def features(inputs: Inputs, client: suffice.Client) -> dict[str, tuple[Work, Work, Work]]:
    """Each feature through Python, the command and HTTP."""
    folder, file, pair = inputs.folder, inputs.results, (inputs.candidate, inputs.baseline)
    cases, traces, judged, labels, rubric = (
        folder / name
        for name in ("cases.jsonl", "traces.jsonl", "judged.jsonl", "labels.jsonl", "rubric.json")
    )
    dataset, fresh = client.datasets.create(file).id, itertools.count()
    both = f"--candidate={inputs.candidate}", f"--baseline={inputs.baseline}"
    against = {"baselines": [inputs.baseline], "seed": 0}

    plan = suffice.plan(file, 25, **against)
    scores = dict.fromkeys(plan.tasks, 1)
    rows = [{"task": task, "score": 1} for task in plan.tasks]
    (folder / "plan.json").write_text(plan.model_dump_json())
    (folder / "new.jsonl").write_bytes(b"\n".join(map(orjson.dumps, rows)))

    def command(*arguments: object) -> Work:
        def run() -> None:
            # A scratch folder each time, so that no run resumes and no reply is cached.
            with tempfile.TemporaryDirectory() as scratch:
                done = subprocess.run(
                    [sys.executable, "-m", "suffice", *map(str, arguments)],
                    cwd=scratch,
                    env=os.environ | {"XDG_CACHE_HOME": scratch},
                    capture_output=True,
                )
            assert done.returncode in (0, 1, 3) and done.stdout, done.stderr

        return run

    def unseen_rubric() -> dict[str, object]:
        return {"judge": RUBRIC["judge"] | {"instructions": f"Round {next(fresh)}."}}

    return {
        "check": (
            lambda: suffice.check(file),
            command("check", file),
            lambda: client.datasets.create(file),
        ),
        "report": (
            lambda: suffice.report(file),
            command("report", file),
            lambda: client.reports.wait(client.reports.create(dataset, {"seed": next(fresh)}).id),
        ),
        "plan": (
            lambda: suffice.plan(file, 25),
            command("plan", file, "--budget-pct=25"),
            lambda: client.plans.create(dataset, 25),
        ),
        "verdict": (
            lambda: suffice.verdict(file, scores, plan=plan),
            command(
                "verdict", file, "--results", folder / "new.jsonl", "--plan", folder / "plan.json"
            ),
            lambda: client.plans.verdict(dataset, plan=plan, results=rows),
        ),
        "run": (
            lambda: suffice.run(file, lambda task: 1, **against),
            command("run", file, both[1], "--seed=0", "--command=true {task}", "--exit-code"),
            lambda: suffice.run(client.runs.create(dataset, **against), lambda task: 1),
        ),
        "backtest": (
            lambda: suffice.backtest(file),
            command("backtest", file),
            lambda: client.runs.backtest(dataset, seed=next(fresh)),
        ),
        "leaderboard": (
            lambda: suffice.leaderboard(file),
            command("compare", file),
            lambda: client.comparisons.leaderboard(dataset),
        ),
        "compare": (
            lambda: suffice.compare(file, *pair),
            command("compare", file, *both),
            lambda: client.comparisons.compare(dataset, *pair),
        ),
        "gate": (
            lambda: suffice.gate(file, *pair),
            command("gate", file, *both),
            lambda: client.gates.create(dataset, *pair),
        ),
        "grade": (
            lambda: suffice.grade(cases, traces),
            command("grade", "--cases", cases, "--traces", traces),
            lambda: client.grading.wait(client.grading.create(cases, traces).id),
        ),
        "calibrate": (
            lambda: suffice.calibrate(cases, judged, labels, rules=unseen_rubric()),
            command(
                "calibrate",
                "--cases",
                cases,
                "--traces",
                judged,
                "--labels",
                labels,
                "--rules",
                rubric,
            ),
            lambda: client.grading.calibration(
                client.grading.calibrate(cases, judged, labels=labels, rules=unseen_rubric()).id
            ),
        ),
    }


def typical_seconds(work: Work) -> float:
    first = seconds(work)
    if first > SECONDS_TO_REPEAT:
        return first
    return statistics.median([first, seconds(work), seconds(work)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FEATURE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", choices=SIZES)
    arguments = parser.parse_args()

    with judge_server.serving() as judge:
        os.environ |= {"SUFFICE_JUDGE_URL": judge.url, "SUFFICE_JUDGE_MODEL": "scripted"}
        scripted = {"judge_url": judge.url, "judge_model": "scripted"}
        for size in [arguments.size] if arguments.size else SIZES:
            with tempfile.TemporaryDirectory() as folder, service(**scripted) as (server, _):
                inputs = write_inputs(Path(folder), size, arguments.seed)
                print(f"{size:12}{'Python':>9}{'command':>9}{'HTTP':>9}  (seconds)")
                with suffice.Client(server.url) as client:
                    ways = features(inputs, client)
                    for name in arguments.names or ways:
                        times = "".join(f"{typical_seconds(way):9.3f}" for way in ways[name])
                        print(f"{name:12}{times}", flush=True)


if __name__ == "__main__":
    main()
