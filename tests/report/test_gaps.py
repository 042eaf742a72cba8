"""Missing and errored tasks, and grouping."""

import numpy as np
import pytest

import suffice
from tests.replay.boards import synthetic_scores, table_of

QUICK = {"replays": 20, "budgets_pct": [50, 100]}


@pytest.fixture
def table():
    """s000 passes 20 of 40 and lacks one more. s001 passes 21, that one among them."""
    scores = np.array([np.arange(40) < 20, np.arange(40) < 21, np.zeros(40)], float)
    scores[0, 20] = np.nan
    return table_of(scores, [30, 10])


@pytest.mark.parametrize(
    ("missing", "difference_pp", "shared", "others"),
    [("pairwise", 0, 39, 40), ("fail", 2.5, 40, 40), ("common", 0, 39, 39)],
)
def test_the_three_ways_to_treat_missing_tasks(table, missing, difference_pp, shared, others):
    report = suffice.report(table, missing=missing, **QUICK)
    with_gap, without = report.pairs(tested="s001", budget_pct=100)
    assert (with_gap.difference_pp, with_gap.tasks) == (difference_pp, shared)
    assert (with_gap.gaps_could_change, without.gaps_could_change) == (True, False)
    assert without.tasks == report.result.tasks == others
    assert report.result.missing_tasks == report.result.pairs_gaps_could_change == 1
    assert report.coverage().missing_tasks == {"s000": {"g0": 1}}


@pytest.mark.parametrize(("errors", "difference_pp"), [("fail", 2.5), ("missing", 0)])
def test_an_error_with_no_score(table, errors, difference_pp):
    report = suffice.report(table.assign(error=table["score"].isna()), errors=errors, **QUICK)
    (pair,) = report.pairs(tested="s001", baseline="s000")
    assert (pair.difference_pp, pair.gaps_could_change) == (difference_pp, True)
    assert (report.result.errored_tasks, report.result.missing_tasks) == (1, 0)


def test_an_incomplete_system_is_named_with_the_remedy(table):
    result = suffice.report(table.drop(range(5)), **QUICK).result
    assert [(s.name, s.completeness) for s in result.excluded_systems] == [("s000", 0.85)]
    assert "s000 (85.0%)" in result.statement
    assert "min_completeness" in result.statement
    assert not suffice.report(table.drop(range(5)), missing="fail", **QUICK).result.excluded_systems


def test_systems_with_no_task_in_common_are_not_a_pair():
    scores = synthetic_scores(3, 40)
    scores[0, :20] = scores[1, 20:] = np.nan
    report = suffice.report(table_of(scores), min_completeness=0.5, **QUICK)
    assert len(report.pairs()) == 4
    grid = report.pair_grid()
    apart = {grid.systems[a]: [grid.systems[b] for b in row] for a, row in enumerate(grid.unshared)}
    assert apart == {"s000": ["s001"], "s001": ["s000"], "s002": []}
    assert "Left out for having no task in common: 1 pair." in report.result.notes


def test_grouping_by_tags(table):
    table["level"] = ["EASY", "Hard.", *np.tile(["easy", "hard"], 59)]
    assert suffice.report(table, group_by="level", **QUICK).result.groups == {
        "easy": 20,
        "hard": 20,
    }
    assert suffice.report(table, group_by=["group", "Level"], **QUICK).result.groups == {
        "g0 / easy": 15,
        "g0 / hard": 15,
        "g1 / easy": 5,
        "g1 / hard": 5,
    }


def test_slack_lowers_the_needs(table):
    rows = suffice.report(table, coverage_slack=5, **QUICK).coverage(policy="paper", budget_pct=50)
    assert [row.required for row in rows.items] == [10, 1]
