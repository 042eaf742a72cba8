"""Times the service as real processes on loopback.

    python -m benchmarks.service [start report store load workers recovery] [--table FILE]

Without --table it uses a synthetic leaderboard of 134 systems and 500 tasks.
"""

import argparse
import asyncio
import os
import random
import secrets
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
import psutil
import psycopg
import uvloop

from suffice.server.postgres import running_url
from tests.fixtures.service import process, serving
from tests.service.processes import child_of, connect, ended
from tests.service.samples import post_report, table, until

CLIENTS = 50
LOAD_SECONDS = 10


@contextmanager
def service(*flags: str, **settings: Any) -> Generator[tuple[Any, httpx.Client]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Path(folder, "log").open("w") as log,
        serving(*flags, data_dir=folder, popen={"stderr": log}, **settings) as server,
        connect(server) as http,
    ):
        if key := settings.get("api_key"):
            http.headers["Authorization"] = f"Bearer {key}"
        server.database_url = running_url(Path(folder))
        until(lambda: http.get("/healthz" if flags else "/readyz").is_success)
        yield server, http


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def finished(http: httpx.Client, content: bytes | str, **config: Any) -> str:
    url = post_report(http, content, config).raise_for_status().headers["location"]
    assert ended(http, url)["status"] == "succeeded"
    return url


def report(content: bytes) -> None:
    """POST to succeeded, the same request again, and each question about the result."""
    with service() as (_, http):
        for label, seed in [("first report", 0), ("second report", 1), ("repeated request", 1)]:
            taken = seconds(partial(finished, http, content, replays=500, seed=seed))
            print(f"{label}: {taken:.2f} s")
        url = finished(http, content, replays=500, seed=1)
        questions = {
            "sufficiency": lambda i: f"unresolved={0.1 + i / 100}",
            "sufficiency ": lambda i: f"pairs=top:{20 + i}",
            "pairs": lambda i: f"offset={100 * i}",
            "pairs/grid": lambda i: f"unresolved={0.1 + i / 100}",
            "sensitivity": lambda i: f"unresolved={0.1 + i / 100}",
        }
        for name, query in questions.items():
            urls = [f"{url}/{name.strip()}?{query(i)}" for i in range(20)]
            times = [1000 * seconds(lambda u=u: http.get(u).raise_for_status()) for u in urls]
            median = statistics.median(times)
            print(f"{name.strip()}?{query(0)}: first {times[0]:.0f} ms, median {median:.0f} ms")


def start(_: bytes) -> None:
    """From `suffice serve` to /healthz and to /readyz, on a new folder and on a used one."""
    with tempfile.TemporaryDirectory() as folder:
        for label in ("new", "used", "used"):
            began = time.perf_counter()
            with serving(data_dir=folder, log_level="error") as server, connect(server) as http:
                print(f"{label} folder:", end="")
                for probe in ("/healthz", "/readyz"):
                    until(lambda probe=probe: http.get(probe).is_success)
                    print(f" {probe} {time.perf_counter() - began:.2f} s", end="")
                print()


def store(_: bytes) -> None:
    """Storing 2.5 million rows, against a bare pandas read plus a bare COPY."""
    with tempfile.TemporaryDirectory() as folder, service() as (server, http):
        file = Path(folder, "large.csv")
        system, task = np.divmod(np.arange(2_500_000), 5000)
        frame = pd.DataFrame({"system": system, "task": task, "group": task % 12}).astype(str)
        frame = frame.radd(["synthetic-system-", "synthetic__task-", "group-"])
        frame.assign(score=np.random.default_rng(0).integers(0, 2, len(frame))).to_csv(
            file, index=False
        )

        def copy() -> None:
            with psycopg.connect(server.database_url) as connection, file.open("rb") as rows:
                connection.execute("CREATE TABLE bare (s text, t text, g text, score float8)")
                with connection.cursor().copy("COPY bare FROM STDIN (FORMAT csv, HEADER)") as sink:
                    while chunk := rows.read(2**20):
                        sink.write(chunk)

        def upload() -> None:
            with file.open("rb") as rows:
                http.post("/v1/datasets", files={"file": rows}).raise_for_status()

        read, copied = seconds(partial(pd.read_csv, file)), seconds(copy)
        with ThreadPoolExecutor() as pool, connect(server) as other:
            uploading, waits = pool.submit(seconds, upload), []
            while not uploading.done():
                waits.append(1000 * seconds(lambda: other.get("/v1/datasets").raise_for_status()))
                time.sleep(0.05)
        taken = uploading.result()
        print(f"read {read:.2f} s + COPY {copied:.2f} s; upload {taken:.2f} s", end=", ")
        print(f"{taken / (read + copied):.2f} times. Other requests meanwhile: {spread(waits)}")


def load(content: bytes) -> None:
    """50 clients poll running reports and question a finished one, with and without keys."""
    for settings in ({}, {"api_key": secrets.token_hex()}):
        with service(**settings) as (server, http):
            done = finished(http, content, replays=500)
            keys = [
                http.post("/v1/keys", json={"name": "load"}).json()["key"] if settings else ""
                for _ in range(CLIENTS)
            ]
            running = [
                post_report(http, content, {"replays": 50_000, "seed": seed}).headers["location"]
                for seed in range(3)
            ]
            for pause in (0.5, 0):
                processes = psutil.Process(server.pid), psutil.Process()
                before = [sum(each.cpu_times()[:2]) for each in processes]
                times, statuses = uvloop.run(_clients(server.url, keys, done, running, pause))
                spent = np.subtract([sum(each.cpu_times()[:2]) for each in processes], before)
                api_ms, own_ms = 1000 * spent / len(times)
                print(
                    f"{'a key each' if settings else 'no key'}, pause {pause} s:"
                    f" {len(times) / LOAD_SECONDS:.0f} requests/s, {spread(times)},"
                    f" {dict(statuses)}; CPU each: API {api_ms:.2f} ms, clients {own_ms:.2f} ms"
                )
            assert http.get(running[-1]).json()["status"] in ("queued", "running")


async def _clients(
    address: str, keys: list[str], done: str, running: list[str], pause: float
) -> tuple[list[float], Counter[int]]:
    """Raw sockets, since an HTTP library here would cost more CPU than the server does."""
    times, statuses, end = [], Counter(), time.monotonic() + LOAD_SECONDS
    rng, server = random.Random(), httpx.URL(address)

    def pick() -> str:
        # No question repeats, so none is answered from memory.
        target = rng.random()
        scope = rng.choice(["all", "top:5", "top:10", "top:20", "adjacent"])
        pairs = f"{done}/pairs?offset={rng.randrange(10_000)}"
        sufficiency = f"{done}/sufficiency?unresolved={target}&pairs={scope}"
        return rng.choice([*running, done, pairs, sufficiency])

    async def client(key: str) -> None:
        reader, writer = await asyncio.open_connection(server.host, server.port, limit=2**22)
        headers = f"Host: localhost\r\nX-API-Key: {key}\r\n"
        while time.monotonic() < end:
            if pause:
                await asyncio.sleep(rng.uniform(0, 2 * pause))
            start = time.perf_counter()
            writer.write(f"GET {pick()} HTTP/1.1\r\n{headers}\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
            times.append(1000 * (time.perf_counter() - start))
            statuses[int(head.split()[1])] += 1
        writer.close()

    await asyncio.gather(*map(client, keys))
    return times, statuses


def workers(content: bytes) -> None:
    """One large report on one worker and then on two, each held to a core of its own."""
    with service("--no-worker") as (server, http), ExitStack() as stack:
        taken = []
        for count, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            pin = {"preexec_fn": partial(os.sched_setaffinity, 0, [core])}
            settings = {"database_url": server.database_url, "log_level": "error"}
            stack.enter_context(process("worker", popen=pin, **settings))
            until(lambda count=count: http.get("/readyz").json().get("workers") == count)
            taken.append(seconds(partial(finished, http, content, replays=6000, seed=count)))
        print(f"one {taken[0]:.1f} s, two {taken[1]:.1f} s: {taken[0] / taken[1]:.2f} times")


def recovery(content: bytes) -> None:
    """From a fault in the middle of a report to its end."""
    faults = [("none", None), ("worker", "kill"), ("worker", "terminate"), ("bin/postgres", "kill")]
    with service() as (server, http):
        for seed, (victim, signal) in enumerate(faults):
            url = post_report(http, content, {"replays": 1000, "seed": seed}).headers["location"]
            until(lambda url=url: http.get(url).json()["progress"] > 0.2)
            if signal:
                getattr(child_of(server, victim), signal)()
            taken = seconds(partial(ended, http, url))
            print(f"{signal or 'fault'} {victim}: {http.get(url).json()['status']}, {taken:.1f} s")


def spread(times: list[float]) -> str:
    median, p95 = np.percentile(times, [50, 95])
    return f"median {median:.0f} ms, P95 {p95:.0f} ms, worst {max(times):.0f} ms"


if __name__ == "__main__":
    known = {run.__name__: run for run in (start, report, store, load, workers, recovery)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(known))
    parser.add_argument("--table", type=Path)
    arguments = parser.parse_args()
    results = arguments.table.read_bytes() if arguments.table else table(134, 500).encode()
    for name in arguments.names or known:
        print(f"# {known[name].__doc__}")
        known[name](results)
