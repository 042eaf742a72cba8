"""The report as one file, in a browser with no server."""

import json
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import expect

import suffice
from suffice.render.html import report_page
from tests.dashboard.browser import downloaded, needs_chromium, watched_page
from tests.fixtures.service import EXAMPLE
from tests.service.samples import QUICK, table

pytestmark = needs_chromium


@contextmanager
def opened_file(browser, report, folder, **options):
    (file := folder / "report.html").write_text(report_page(report), "utf-8")
    with watched_page(browser, folder.as_uri(), **options) as page:
        page.goto(file.as_uri())
        yield page


@pytest.mark.parametrize("systems", [12, 90])
def test_each_cell_has_the_colour_of_its_budget_in_the_legend(browser, tmp_path, systems):
    (source := tmp_path / "results.csv").write_text(table(systems))
    report = suffice.report(source, QUICK)
    labels = """map => map.names.map((_, row) => map.names.map((_, column) => {
        const [x, y] = map.corner(row + 0.3, column + 0.2).map(at => at + 1);
        const colour = map.canvas.getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3);
        const swatch = [...document.querySelectorAll(".shades span")].find(
            one => getComputedStyle(one).backgroundColor === `rgb(${colour.join(", ")})`);
        return swatch?.parentNode.textContent ?? null;
    }))"""
    expected = [
        [None if i == j else f"{pct:g}%" if pct else "not by 75%" for j, pct in enumerate(row)]
        for i, row in enumerate(report.pair_grid().settled_from_pct)
    ]
    with opened_file(browser, report, tmp_path, expected="willReadFrequently") as page:
        assert page.locator("heat-map").evaluate(labels) == expected


def test_the_heat_map_says_when_a_pair_has_no_task_in_common(browser, tmp_path):
    results = pd.DataFrame({"system": [*"abcc"], "task": [*"xyxy"], "score": [1, 0.9, 0, 0]})
    report = suffice.report(results, {"min_completeness": 0, "replays": 5})
    with opened_file(browser, report, tmp_path) as page:
        page.get_by_role("application").press("ArrowRight")
        expect(page.locator("#tip")).to_contain_text("No task in common 1. a")
        expect(page.locator(".shades")).to_contain_text("no shared task")


def test_the_file_works_with_no_server(browser, tmp_path):
    report = suffice.report(EXAMPLE, {"replays": 100})
    with opened_file(browser, report, tmp_path) as page:
        page.get_by_role("radio", name="10 pp").check(force=True)
        page.get_by_role("combobox", name="Pairs").select_option("Top 10")
        answer = report.sufficiency(pairs="top:10", threshold_pp=10).answers[0]
        expect(page.locator("h1")).to_have_text(answer.summary)
        page.get_by_role("application").press("ArrowRight")
        settled = report.pair_grid(threshold_pp=10).settled_from_pct[0][1]
        expect(page.locator("#tip")).to_contain_text(f"from {settled:g}%" if settled else "Not")

        page.get_by_role("radio", name="0 pp", exact=True).check(force=True)
        page.get_by_role("combobox", name="Pairs").select_option("All pairs")
        expect(page.locator("h1")).to_have_text(report.result.summary[0])
        assert json.loads(downloaded(page, "JSON")) == report.result.model_dump(mode="json")
