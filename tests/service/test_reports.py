import io
import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import suffice
from suffice.analysis.report import ReportReplay
from suffice.api.routes import reports as routes
from suffice.jobs import queue
from suffice.jobs.tasks import reports as tasks
from suffice.store import reports
from suffice.store.records import fetch
from suffice.store.reports import record_shard
from suffice.store.tables.reports import ReportRow
from tests.fixtures.service import EXAMPLE
from tests.service.samples import QUICK, assert_problem, count_rows, post_report, table

STORED = ("datasets", "attempts", "tasks", "reports", "procrastinate_jobs")


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.model_dump(mode="json")


def test_a_report_goes_from_queued_to_the_librarys_result(api, run_jobs, database):
    reply = post_report(api)
    assert reply.status_code == 202
    assert (reply.json()["status"], reply.json()["progress"]) == ("queued", 0)
    assert_problem(api.get(reply.headers["location"] + "/pairs"), 409, "queued", "wait")

    run_jobs()
    report = api.get(reply.headers["location"]).json()
    assert (report["status"], report["progress"], report["error"]) == ("succeeded", 1, None)
    local = suffice.report(pd.read_csv(io.StringIO(table())), **QUICK)
    assert report["result"]["answers"] == plain(local.result.answers)
    assert count_rows(database, "report_shards", "procrastinate_jobs") == [0, 0]


@pytest.mark.parametrize("small_counts", [0, reports.SMALL_COUNTS])
def test_every_question_is_answered_as_the_library_answers_it(
    api, run_jobs, monkeypatch, small_counts
):
    monkeypatch.setattr(reports, "SMALL_COUNTS", small_counts)
    url = post_report(api, EXAMPLE.read_bytes()).headers["location"]
    run_jobs()
    local = suffice.report(EXAMPLE, **QUICK)
    first, second = (system.name for system in local.result.systems[:2])

    def ask(question, **query):
        return api.get(f"{url}/{question}", params=query).json()

    assert ask("pairs", policy="paper", tested=first)["items"] == plain(
        local.pairs(policy="paper", tested=first)
    )
    curve = ask("pairs/curve", tested=first, baseline=second)
    assert curve["items"] == plain(local.pair_curve(first, second))
    assert ask("pairs/grid", unresolved=0.5) == plain(local.pair_grid(unresolved=0.5))
    assert ask("coverage", budget_pct=50) == plain(local.coverage(budget_pct=50))
    assert ask("sufficiency", unresolved=0.1, pairs=["top:3", "adjacent"]) == plain(
        local.sufficiency(targets={"unresolved": 0.1}, pairs=["top:3", "adjacent"])
    )
    one = ask("sufficiency", policy="paper", threshold_pp=0, pairs="all")["answers"]
    assert [answer["policy"] for answer in one] == ["paper"]
    assert ask("statement", unresolved=0.5, pairs="top:3") == {
        "statement": local.statement(targets={"unresolved": 0.5}, pairs="top:3")
    }
    assert ask("sensitivity") == plain(local.sensitivity())
    assert ask("holdout", newer=first) == plain(local.holdout({"newer": [first]}))

    pairs, page = [], {"next": f"{url}/pairs?limit=70"}
    while page["next"]:
        page = api.get(page["next"]).json()
        pairs += page["items"]
    assert pairs == plain(local.pairs())

    assert_problem(api.get(f"{url}/pairs?tested=nobody"), 422, "nobody")
    assert_problem(api.get(f"{url}/pairs?budget_pct=33"), 422, "budget_pct", "new report")
    assert_problem(api.get(f"{url}/pairs?threshold=5"), 422, "'threshold'", "threshold_pp")
    assert_problem(api.get(f"{url}/sufficiency?unresolved=nan"), 422, "unresolved")
    assert_problem(api.get(f"{url}/sufficiency?pairs=best"), 422, "not a scope")


def test_bad_requests_name_their_cause_and_store_nothing(api, database):
    for content, config, cause in [
        ("", QUICK, "empty"),
        ("system,task\na,1", QUICK, "score"),
        (table() + "\ns0,t99,g0,abc", QUICK, "abc"),
        (table(systems=1), QUICK, "system"),
        (table(), {"replay": 5}, "replay: unknown key"),
        (table(), {"replays": 0}, "replays"),
        (table(), {"thresholds_pp": [float("nan")]}, "thresholds_pp"),
        (table(), {"systems": ["s0", "s9"]}, "s9"),
        (table(), {"policies": ["cheap_first_forced"]}, "cost"),
        (table(), [], "config"),
    ]:
        assert_problem(post_report(api, content, config), 422, cause)
    files = {"file": ("results.csv", table())}
    assert_problem(api.post("/v1/reports", files=files, data={"config": "{"}), 422, "config")
    assert_problem(api.post("/v1/reports", files=files, data={"confg": "{}"}), 422, "confg")
    assert_problem(api.post("/v1/reports", data={"name": "x"}), 422, "file")
    assert_problem(api.post("/v1/reports", json={}), 422, "file")
    assert count_rows(database, *STORED) == [0] * len(STORED)


def test_a_json_config_is_checked_the_same_way(api, upload):
    url = f"/v1/datasets/{upload(table())}/reports"
    as_json = {"Content-Type": "application/json"}
    assert_problem(api.post(url, content='{"seed": NaN}', headers=as_json), 422, "seed")
    assert_problem(api.post(url, content="{", headers=as_json), 422, "JSON")
    assert_problem(api.post(url, content=r'{"group_by": "\ud800"}', headers=as_json), 422)
    assert_problem(api.post(url, data={"seed": 1}), 422, "application/json")
    assert_problem(api.post("/v1/datasets/nothing/reports"), 404, "dataset")
    assert api.post(url).json()["config"]["replays"] == 1000


def test_a_config_may_be_sent_as_a_file(api):
    files = {"file": ("results.csv", table()), "config": ("c.json", json.dumps({"seed": 7}))}
    assert api.post("/v1/reports", files=files).json()["config"]["seed"] == 7


def test_a_repeated_request_needs_no_replay_and_outlives_the_first(api, run_jobs, database):
    first = post_report(api).json()
    run_jobs()
    result = api.get(f"/v1/reports/{first['id']}").json()["result"]
    header, *rows = table().splitlines()

    again = post_report(api, "\n".join([header, *reversed(rows)]))
    assert (again.json()["status"], again.json()["result"]) == ("succeeded", result)
    assert count_rows(database, "procrastinate_jobs") == [0]
    api.delete(f"/v1/datasets/{first['dataset_id']}")
    assert len(api.get(again.headers["location"] + "/pairs").json()["items"]) == 12
    assert post_report(api, config=QUICK | {"seed": 1}).json()["status"] == "queued"


def test_cancelling_is_final(api, run_jobs, database):
    url = post_report(api).headers["location"]
    assert api.post(f"{url}/cancel").json()["status"] == "cancelled"
    assert api.post(f"{url}/cancel").status_code == 200
    run_jobs()
    assert api.get(url).json()["status"] == "cancelled"
    assert count_rows(database, "report_blobs", "report_shards", "procrastinate_jobs") == [0, 0, 0]

    url = post_report(api).headers["location"]
    run_jobs()
    assert_problem(api.post(f"{url}/cancel"), 409, "succeeded")


@pytest.mark.parametrize("stop", ["POST /cancel", "DELETE "])
def test_a_running_replay_stops_when_nobody_wants_it(api, run_jobs, monkeypatch, stop):
    url, finished = post_report(api).headers["location"], []

    def run_shard(self, index, on_progress):
        on_progress(0.5)
        assert 0 < api.get(url).json()["progress"] < 1
        method, _, suffix = stop.partition(" ")
        finished.append(api.request(method, url + suffix).is_success)
        while True:
            on_progress(0.6)

    monkeypatch.setattr(queue, "PROGRESS_SECONDS", 0)
    monkeypatch.setattr(ReportReplay, "run_shard", run_shard)
    run_jobs()
    assert finished == [True]


def test_wait_holds_the_reply_until_the_end(api, run_jobs):
    url = post_report(api).headers["location"]
    assert api.get(url, params={"wait": 0.05}).json()["status"] == "queued"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.get, url, params={"wait": 200})
        run_jobs()
        assert waiting.result().json()["status"] == "succeeded"


def test_clients_that_ask_together_share_one_reading_of_the_result(api, run_jobs, monkeypatch):
    url = post_report(api).headers["location"]
    run_jobs()
    readings, read = [], routes.read
    monkeypatch.setattr(routes, "read", lambda *given: readings.append(1) or read(*given))
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(api.get, [url] * 8))
    assert {reply.json()["status"] for reply in replies} == {"succeeded"}
    assert len(readings) == 1


def test_a_full_queue_refuses_more_and_stores_nothing(make_api, run_jobs, database):
    api = make_api(max_queued=1)
    assert post_report(api).status_code == 202
    refused = post_report(api, table(seed=1))
    assert_problem(refused, 429, "queue is full")
    assert refused.headers["retry-after"]
    assert count_rows(database, "datasets", "reports") == [1, 1]
    run_jobs()
    assert post_report(api, table(seed=1)).status_code == 202


def test_a_small_report_overtakes_a_large_one(api, run_jobs, database):
    policies = [{"name": f"p{i}", "cutoff": i / 100} for i in range(1, 9)]
    large = post_report(api, config=QUICK | {"policies": policies}).json()["id"]
    small = post_report(api).json()["id"]
    run_jobs()
    with database.transaction() as db:
        assert fetch(db, ReportRow, small).finished_at < fetch(db, ReportRow, large).finished_at


def test_a_shard_that_ran_twice_counts_once(api, database):
    id = post_report(api).json()["id"]
    with database.transaction() as db:
        row = fetch(db, ReportRow, id)
        completed = [record_shard(db, row, i, 1, b"counts") for i in range(row.shard_count)]
        assert completed == [False] * (row.shard_count - 1) + [True]
        assert not record_shard(db, row, 0, 0.5)
        assert not record_shard(db, row, 0, 1, b"counts")


def test_a_job_that_always_raises_fails_its_report_with_the_reason(api, run_jobs, monkeypatch):
    url = post_report(api).headers["location"]
    monkeypatch.setattr(ReportReplay, "finish", lambda self, shards: 1 / 0)
    run_jobs()
    report = api.get(url).json()
    assert report["status"] == "failed"
    assert "crashed 3 times with ZeroDivisionError" in report["error"]


def test_a_worker_of_another_version_leaves_no_mixed_result(api, run_jobs, monkeypatch):
    url = post_report(api).headers["location"]
    monkeypatch.setattr(tasks, "ENGINE_VERSION", "another")
    run_jobs()
    assert "same version" in api.get(url).json()["error"]


def test_a_report_that_another_server_deleted_is_not_served_from_memory(api, run_jobs, database):
    url = post_report(api).headers["location"]
    run_jobs()
    urls = [url, f"{url}/pairs"]
    assert [api.get(each).text for each in urls] == [api.get(each).text for each in urls]
    with database.connect() as connection:
        connection.execute("DELETE FROM reports")
    for each in [*urls, f"{url}/coverage"]:
        assert_problem(api.get(each), 404)


def test_reports_are_listed_filtered_and_deleted(api, run_jobs, database):
    first = post_report(api).json()
    run_jobs()
    second = post_report(api, table(seed=1)).json()

    def listed(**query):
        return [item["id"] for item in api.get("/v1/reports", params=query).json()["items"]]

    assert listed() == [second["id"], first["id"]]
    assert listed(status="succeeded") == listed(dataset_id=first["dataset_id"]) == [first["id"]]
    assert api.delete(f"/v1/reports/{first['id']}").status_code == 204
    assert_problem(api.get(f"/v1/reports/{first['id']}/pairs"), 404, "No report")
    assert count_rows(database, "report_blobs", "datasets") == [0, 2]
