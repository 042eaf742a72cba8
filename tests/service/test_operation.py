import json
import logging
import re
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from suffice.errors import InputError
from suffice.logs import Formatter
from suffice.server.app import create_app
from suffice.settings import Settings
from suffice.store import records
from suffice.store.database import Database
from tests.service.samples import assert_problem, post_report


def test_a_bad_setting_is_named_and_secrets_stay_hidden(settings, monkeypatch):
    assert "hunter2" not in repr(Settings(api_key="hunter2", database_url="x:hunter2"))
    monkeypatch.setenv("SUFFICE_PORT", "eighty")
    with pytest.raises(InputError, match="SUFFICE_PORT"):
        Settings.load()


def test_log_settings_may_be_in_capitals():
    settings = Settings(log_level="DEBUG", log_format="JSON")
    assert (settings.log_level, settings.log_format) == ("debug", "json")


def test_the_api_reference_needs_no_other_host(api):
    page = api.get("/docs").text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert addresses
    assert all(api.get(url).status_code == 200 and url.startswith("/") for url in addresses)
    assert_problem(api.get("/redoc"), 404)
    assert_problem(api.put("/v1/datasets"), 405)


def test_readiness_needs_a_worker(api):
    assert api.get("/healthz").status_code == 200
    assert_problem(api.get("/readyz"), 503, "suffice worker")


def test_a_lost_database_is_a_503(settings, tmp_path):
    with (
        closing(Database(f"postgresql:///none?host={tmp_path}")) as database,
        TestClient(create_app(settings, database), base_url="http://localhost") as api,
    ):
        assert_problem(api.get("/healthz"), 503, "database")
        assert_problem(post_report(api), 503, "database")


def test_metrics_count_the_queue_and_requests_by_route(api):
    id = post_report(api).json()["id"]
    api.get(f"/v1/reports/{id}")
    api.get("/made/up")
    families = text_string_to_metric_families(api.get("/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert samples["suffice_reports", "queued"] == 1
    assert samples["suffice_jobs", "queued"] >= 1
    assert samples["suffice_workers",] == 0
    assert samples["suffice_http_request_seconds_count", "GET", "/v1/reports/{id}", "200"] >= 1
    assert id not in str(samples)
    assert "/made/up" not in str(samples)


def test_a_crash_is_logged_under_the_requests_id_and_not_shown(api, monkeypatch, caplog):
    monkeypatch.setattr(records, "read", lambda *_: 1 / 0)
    caplog.set_level(logging.INFO, "suffice")
    caplog.handler.setFormatter(Formatter(as_json=True))
    reply = api.get("/v1/datasets/x", headers={"X-Request-ID": "trace-1"})
    assert_problem(reply, 500, "X-Request-ID")
    assert "ZeroDivision" not in reply.text
    crash, request = map(json.loads, caplog.text.splitlines())
    assert (
        crash["request_id"] == request["request_id"] == reply.headers["x-request-id"] == "trace-1"
    )
    assert "ZeroDivisionError" in crash["traceback"]
    assert (request["status"], request["path"]) == (500, "/v1/datasets/x")


def test_a_callers_text_cannot_forge_a_log_line(api, caplog):
    caplog.set_level(logging.INFO, "suffice")
    caplog.handler.setFormatter(Formatter(as_json=False))
    api.get("/a%0Ab%1B[2J")
    assert len(caplog.text.splitlines()) == 1
    assert r"/a\nb\u001b[2J" in caplog.text
