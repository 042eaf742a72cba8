"""Every accepted report ends as an undisturbed one would, or as failed with its reason."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx
import pytest

import suffice
from suffice.readers import Upload
from tests.fixtures.service import process, serving
from tests.service.processes import alive, child_of, connect, ended, family, linux_only
from tests.service.samples import QUICK, count_rows, post_report, table, until

pytestmark = linux_only

TABLE = table(systems=40, tasks=300)
HOLDS, KILLS = 1, 2
SLOW = {"replays": 2000, "thresholds_pp": [0]}

# A worker whose shards hold it, or bring down their process, for some seeds.
HOOKED_WORKER = f"""
import os, signal, time
from suffice.analysis.report import ReportReplay
from suffice.cli.main import main
from suffice.jobs.tasks import reports

def hooked(attempts, config):
    replay = ReportReplay(attempts, config)
    replay.run_shard = {{{HOLDS}: hold, {KILLS}: die}}.get(config.seed, replay.run_shard)
    return replay

def hold(index, on_progress):
    print("in a job", flush=True)
    while True:
        on_progress(0.5)
        time.sleep(0.01)

def die(index, on_progress):
    os.kill(os.getpid(), signal.SIGKILL)

reports.ReportReplay = hooked
if __name__ == "__main__":
    main()
"""


@pytest.fixture
def hooked_worker(database, tmp_path):
    (script := tmp_path / "worker.py").write_text(HOOKED_WORKER)
    command = sys.executable, script
    return partial(process, "worker", command=command, database_url=database.url, worker_threads=2)


def undisturbed(content, config):
    result = suffice.report(Upload("results.csv", content.encode()), **config).result
    return result.model_dump(mode="json")


@pytest.mark.parametrize(("stop", "attempts_used"), [("kill", 1), ("terminate", 0)])
def test_a_worker_stopped_in_a_job_loses_nothing(api, database, hooked_worker, stop, attempts_used):
    config = QUICK | {"seed": HOLDS}
    url = post_report(api, config=config).headers["location"]
    with hooked_worker() as worker:
        assert worker.stdout.readline().startswith("in a job")
        getattr(worker, stop)()
        assert (worker.wait() == 0) == (stop == "terminate")
    with database.connect() as connection:
        query = "SELECT max(attempts + (status = 'doing')::int) FROM procrastinate_jobs"
        assert connection.execute(query).fetchone() == (attempts_used,)
    with process("worker", database_url=database.url):
        assert ended(api, url)["result"] == undisturbed(table(), config)
        assert until(lambda: count_rows(database, "procrastinate_jobs", "reports") == [0, 1])


def test_a_job_that_always_kills_its_process_fails_alone(api, database, hooked_worker):
    one_shard = QUICK | {"policies": ["paper"]}
    beside = post_report(api, config=one_shard | {"seed": HOLDS}).headers["location"]
    with hooked_worker() as worker:
        assert worker.stdout.readline().startswith("in a job")
        killer = post_report(api, config=one_shard | {"seed": KILLS}).headers["location"]
        assert worker.wait() == -9
    with hooked_worker() as worker:
        report = ended(api, killer)
        assert worker.poll() is None
        assert worker.stdout.readline().startswith("in a job")
        children = family(worker)
    assert until(lambda: not any(map(alive, children)))
    assert report["status"] == "failed"
    assert "crashed 3 times" in report["error"] and "memory" in report["error"]
    with process("worker", database_url=database.url):
        assert ended(api, beside)["status"] == "succeeded"


def test_serve_outlasts_the_loss_of_postgres_and_of_its_worker(tmp_path):
    with serving("--data-dir", tmp_path) as server, connect(server) as http:
        for seed, victim in enumerate(["bin/postgres", "worker"]):
            config = SLOW | {"seed": seed}
            url = post_report(http, TABLE, config).headers["location"]
            until(lambda: http.get(url).json()["status"] != "queued")  # noqa: B023
            child_of(server, victim).kill()
            assert ended(http, url)["result"] == undisturbed(TABLE, config)
        assert len(http.get("/v1/reports").json()["items"]) == 2
        assert http.get("/readyz").json()["workers"] == 1


def test_an_api_killed_in_an_upload_stores_nothing(api, database):
    with ExitStack() as stack:
        server = stack.enter_context(serving("--no-worker", database_url=database.url))
        http, pool = stack.enter_context(connect(server)), stack.enter_context(ThreadPoolExecutor())
        # This lock holds the upload after its rows are written, and before its report is.
        blocker = stack.enter_context(database.connect())
        blocker.execute("LOCK reports")
        upload = pool.submit(post_report, http, headers={"Idempotency-Key": "k"})
        until(lambda: blocker.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        server.kill()
        assert isinstance(upload.exception(), httpx.TransportError)
    tables = ("datasets", "attempts", "reports")
    assert count_rows(database, *tables, "procrastinate_jobs") == [0, 0, 0, 0]
    assert post_report(api, headers={"Idempotency-Key": "k"}).status_code == 202
    assert count_rows(database, *tables) == [1, 160, 1]


def test_two_workers_share_a_report_and_give_the_same_result(api, database):
    config = SLOW | {"policies": ["recommended", "paper", "uniform_forced", "uniform_bootstrap"]}
    worker = {"database_url": database.url, "worker_threads": 1}
    with process("worker", **worker), process("worker", **worker):
        until(lambda: api.get("/readyz").json().get("workers") == 2)
        url = post_report(api, TABLE, config).headers["location"]
        assert ended(api, url)["result"] == undisturbed(TABLE, config)
