"""Reading, against a bare pandas read of the same synthetic file; and how fast limits refuse.

python -m benchmarks.readers [--systems 500] [--tasks 5000]
"""

import argparse
import gzip
import json
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import suffice


def synthetic(systems: int, tasks: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    task = np.tile(np.arange(tasks), systems)
    names = {
        "system": (np.repeat(np.arange(systems), tasks), "synthetic-system-{}"),
        "task": (task, "project__project-{}"),
        "group": (task % 12, "project/{}"),
    }
    columns = {
        name: np.array([pattern.format(i) for i in range(codes.max() + 1)], object)[codes]
        for name, (codes, pattern) in names.items()
    }
    return pd.DataFrame(columns).assign(score=rng.integers(0, 2, len(task)))


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(label: str, path: Path, bare: Callable[[Path], object]) -> None:
    ours, theirs = best_seconds(partial(suffice.read, path)), best_seconds(partial(bare, path))
    print(f"{label:<44}{ours:>8.3f} s{theirs:>8.3f} s{ours / theirs:>7.1f}x", flush=True)


def formats(folder: Path, table: pd.DataFrame) -> None:
    print(f"{'Read and checked':<44}{'Suffice':>10}{'pandas':>10}{'ratio':>8}")
    path, tenth = folder / "table", table.iloc[: len(table) // 10]
    continuous = table.sample(frac=1, random_state=0).assign(
        score=np.random.default_rng(0).random(len(table)).round(6)
    )
    for label, rows in (
        ("", table.iloc[:67_000]),
        ("", table),
        (", shuffled, continuous", continuous),
    ):
        rows.to_csv(path, index=False)
        compare(f"CSV, {len(rows):,} rows{label}", path, pd.read_csv)
    table.pivot(index="task", columns="system", values="score").to_csv(path)
    compare(f"Wide CSV, {len(table):,} cells", path, pd.read_csv)
    table.to_parquet(path)
    compare(f"Parquet, {len(table):,} rows", path, pd.read_parquet)
    tenth.to_json(path, orient="records", lines=True)
    compare(f"JSON Lines, {len(tenth):,} rows", path, partial(pd.read_json, lines=True))
    table.iloc[:20_000].to_excel(path := folder / "table.xlsx", index=False)
    compare("Excel, 20,000 rows", path, partial(pd.read_excel, engine="openpyxl"))


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def each(read: Callable[[Path], object], paths: list[Path]) -> Callable[[Path], object]:
    return lambda _: list(map(read, paths))


def parse_json(path: Path) -> object:
    return json.loads(path.read_bytes())


def many_files(folder: Path) -> None:
    """The harnesses' files are set against parsing their JSON, which gives no table."""
    print(f"\n{'Read and checked':<44}{'Suffice':>10}{'bare':>10}{'ratio':>8}")
    tables, details = [], []
    for name, rows in synthetic(200, 500).groupby("system"):
        tables.append(write(folder / f"tables/{name}.csv", rows.to_csv(index=False)))
        solved = {task: {"resolved": bool(score)} for task, score in rows[["task", "score"]].values}
        details.append(write(folder / f"details/{name}.json", json.dumps(solved)))
    compare("200 CSV files (pandas)", folder / "tables", each(pd.read_csv, tables))
    compare("200 SWE-bench files (pandas)", folder / "details", each(pd.read_json, details))

    trials = []
    for job, task in product(range(10), range(200)):
        trial = {
            "task_name": f"task-{task}",
            "trial_name": f"task-{task}__{job:07}",
            "agent_info": {"name": f"synthetic-{job}"},
            "verifier_result": {"rewards": {"reward": task % 2}},
            "config": {f"setting_{i}": None for i in range(100)},
        }
        path = folder / f"jobs/{job}/{trial['trial_name']}/result.json"
        trials.append(write(path, json.dumps(trial, indent=4)))
    compare("2,000 Harbor trials (json)", folder / "jobs", each(parse_json, trials))
    packed = Path(shutil.make_archive(str(folder / "jobs"), "zip", folder / "jobs"))
    compare("The same as a zip", packed, each(parse_json, trials))

    turns = [
        {"role": "assistant", "content": "synthetic " * 30, "usage": {"prompt_tokens": 9}}
    ] * 40
    info = {"agent_info": {"llm": "synthetic"}, "environment_info": {"domain_name": "airline"}}
    runs = [{"task_id": i, "reward": i % 2, "messages": turns} for i in range(5000)]
    log = write(folder / "log.json", json.dumps({"info": info, "simulations": runs}))
    compare(f"A tau2-bench log of {log.stat().st_size / 1e6:.0f} MB (json)", log, parse_json)


def refusal(path: Path) -> str:
    """Run in a new process, so that the peak memory is this reading's."""
    read, start = suffice.read, time.perf_counter()
    try:
        read(path)
    except suffice.InputError as error:
        seconds = time.perf_counter() - start
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        return f"{seconds:>8.2f} s{peak:>7.0f} MB  {type(error).__name__}"
    raise SystemExit(f"{path} was not refused")


def limits(folder: Path) -> None:
    header, block = b"system,task,score\n", b"A,t,1\n" * 2**21
    blocks = 3 * 2**30 // len(block)
    (folder / "3 GiB.csv.gz").write_bytes(gzip.compress(header) + gzip.compress(block) * blocks)
    with (
        zipfile.ZipFile(folder / "3 GiB.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
        packed.open("results.csv", "w", force_zip64=True) as member,
    ):
        for _ in range(blocks):
            member.write(block)
    (folder / "10,485,760 attempts.csv").write_bytes(header + block * 5)
    synthetic(2001, 500).to_csv(folder / "2,001 systems.csv", index=False)
    print(f"\n{'Refused':<44}{'time':>10}{'peak':>10}")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for path in sorted(folder.iterdir()):
            print(f"{path.name:<44}{pool.submit(refusal, path).result()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=500)
    parser.add_argument("--tasks", type=int, default=5000)
    parser.add_argument("--only", choices=["formats", "files", "limits"])
    given = parser.parse_args()
    parts = {
        "limits": limits,
        "formats": lambda folder: formats(folder, synthetic(given.systems, given.tasks)),
        "files": many_files,
    }
    for name in [given.only] if given.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
