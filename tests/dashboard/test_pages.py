"""Every page, behind a key, on names that are long and full of markup."""

import csv
import io
import json
from contextlib import contextmanager

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.dashboard.browser import downloaded, needs_chromium, watched_page
from tests.fixtures.service import EXAMPLE, serving
from tests.grading import judge_server
from tests.grading.test_commands import EXAMPLES, fair

pytestmark = needs_chromium

KEY = "a-long-key-for-these-tests-alone-0123456789"
MARKUP = "=1+'\"></script><img src=x id=injected>{{7*7}}"
NAME = f"{MARKUP}{'w' * 60}-"
AS_ADMIN = {"Authorization": f"Bearer {KEY}"}


@pytest.fixture(scope="module")
def http(new_database):
    with judge_server.serving() as judge:
        judge.answer = fair
        settings = {"api_key": KEY, "judge_url": judge.url, "judge_model": MARKUP}
        with (
            serving(database_url=new_database(), log_level="warning", **settings) as server,
            httpx.Client(base_url=server.url, headers=AS_ADMIN, timeout=120) as http,
        ):
            yield http


@contextmanager
def open_page(browser, http, key=KEY, start="/", **options):
    with watched_page(browser, str(http.base_url).rstrip("/"), **options) as page:
        page.goto(start)
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        yield page


@pytest.fixture(scope="module")
def paths(http):
    def post(path, **request):
        return http.post(f"/v1/{path}", **request).raise_for_status().json()

    def finish(path, **request):
        job = http.get(f"/v1/{path}/{post(path, **request)['id']}?wait=100").json()
        assert job["status"] == "succeeded", job["error"]
        return job

    table = pd.read_csv(EXAMPLE).drop(index=0)
    for column in ("system", "task", "group"):
        table[column] = NAME + table[column]
    config = {"replays": 20, "policies": [{"name": MARKUP}, "paper"]}
    fields = {"name": NAME, "config": json.dumps(config)}
    report = finish("reports", files={"file": ("r.csv", table.to_csv(index=False))}, data=fields)
    dataset, best = report["dataset_id"], NAME + "synthetic-yew"
    pair = {"candidate": NAME + "synthetic-oak", "baseline": best}
    gate = post(f"datasets/{dataset}/gates", json=pair)
    run = post("runs", json={"dataset_id": dataset, "system": NAME})

    def example(name, spell):
        text = (EXAMPLES / name).read_text()
        return name, text.replace("synthetic-", spell).replace("Sorry", json.dumps(MARKUP)[1:-1])

    files = {
        "cases": example("cases.jsonl", ""),
        "traces": example("traces.jsonl", json.dumps(NAME)[1:-1]),
        "rules": example("judge.json", ""),
    }
    labels = pd.read_csv(EXAMPLES / "labels.csv").replace("^synthetic-", NAME, regex=True)
    labelled = files | {"labels": ("labels.csv", labels.to_csv(index=False))}
    calibration = finish("calibrations", files=labelled)
    grading = finish("gradings", files=files, data={"name": NAME})
    against = httpx.QueryParams(pairs=f"against:{best}", tested=pair["candidate"], baseline=best)
    return {
        "home": "/",
        **{kind: f"/{kind}" for kind in ("datasets", "reports", "runs", "gates", "gradings")},
        "dataset": f"/datasets/{dataset}",
        "leaderboard": f"/datasets/{dataset}/leaderboard",
        "compare": f"/datasets/{dataset}/compare",
        "report": f"/reports/{report['id']}?{against}",
        "pair": f"/reports/{report['id']}/pair?{against}",
        "gate": f"/gates/{gate['id']}",
        "run": f"/runs/{run['id']}",
        "grading": f"/gradings/{grading['id']}",
        "trace": f"/gradings/{grading['id']}/traces/1",
        "calibration": f"/calibrations/{calibration['id']}",
    }


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_names_stay_text_and_no_page_is_wider_than_the_screen(browser, http, paths, width, scheme):
    screen = {"viewport": {"width": width, "height": 800}, "color_scheme": scheme}
    with open_page(browser, http, **screen) as page:
        for name, path in paths.items():
            assert page.goto(path).ok, name
            page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
            assert MARKUP in page.locator("main").inner_text(), name
            assert page.locator("#injected").count() == 0, name
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name


def test_controls_and_downloads_work_behind_the_key_and_no_cell_is_a_formula(browser, http, paths):
    assert httpx.get(http.base_url).status_code == 401
    with open_page(browser, http) as page:
        page.goto(paths["report"])
        page.get_by_label("Unresolved: the target").fill("90")
        expect(page.locator("#pairs-note")).to_contain_text("at least 10% of the time")
        page.get_by_role("application").press("ArrowRight")
        expect(page.locator("#tip")).to_contain_text(MARKUP)
        page.get_by_role("button", name="Other downloads").click()
        for link in ("The plan’s tasks", "Rates by budget", "Every pair’s verdict"):
            cells = [
                cell for row in csv.reader(io.StringIO(downloaded(page, link))) for cell in row
            ]
            assert any(cell.startswith(f"'{MARKUP}") for cell in cells), link
            assert not any(cell.startswith("=") for cell in cells), link
        assert "<img" not in downloaded(page, "A page to share")


def test_signing_in_leads_to_the_page_asked_for_and_signing_out_closes_it(browser, http, paths):
    with open_page(browser, http, start=paths["report"]) as page:
        assert page.url.endswith(paths["report"])
        assert page.evaluate("document.cookie") == ""
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        page.go_back()
        expect(page.locator("h1")).to_have_text("Sign in")


def test_an_open_page_says_when_its_key_is_revoked(browser, http, paths):
    key = http.post("/v1/keys", json={"name": MARKUP, "role": "viewer"}).json()
    with open_page(browser, http, key["key"], paths["report"], expected="401") as page:
        http.post(f"/v1/keys/{key['id']}/revoke").raise_for_status()
        page.get_by_label("Unresolved: the target").fill("90")
        expect(page.get_by_role("alert")).to_contain_text("signed out")


def test_a_grading_filters_its_traces_and_opens_one_at_its_finding(browser, http, paths):
    attempts = http.get(f"/v1{paths['grading']}/attempts?flagged=true").json()["items"]
    with open_page(browser, http) as page:
        page.goto(paths["grading"])
        page.get_by_label("Only those with a finding").check()
        links = page.get_by_role("region", name="Traces").get_by_role("link")
        expect(links).to_have_count(len(attempts))
        links.first.click()
        finding = attempts[0]["findings"][0]
        page.get_by_role("link", name=finding["message"]).click()
        expect(page.locator(":target")).to_contain_text(finding["message"])
        assert page.url.endswith(f"#step-{finding['step'] or 'end'}")
