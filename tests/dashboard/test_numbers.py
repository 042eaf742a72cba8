"""Each table shows what the API answers to the same question."""

import html
import re

import pytest

from tests.fixtures.service import EXAMPLE
from tests.service.samples import post_report

TARGETS = {"unresolved": 0.1, "false_accept": 0.004}
ASKED = {"threshold_pp": 5, "policy": "paper"}
CONTROLS = ASKED | {"pairs": "top:5", "unresolved_pct": 10, "false_accept_pct": 0.4}


def shown(reply, label):
    """The numbers in each row of a table, less those in the row's name."""
    table = re.search(f'aria-label="{label}".*?</thead>(.*?)</table>', reply.text, re.S)[1]
    rows = re.findall("</th>(.*?)</tr>", re.sub("<svg.*?</svg>", "", table, flags=re.S), re.S)
    texts = (html.unescape(re.sub("<[^>]*>", " ", row.replace(",", ""))) for row in rows)
    return [[float(number) for number in re.findall(r"-?\d+\.?\d*", text)] for text in texts]


def rounded(rows):
    """The API's rows, to within what a page rounds away. A page has no number for a null."""
    return [pytest.approx([one for one in row if one is not None], abs=0.051) for row in rows]


def pct(item, *names):
    return [None if item[name] is None else 100 * item[name] for name in names]


def test_the_report_under_changed_controls(api, run_jobs):
    url = post_report(api, EXAMPLE.read_bytes(), {"replays": 40}).headers["location"]
    run_jobs()
    path = url.removeprefix("/v1")
    page = api.get(path, params=CONTROLS)

    def ask(question, **query):
        return api.get(f"{url}/{question}", params=query).raise_for_status().json()

    [answer] = ask("sufficiency", pairs="top:5", **ASKED, **TARGETS)["answers"]
    rates = ["unresolved", "unresolved_by_coverage", "false_accept", "false_reject"]
    rates += ["coverage_failure", "worst_pair_error"]
    curve = [[point["tasks"], *pct(point, *rates)] for point in answer["curve"]]
    assert shown(page, "Rates under paper") == rounded(curve)

    rows = ask("sensitivity", pairs="top:5", **TARGETS)["rows"]
    values = [[100 * float(r["value"]) if r["setting"] == "unresolved" else None] for r in rows]
    minimums = [value + row["minimum_budget_pct"] for value, row in zip(values, rows, strict=True)]
    assert shown(page, "Sensitivity") == rounded(minimums)

    checks = ask("holdout", policy="paper", **TARGETS)["checks"]
    needs = [[c["budget_pct"], c["newer_minimum_pct"], c["frontier_minimum_pct"]] for c in checks]
    assert shown(page, "Hold-out check") == rounded(needs)

    groups = {}
    for row in ask("coverage", budget_pct=answer["minimum_budget_pct"] or 95)["items"]:
        groups.setdefault(row["group"], [row["size"], row["required"]])
        groups[row["group"]] += [row["mean_observed"], *pct(row, "miss_rate")]
    assert shown(page, "Coverage by group") == rounded(sorted(groups.values(), reverse=True))

    pair = {"tested": "synthetic-yew", "baseline": "synthetic-oak"}
    outcomes = shown(api.get(f"{path}/pair", params=CONTROLS | pair), "Outcomes by budget")
    [at_20] = ask("pairs", budget_pct=20, **ASKED, **pair)["items"]
    assert [outcomes[3]] == rounded([[48, *pct(at_20, "better", "not_better", "unresolved")]])


def test_the_dataset_its_leaderboard_and_a_comparison(api, upload):
    path = f"/datasets/{upload()}"
    systems = sorted(api.get(f"/v1{path}").json()["systems"], key=lambda one: -one["score"])
    counts = ("tasks", "missing", "errors", "trials", "cost")
    read = [[*pct(one, "score"), *map(one.get, counts)] for one in systems]
    assert shown(api.get(path), "Systems") == [pytest.approx(one, 1e-3, 0.051) for one in read]

    ranked = [
        [
            *(100 * share for share in (one["score"], *one["interval"])),
            *sorted(set(one["rank_range"])),
            one["cost_per_task"],
        ]
        for one in api.post(f"/v1{path}/leaderboard").json()["systems"]
    ]
    assert shown(api.get(f"{path}/leaderboard"), "Leaderboard") == rounded(ranked)

    pair = {"candidate": "synthetic-oak", "baseline": "synthetic-yew"}
    whole = api.post(f"/v1{path}/comparisons", json=pair).json()
    slices = [whole, *sorted(whole["slices"], key=lambda one: (one["column"], -one["tasks"]))]
    differences = [
        [s["tasks"], s["difference_pp"], *s["interval_pp"], s.get("adjusted_p_value", s["p_value"])]
        for s in slices
    ]
    assert shown(api.get(f"{path}/compare", params=pair), "Slices") == rounded(differences)
