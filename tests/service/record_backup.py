"""Writes a backup of synthetic data of every kind, with what its server then answered.

    python -m tests.service.record_backup tests/service/backups/REVISION.zip

Run it before a release that changes what is stored. Later versions are tested on each file.
"""

import json
import sys
import tempfile
import zipfile

from tests.fixtures.service import EXAMPLE, process, serving
from tests.grading import judge_server
from tests.grading.builders import RUBRIC, call, case, trace
from tests.service.processes import connect, ended
from tests.service.samples import QUICK, post_report

EXCHANGES = "exchanges.json"
QUESTIONS = ["pairs", "pairs/grid", "coverage", "sufficiency?unresolved=0.4", "sensitivity"]


def store_everything(http):
    """The paths that read it all back, and the requests that go on with what is unfinished."""

    def post(path, **options):
        return http.post(path, **options).raise_for_status().headers.get("location")

    def lines(records):
        return "records.jsonl", "\n".join(map(json.dumps, records))

    report = post_report(http, config=QUICK | {"sensitivity": {}}).headers["location"]
    dataset_id = ended(http, report)["dataset_id"]
    dataset = f"/v1/datasets/{dataset_id}"
    extra = "system,task,score,cost,date,note\nnew,t0,0.5,1.5,2026-01-02,é"
    version = post(f"{dataset}/versions", files={"file": ("more.csv", extra)})
    reads = [report, *(f"{report}/{question}" for question in QUESTIONS), dataset, version]
    reads += [f"{version}/diff", f"{version}/export", f"{dataset}/plan?budget_pct=25&seed=1"]

    prices = post(
        "/v1/prices", json=json.loads((EXAMPLE.parent / "release/prices.json").read_text())
    )
    gate = post(f"{dataset}/gates", json={"candidate": "s3", "baseline": "s0"})
    backtest = post(f"{dataset}/backtests", json={})
    run = post("/v1/runs", json={"dataset_id": dataset_id, "baselines": ["s0", "s3"], "seed": 1})
    results = [{"task": task, "score": 1} for task in http.get(run).json()["next_tasks"]]
    post(f"{run}/results", json={"results": results[:5]})

    cases = post("/v1/case-sets", files={"file": lines([case(), case("c2", sensitivity="pii")])})
    traces = [trace(call("ls"), output=f"done {'good' * (n % 2)}", trial=n) for n in range(4)]
    labels = [{"system": "s", "task": "c1", "trial": n, "label": "pass"} for n in range(3)]
    rules = {"judge": RUBRIC, "rules": [{"check": "allowed_tools", "denied": ["ls"]}]}
    form = {"case_set_id": cases.rpartition("/")[2], "rules": json.dumps(rules)}
    files = {"traces": lines(traces), "labels": lines(labels)}
    grading = post("/v1/gradings", files=files, data=form)
    form["trace_set_id"] = ended(http, grading)["trace_set_id"]
    calibration = post("/v1/calibrations", data=form)
    for job in (backtest, grading, calibration):
        assert ended(http, job)["status"] == "succeeded"
    trace_set = f"/v1/trace-sets/{form['trace_set_id']}"
    post("/v1/keys", json={"name": "ci", "role": "runner"})

    reads += [prices, gate, backtest, run, f"{run}/export", cases, f"{cases}/cases", calibration]
    reads += [grading, f"{grading}/attempts", f"{grading}/traces/1", trace_set, "/v1/keys"]
    reads += [f"{trace_set}/labels", f"{trace_set}/export", "/v1/audit?method=POST"]
    requests = [{"method": "GET", "url": url} for url in reads]
    return [*requests, {"method": "POST", "url": f"{run}/results", "json": {"results": results}}]


def reply_to(http, request):
    reply = http.request(**request).raise_for_status()
    return reply.json() if reply.headers["content-type"] == "application/json" else reply.text


def record(file):
    with (
        tempfile.TemporaryDirectory() as folder,
        judge_server.serving() as judge,
        serving(data_dir=folder, judge_url=judge.url, judge_model="scripted") as server,
        connect(server) as http,
    ):
        requests = store_everything(http)
        with process("backup", file, data_dir=folder) as backup:
            assert backup.wait() == 0
        exchanges = [(request, reply_to(http, request)) for request in requests]
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(EXCHANGES, json.dumps(exchanges))


if __name__ == "__main__":
    record(sys.argv[1])
