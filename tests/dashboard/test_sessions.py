"""Signing in and out, and what a session may do."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from suffice.store.sessions import COOKIE, LIFETIME
from suffice.store.tables.base import now
from suffice.store.tables.sessions import SessionRow

KEY = "the-first-admin-key"
AS_ADMIN = {"Authorization": f"Bearer {KEY}"}


@pytest.fixture
def site(make_api):
    client = make_api(api_key=KEY)
    client.follow_redirects = False
    return client


def sign_in(site, key=KEY, **request):
    return site.post("/sign-in", data={"key": key}, **request)


def test_a_wrong_key_gets_the_form_again_and_no_cookie(site):
    for key in ("", KEY + "x", "\0é"):
        reply = sign_in(site, key)
        assert reply.status_code == 401 and "unknown or revoked" in reply.text
        assert 'name="key"' in reply.text and not site.cookies
    assert sign_in(site, "x" * 5000).status_code == 413
    assert site.get("/v1/audit", headers=AS_ADMIN).json()["items"] == []


def test_the_cookie_is_closed_to_scripts_and_other_sites_and_holds_no_key(site):
    cookie = sign_in(site, f" {KEY}\n").headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and KEY not in cookie
    assert site.get("/v1/audit").json()["items"][0]["caller"] == "SUFFICE_API_KEY"
    for path in ("/sign-in", "/sign-out", "/example", "/v1/keys"):
        assert site.post(path, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    by_https = sign_in(site, headers={"Origin": "https://localhost"}).headers["set-cookie"]
    assert "Secure" in by_https and "Secure" not in cookie


def test_signing_in_leads_only_to_this_site(site):
    assert sign_in(site, params={"next": "/runs?offset=5"}).headers["location"] == "/runs?offset=5"
    for away in ("//example.org", "/\\example.org", "/\t/example.org", "https://example.org"):
        assert sign_in(site, params={"next": away}).headers["location"] == "/"


def test_a_session_has_the_role_of_its_key_until_that_is_revoked(site):
    key = site.post("/v1/keys", json={"name": "Ada", "role": "viewer"}, headers=AS_ADMIN).json()
    sign_in(site, key["key"])
    assert "Ada · viewer" in site.get("/").text
    assert site.post("/example").status_code == site.get("/v1/keys").status_code == 403
    site.post(f"/v1/keys/{key['id']}/revoke", headers=AS_ADMIN)
    assert site.get("/").status_code == 401


def test_a_copied_cookie_ends_with_a_sign_out_a_new_first_key_or_age(site, make_api, database):
    def new_session():
        return {"Cookie": f"{COOKIE}={sign_in(site).cookies[COOKIE]}"}

    left, kept = new_session(), new_session()
    site.post("/sign-out", headers=left)
    assert [site.get("/", headers=one).status_code for one in (left, kept)] == [401, 200]
    assert make_api(api_key="another").get("/", headers=kept).status_code == 401
    with database.transaction() as db:
        db.execute(update(SessionRow).values(created_at=now() - LIFETIME - timedelta(minutes=1)))
    assert site.get("/", headers=kept).status_code == 401


def test_a_server_with_no_key_has_no_sign_in(api):
    assert api.get("/sign-in").url.path == "/"
    assert "Sign out" not in api.get("/").text
