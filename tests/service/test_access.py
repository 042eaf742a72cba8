import re
from typing import get_args

import pytest

from suffice.api.routing import api_router
from suffice.models.access import Role
from tests.service.samples import assert_problem, table

KEY = "the-first-admin-key"
ADMIN = {"Authorization": f"Bearer {KEY}"}
FILES = {"file": ("results.csv", table())}


def operations(api):
    paths = api.get("/openapi.json", headers=ADMIN).json()["paths"]
    return {
        (method.upper(), path): operation["x-roles"]
        for path, methods in paths.items()
        for method, operation in methods.items()
    }


def test_every_route_with_every_role(make_api, as_role):
    api = make_api(api_key=KEY)
    keys = {role: as_role(role) for role in get_args(Role)}
    for (method, path), roles in operations(api).items():
        url = re.sub(r"{\w+}", "1", path)
        assert api.request(method, url).status_code == (200 if path == "/healthz" else 401), path
        for role, headers in keys.items():
            status = api.request(method, url, headers=headers).status_code
            assert (status == 403) == (role not in roles), (method, path, role)
            assert status not in (401, 500), (method, path, role)


def test_the_roles_are_the_documented_ones(make_api):
    roles = operations(make_api(api_key=KEY))
    assert roles["GET", "/v1/reports/{id}"] == list(get_args(Role))
    assert roles["POST", "/v1/reports"] == roles["POST", "/v1/runs"] == ["runner", "admin"]
    assert roles["GET", "/v1/audit"] == ["auditor", "admin"]
    assert roles["POST", "/v1/keys"] == roles["GET", "/v1/keys"] == ["admin"]
    for (method, path), allowed in roles.items():
        assert "admin" in allowed
        assert "viewer" not in allowed or method in ("GET", "POST"), path


def test_a_route_without_roles_cannot_be_defined():
    with pytest.raises(TypeError, match="allow"):
        api_router("x").get("/x")(lambda: None)


def test_pages_and_files_need_the_key_too_and_a_browser_is_sent_to_sign_in(make_api):
    api = make_api(api_key=KEY)
    for path in ("/", "/docs", "/openapi.json", "/static-offline-docs/swagger-ui.css", "/nowhere"):
        assert_problem(api.get(path), 401, "API key")
    asked = api.get("/reports?a=1", headers={"Accept": "text/html"}, follow_redirects=False)
    assert asked.headers["location"] == "/sign-in?next=%2Freports%3Fa%3D1"
    assert api.get("/v1/me").headers["www-authenticate"] == "Bearer"
    assert api.get("/docs", headers=ADMIN).status_code == 200
    assert api.get("/v1/me", headers={"X-API-Key": KEY}).json()["role"] == "admin"
    for wrong in (f"Bearer {KEY}x", f"Basic {KEY}", "Bearer", b"Bearer \xe9"):
        assert_problem(api.get("/v1/me", headers={"Authorization": wrong}), 401)


def test_a_key_is_shown_once_stored_hashed_and_revocable(make_api, database):
    api = make_api(api_key=KEY)
    request = {"name": "ci", "role": "runner"}
    made = api.post("/v1/keys", json=request, headers=ADMIN | {"Idempotency-Key": "k"}).json()
    runner = {"Authorization": f"Bearer {made['key']}"}
    assert api.get("/v1/me", headers=runner).json() == request | {"key_id": made["id"]}
    assert made["key"] not in api.get("/v1/keys", headers=ADMIN).text
    with database.connect() as connection:
        assert made["key"] not in str(connection.execute("TABLE api_keys").fetchall())
        assert connection.execute("TABLE receipts").fetchall() == []
    assert api.post(f"/v1/keys/{made['id']}/revoke", headers=ADMIN).json()["revoked_at"]
    assert_problem(api.get("/v1/me", headers=runner), 401, "revoked")


def test_the_audit_log_holds_changes_refusals_and_restricted_reads(api, as_role):
    stored = api.post("/v1/datasets", files=FILES, headers=as_role("runner"))
    api.get("/v1/datasets")
    api.delete(stored.headers["location"], headers=as_role("viewer"))
    api.get("/v1/keys")
    entries = api.get("/v1/audit", headers=as_role("auditor")).json()["items"]
    assert [(e["caller"], e["method"], e["path"], e["status"]) for e in reversed(entries)] == [
        ("a runner", "POST", "/v1/datasets", 201),
        ("a viewer", "DELETE", stored.headers["location"], 403),
        ("local", "GET", "/v1/keys", 200),
    ]
    assert entries[-1]["location"] == stored.headers["location"]
    assert entries[-1]["request_id"] == stored.headers["x-request-id"]


def test_with_no_key_only_loopback_names_are_served(api, make_api):
    for host in ("localhost:1", "127.0.0.1", "[::1]:1", "LOCALHOST"):
        assert api.get("/v1/datasets", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "[", ""):
        assert_problem(api.get("/v1/datasets", headers={"Host": host}), 403, "SUFFICE_API_KEY")
    keyed = make_api(api_key=KEY)
    assert keyed.get("/v1/datasets", headers=ADMIN | {"Host": "team.example"}).status_code == 200


def test_other_sites_can_neither_write_nor_read(api):
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert_problem(api.post("/v1/datasets", files=FILES, headers=headers), 403, "another site")
        assert "access-control-allow-origin" not in api.get("/v1/me", headers=headers).headers
    for headers in ({"Origin": "http://localhost"}, {"Sec-Fetch-Site": "same-origin"}):
        assert api.post("/v1/datasets", files=FILES, headers=headers).status_code == 201


def test_a_listed_origin_may_call_the_api(make_api):
    api = make_api(api_key=KEY, cors_origins="https://app.example/, https://second.example")
    origin = {"Origin": "https://app.example", "Sec-Fetch-Site": "cross-site"}
    preflight = {"Access-Control-Request-Method": "POST"}
    assert api.options("/v1/datasets", headers=origin | preflight).status_code == 200
    assert api.post("/v1/datasets", files=FILES, headers=origin).status_code == 401
    reply = api.post("/v1/datasets", files=FILES, headers=origin | ADMIN)
    assert reply.status_code == 201
    assert reply.headers["access-control-allow-origin"] == origin["Origin"]
