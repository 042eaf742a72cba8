"""States, roles and refusals, which need no browser."""

import html
import json
import re

import pytest

from suffice.models.reading import ReadOptions
from suffice.store.records import end_job, fetch
from suffice.store.tables.reports import ReportRow

FEW = {"replays": "10", "policies[]": ["recommended"]}
TINY = "system,task,score\na,t1,1\na,t2,1\nb,t1,0\nb,t2,1\n"


def text_of(reply):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


@pytest.fixture
def start(api, upload):
    """A function that posts the settings form, with no script, and returns the report's path."""

    def post(*table, **fields):
        reply = api.post(f"/datasets/{upload(*table)}/reports", data=FEW | fields)
        assert reply.status_code == 200, text_of(reply)
        return reply.url.path

    return post


def test_each_empty_list_says_how_to_fill_it(api):
    remedies = {
        "datasets": "try the example",
        "reports": "Open a dataset",
        "runs": "suffice run",
        "gates": "suffice gate",
        "gradings": "suffice grade",
        "calibrations": "suffice calibrate",
    }
    for kind, remedy in remedies.items():
        text = text_of(api.get(f"/{kind}"))
        assert f"no {kind} yet" in text and remedy in text


def test_unfinished_reports_say_what_to_do_next(api, start, database):
    cancelled, failed = start(), start(seed="1")
    assert "suffice worker" in text_of(api.get(cancelled))
    assert "was cancelled Choose settings and try again" in text_of(api.post(f"{cancelled}/cancel"))
    with database.transaction() as db:
        end_job(db, fetch(db, ReportRow, failed.rpartition("/")[2]), "failed", "Out of memory.")
    assert "failed Out of memory. Choose settings and try again" in text_of(api.get(failed))


def test_the_settings_form_reaches_the_config(api, start):
    fields = {"thresholds_pp[]": "2.5, 7", "holdout.from_date": "2025-09-01", "budgets_pct[]": " "}
    config = api.get("/v1" + start(sensitivity="true", missing="fail", **fields)).json()["config"]
    assert config["thresholds_pp"] == [2.5, 7] and len(config["budgets_pct"]) == 19
    assert config["holdout"]["from_date"] == "2025-09-01" and config["sensitivity"]
    assert (config["missing"], config["policies"]) == ("fail", ["recommended"])


@pytest.mark.parametrize(
    "table",
    [TINY, "system,task,score,cost\na,t1,0,0\nb,t1,0,0\n", "system,task,score\na,t1,1\nb,t1,0.5\n"],
)
def test_the_smallest_tables_have_every_page(api, start, run_jobs, table):
    report = start(table, **{"budgets_pct[]": "50"})
    run_jobs()
    dataset = "/datasets/" + api.get(f"/v1{report}").json()["dataset_id"]
    pages = [dataset, f"{dataset}/leaderboard", f"{dataset}/compare", f"{report}/report.html"]
    pages += [f"{report}?pairs= within:0,all", f"{report}/pair?tested=a&baseline=b"]
    assert [api.get(path).status_code for path in pages] == [200] * len(pages)
    assert "Add a date column" in text_of(api.get(report))


def test_a_budget_that_rounds_up_to_every_task_is_called_a_full_run(api, start, run_jobs):
    report = start(TINY)
    run_jobs()
    text = text_of(api.get(report))
    assert "Minimum Full run" in text and "Run every task" in text
    assert "Download the plan" not in text and "Top 10" not in text.partition("Pairs")[0]
    assert "All pairs: Full run" in text_of(api.get("/reports"))


def test_the_upload_form_offers_every_read_option_as_messages_spell_it(api):
    offered = set(re.findall(r'<input[^>]* name="(\w+)', api.get("/").text))
    assert offered >= {*ReadOptions.model_fields, "tasks"}

    def read(**fields):
        files = {"file": ("r.csv", "who,task,points,usd\na,t1,40,3\n")}
        return api.post("/datasets", files=files, data={"columns.system": "who"} | fields)

    fields = {"columns{}": '{"score": "points", "cost": "usd"}', "names{}": '{"a": "b, c"}'}
    for scale in ("100", "0, 100", "[0, 100]"):
        assert "b, c 40.0% 1 0 0 1 3.00" in text_of(read(**fields, **{"scale[]": scale}))
    for wrong in ({"names{}": "a=b"}, {"names{}": "[1]"}, {"columns": "x", "columns.task": "x"}):
        assert read(**wrong).status_code == 422


def test_one_system_can_be_ranked_but_not_compared(api, upload):
    dataset = upload("system,task,score\na,t1,1\na,t2,0\n")
    assert "50.0%" in text_of(api.get(f"/datasets/{dataset}/leaderboard"))
    reply = api.get(f"/datasets/{dataset}/compare")
    assert reply.status_code == 200 and 'class="empty"' in reply.text


def test_incomplete_systems_are_ranked_on_request(api, upload):
    dataset = upload("system,task,score\na,t1,1\na,t2,0\nb,t2,1\nb,t3,1\n")
    path = f"/datasets/{dataset}/leaderboard"
    assert "Rank the incomplete systems too" in text_of(api.get(path))
    assert "b 100.0%" in text_of(api.get(f"{path}?incomplete=true"))


def test_a_bad_address_is_a_page_that_names_the_cause(api, start, run_jobs):
    report = start(TINY)
    run_jobs()
    refusals = {
        f"{report}?threshold_pp=3": (422, "It has 0, 5 and 10"),
        f"{report}?policy=other": (422, "It has recommended"),
        f"{report}?unresolved_pct=nan": (422, "unresolved_pct"),
        f"{report}?pairs=against:c": (422, "'c'"),
        f"{report}/pair?tested=a": (422, "baseline"),
        "/reports/none": (404, "No report has the id"),
        "/nowhere": (404, "No page has this address"),
    }
    for path, (status, cause) in refusals.items():
        reply = api.get(path, headers={"Accept": "text/html"})
        assert (reply.status_code, cause in text_of(reply)) == (status, True), path
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert api.get("/v1/nowhere", headers={"Accept": "text/html"}).json()["status"] == 404


def test_a_viewer_is_offered_no_change_and_can_make_none(api, upload, as_role):
    viewer, dataset = as_role("viewer"), f"/datasets/{upload()}"
    for path in ("/", dataset, f"{dataset}/compare"):
        assert 'method="post"' not in api.get(path, headers=viewer).text
    for path in ("/example", f"{dataset}/delete", f"{dataset}/reports", f"{dataset}/gates"):
        assert api.post(path, headers=viewer).status_code == 403
    assert len(api.get("/v1/datasets").json()["items"]) == 1


def test_a_sensitive_trace_is_for_auditors(api, run_jobs, as_role):
    case = {"id": "c", "input": "a diagnosis", "sensitivity": "phi"}
    case["reference"] = {"required": ["the remedy"]}
    trace = {"system": "s", "task": "c", "output": "private words", "steps": []}
    files = {"cases": ("c.jsonl", json.dumps(case)), "traces": ("t.jsonl", json.dumps(trace))}
    grading = "/gradings/" + api.post("/v1/gradings", files=files).json()["id"]
    assert "Waiting for a worker" in api.get(grading).text
    run_jobs()
    for role, status in (("viewer", 403), ("runner", 403), ("auditor", 200)):
        key = as_role(role)
        reply = api.get(f"{grading}/traces/0", headers=key)
        assert (reply.status_code, "private words" in reply.text) == (status, status == 200)
        assert "the remedy" not in api.get(grading, headers=key).text
