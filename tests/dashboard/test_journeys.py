"""What people do with the dashboard, in a browser, against a real server and worker."""

import csv
import io
import json
import re

import httpx
import pytest
from playwright.sync_api import expect

import suffice
from tests.dashboard.browser import downloaded, needs_chromium
from tests.fixtures.service import EXAMPLE

pytestmark = needs_chromium

CONFIG = {"replays": 100}


@pytest.fixture(scope="module")
def report():
    return suffice.report(EXAMPLE, CONFIG)


@pytest.fixture(scope="module")
def stored(server):
    """The same report, on the server."""
    files = {"file": ("results.csv", EXAMPLE.read_bytes())}
    made = httpx.post(f"{server}/v1/reports", files=files, data={"config": json.dumps(CONFIG)})
    return httpx.get(f"{server}{made.headers['location']}?wait=100", timeout=120).json()


def choose(page, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Choose files").set_input_files(file)


def test_from_an_upload_to_a_changed_target_to_a_plan(page, report):
    page.goto("/")
    page.get_by_label("Choose files").set_input_files(EXAMPLE)
    expect(page.get_by_role("region", name="Systems")).to_contain_text("synthetic-yew")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("replays").fill("100")
    page.get_by_role("button", name="Make the report").click()
    expect(page.locator("h1")).to_have_text(report.result.summary[0])

    strict = {"unresolved": 0.1}
    answer = report.sufficiency(targets=strict).answers[0]
    assert answer.minimum_tasks > report.result.answers[0].minimum_tasks
    page.get_by_label("Unresolved: the target").fill("10")
    expect(page.locator("h1")).to_have_text(answer.summary)
    assert page.url.endswith("?unresolved_pct=10")

    plan = json.loads(downloaded(page, "Download the plan"))
    assert len(set(plan["tasks"])) == answer.minimum_tasks
    page.get_by_role("button", name="Other downloads").click()
    rows = csv.DictReader(io.StringIO(downloaded(page, "The plan’s tasks")))
    assert [row["task"] for row in rows] == plan["tasks"]

    page.get_by_role("button", name="Copy the statement").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == report.statement(targets=strict)


def test_a_bad_upload_names_its_cause_and_can_be_mended_in_place(page, server):
    before = httpx.get(f"{server}/v1/datasets?name=marks").json()["items"]
    page.goto("/")
    choose(page, "marks.csv", "system,task,score\na,t1,0\na,t2,-3\nb,t1,4\nb,t2,2\n")
    expect(page.get_by_role("alert")).to_contain_text("scale")
    assert httpx.get(f"{server}/v1/datasets?name=marks").json()["items"] == before

    page.get_by_label("Lowest and highest score").fill("-4, 4")
    page.get_by_role("button", name="Read the files").click()
    expect(page.get_by_role("row", name="b 87.5%")).to_be_visible()


def test_a_bad_setting_is_refused_with_the_form_kept(page, stored):
    page.goto(f"/datasets/{stored['dataset_id']}")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Thresholds").fill("0, five")
    page.get_by_role("button", name="Make the report").click()
    expect(page.get_by_role("alert")).to_contain_text("thresholds_pp")
    expect(page.get_by_label("Thresholds")).to_have_value("0, five")


def test_a_folder_keeps_its_paths_and_a_drop_adds_a_version(page, tmp_path):
    for system, passed in (("alpha", True), ("beta", False)):
        (folder := tmp_path / "runs" / system).mkdir(parents=True)
        details = {f"org__repo-{i}": {"resolved": passed, "cost": 1} for i in range(3)}
        (folder / "per_instance_details.json").write_text(json.dumps(details))
    page.goto("/")
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "runs")
    expect(page.get_by_role("row", name="alpha 100.0%")).to_be_visible()

    page.get_by_role("link", name="Add systems").click()
    expect(page.get_by_text("Drop their results here")).to_be_in_viewport()
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "more.csv"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, "system,task,score\ngamma,org__repo-1,1\n")
    expect(page.get_by_role("link", name="the version before")).to_be_visible()
    expect(page.get_by_role("rowheader", name=re.compile("alpha|beta|gamma"))).to_have_count(3)


def test_the_example_is_stored_once_and_can_be_deleted(page):
    addresses = set()
    for _ in range(2):
        page.goto("/")
        page.get_by_role("button", name="Try the example").click()
        expect(page.locator("h1")).to_have_text("Synthetic example")
        addresses.add(page.url)
    assert len(addresses) == 1
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("h1")).to_have_text("Datasets")
    assert httpx.get(addresses.pop()).status_code == 404


def test_controls_work_by_keyboard_and_live_in_the_url(page, stored, report):
    page.goto(f"/reports/{stored['id']}")
    page.get_by_role("radio", name="0 pp", exact=True).focus()
    for key in ("ArrowRight", "Tab", "ArrowDown", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    asked = {"threshold_pp": 5, "pairs": "top:10", "policy": "paper"}
    expect(page.locator("#statement")).to_have_text(report.statement(**asked))
    expect(page.get_by_label("Policy")).to_be_focused()

    page.reload()
    expect(page.locator("#statement")).to_have_text(report.statement(**asked))
    expect(page.get_by_role("radio", name="5 pp")).to_be_checked()
    expect(page.get_by_role("combobox", name="Pairs")).to_have_value("top:10")
    page.get_by_role("link", name="Reset").click()
    expect(page.locator("#statement")).to_have_text(report.result.statement)


def test_the_heat_map_opens_a_pair_by_keyboard_and_by_pointer(page, stored, report):
    grid = report.pair_grid(unresolved=0.05)
    page.goto(f"/reports/{stored['id']}?unresolved_pct=5")
    canvas, dialog = page.get_by_role("application"), page.get_by_role("dialog")
    canvas.focus()
    for key in ("ArrowRight", "Shift+ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    settled = f"{grid.settled_from_pct[1][11]:g}%"
    expect(page.locator("#tip")).to_contain_text(f"Settled from {settled} 2. {grid.systems[1]}")
    page.keyboard.press("Enter")
    expect(dialog.locator("h2")).to_have_text(f"{grid.systems[1]} against {grid.systems[11]}")
    expect(dialog.locator("strong").first).to_have_text(f"From {settled}")
    page.keyboard.press("Escape")
    expect(canvas).to_be_focused()

    page.get_by_label("Show").select_option("ranks 1–10")
    canvas.click(position={"x": canvas.bounding_box()["width"] - 10, "y": 50})
    expect(dialog.locator("h2")).to_have_text(f"{grid.systems[0]} against {grid.systems[9]}")
    dialog.get_by_role("link", name="The other way round").click()
    expect(dialog.locator("h2")).to_have_text(f"{grid.systems[9]} against {grid.systems[0]}")


def test_a_chart_gives_its_numbers_on_hover(page, stored, report):
    page.goto(f"/reports/{stored['id']}")
    page.locator(".band").nth(3).hover()
    point = report.result.answers[0].curve[3]
    expect(page.locator("#tip")).to_contain_text(f"(48 tasks) recommended: {point.unresolved:.1%}")


def test_from_the_leaderboard_to_a_comparison_to_a_gate(page, stored):
    page.goto(f"/datasets/{stored['dataset_id']}/leaderboard")
    expect(page.get_by_role("img", name="Score against cost").locator("circle")).to_have_count(16)
    costs = sorted(round(one.cost_per_task, 2) for one in suffice.leaderboard(EXAMPLE).systems)
    for order in (costs[::-1], costs):
        page.get_by_role("button", name="Cost per task").press("Enter")
        cells = page.get_by_role("region", name="Leaderboard").locator("td:last-child")
        assert [float(cell.split()[-1]) for cell in cells.all_inner_texts()] == order

    page.get_by_role("link", name="synthetic-oak").click()
    page.get_by_role("link", name="Swap").click()
    page.get_by_label("margin_pp").fill("2")
    page.get_by_role("combobox", name="Candidate").select_option("synthetic-alder")
    expected = suffice.compare(EXAMPLE, candidate="synthetic-alder", baseline="synthetic-oak")
    expect(page.locator(".verdict")).to_have_text(expected.statement)
    assert json.loads(downloaded(page, "JSON")) == expected.model_dump(mode="json")
    page.get_by_role("button", name="Run the gate").click()
    expect(page.locator("h1")).to_have_text("The gate failed")
    gate = json.loads(downloaded(page, "JSON"))
    assert (gate["candidate"], gate["config"]["margin_pp"]) == ("synthetic-alder", 2)
    assert "synthetic-oak" in downloaded(page, "Audit report")


def test_a_live_run_is_followed_to_its_verdict(page, server, stored):
    asked = {"dataset_id": stored["dataset_id"], "baselines": ["synthetic-alder"], "seed": 1}
    run = httpx.post(f"{server}/v1/runs", json=asked).json()
    page.goto(f"/runs/{run['id']}")
    expect(page.get_by_text(run["next_tasks"][0])).to_be_visible()
    results = [{"task": task, "score": 1} for task in run["next_tasks"]]
    httpx.post(f"{server}/v1/runs/{run['id']}/results", json={"results": results})
    expect(page.locator("h3")).to_have_text("Against synthetic-alder better")
    expect(page.locator(".figures")).to_contain_text("Saved by stopping190 tasks")
