import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

import suffice
from suffice.errors import InputError, LimitError
from tests.comparing.tables import run, table


def only(*runs, **settings):
    return suffice.leaderboard(table(*runs), **settings).systems[0]


def solving(name, passes, tasks=200, **columns):
    return run(name, np.arange(tasks) < passes, **columns)


def test_the_task_is_the_unit_and_never_the_trial():
    system = only(run("a", [[score] * 5 for score in (1, 1, 0, 0)]))
    assert (system.tasks, system.attempts) == (4, 20)
    assert system.standard_error == approx(0.2887, abs=5e-5)


def test_pass_at_k_and_pass_all_k():
    two, five = only(run("a", [[1, 1, 0, 0]]), k=[2, 5]).reliability
    assert (two.pass_at_k, two.pass_all_k) == approx((5 / 6, 1 / 6))
    assert (five.pass_at_k, five.pass_all_k) == (None, None)


def test_k_goes_as_far_as_every_task_allows_and_needs_pass_fail_scores():
    board = suffice.leaderboard(table(run("a", [[1, 1, 1], [1, 0]]), run("b", [[0.5, 0], [0, 0]])))
    assert [one.pass_all_k for one in board.systems[0].reliability] == approx([0.75, 0.5])
    assert [one.pass_at_k for one in board.systems[1].reliability] == [None, None]


def test_flaky_tasks_errors_and_violations():
    rows = run("a", [[1, 0], [1, 1], [0.5, 0.6], [np.nan, 0]])
    rows["error"] = rows["score"].isna()
    rows["hard_violation"] = [False, True, False, False, None, None, None, None]
    system = only(rows)
    assert (system.flaky, system.error_rate, system.hard_violation_rate) == (["t000"], 1 / 8, 0.25)


def test_measures_have_numpys_quantiles():
    latency = np.random.default_rng(0).lognormal(8, 1, 200)
    latency[:7] = np.nan
    measures = only(solving("a", 9, latency_ms=latency, input_tokens=5, output_tokens=2)).measures
    spread = measures["latency_ms"]
    assert [spread.median, spread.p95, spread.p99] == approx(
        np.nanpercentile(latency, [50, 95, 99])
    )
    assert (spread.attempts, measures["tokens"].p99, "cost" in measures) == (193, 7, False)


def test_rank_ranges_leave_open_only_what_the_tests_do():
    scores = {"top": 190, "mid": 101, "twin": 100, "same": 100, "low": 10}
    board = suffice.leaderboard(table(*(solving(*item) for item in scores.items())))
    assert [(one.name, one.rank, one.rank_range) for one in board.systems] == [
        ("top", 1, (1, 1)),
        ("mid", 2, (2, 4)),
        ("same", 3, (2, 4)),
        ("twin", 3, (2, 4)),
        ("low", 5, (5, 5)),
    ]
    assert (board.pairs_tested, board.pairs_significant, len(board.pairs)) == (10, 7, 4)


def test_the_frontier_keeps_ties_and_drops_the_dominated():
    runs = {"cheap": (50, 1), "twin": (50, 1), "weak": (40, 1), "dear": (50, 2), "best": (90, 3)}
    costed = [solving(name, passes, cost=cost) for name, (passes, cost) in runs.items()]
    board = suffice.leaderboard(table(*costed, solving("unknown", 99)))
    assert board.frontier == ["cheap", "twin", "best"]
    assert [one.on_frontier for one in board.systems] == [None, True, True, False, True, False]
    unpriced = suffice.leaderboard(table(*costed, solving("unpriced", 60, cost=0)))
    assert unpriced.frontier == board.frontier
    assert "Every cost of unpriced is 0" in unpriced.findings[0].detail


def test_an_incomplete_system_is_named_and_can_be_kept():
    attempts = table(solving("whole", 100), solving("part", 20, tasks=20))
    board = suffice.leaderboard(attempts)
    assert board.excluded == {"part": 0.1}
    assert "part" in board.findings[0].detail
    assert suffice.leaderboard(attempts, min_completeness=0).pairs[0].tasks == 20
    zeroed = suffice.leaderboard(attempts, missing="fail").systems[1]
    assert (zeroed.score, zeroed.reliability[0].pass_at_k) == approx((0.1, 0.1))


def test_systems_that_share_no_task_are_not_paired():
    rows = solving("a", 5, tasks=20)
    rows.loc[10:, "system"] = "b"
    assert suffice.leaderboard(table(rows), min_completeness=0).pairs_tested == 0
    with pytest.raises(InputError, match="Lower min_completeness"):
        suffice.leaderboard(table(rows))
    with pytest.raises(InputError, match="No task has a result from every system"):
        suffice.leaderboard(table(rows), min_completeness=0, missing="common")


def test_clustering_widens_intervals_when_groups_move_together():
    groups = np.repeat(list("abcdefghij"), 20)
    attempts = table(solving("a", 100, group=groups), solving("b", 60, group=groups))
    plain, clustered = (suffice.leaderboard(attempts, cluster=on) for on in (False, True))
    assert np.ptp(clustered.systems[0].interval) > 3 * np.ptp(plain.systems[0].interval)
    assert (plain.pairs_significant, clustered.pairs_significant) == (1, 0)
    alone = suffice.compare(attempts, "a", "b", cluster=True)
    assert alone.interval_pp == approx(clustered.pairs[0].interval_pp)
    with pytest.raises(InputError, match="all in one group"):
        suffice.leaderboard(table(solving("a", 5)), cluster=True)


def test_listing_too_many_pairs_is_refused():
    many = table(pd.DataFrame({"system": map(str, range(1001)), "task": "t", "score": 1.0}))
    with pytest.raises(LimitError, match="500,500"):
        suffice.leaderboard(many, pairs="all")


def test_every_real_pair_agrees_with_scipy_and_statsmodels(real_data):
    path = real_data / "tables/swebench_verified.csv"
    scores = pd.read_csv(path).pivot(index="system", columns="task", values="score")
    pairs = suffice.leaderboard(path, pairs="all").pairs
    differences = (
        scores.loc[[pair.candidate for pair in pairs]].to_numpy()
        - scores.loc[[pair.baseline for pair in pairs]].to_numpy()
    )
    wins, losses = (differences > 0).sum(axis=1), (differences < 0).sum(axis=1)
    expected = np.minimum(1, 2 * stats.binom.cdf(np.minimum(wins, losses), wins + losses, 0.5))
    assert len(pairs) == 8911
    np.testing.assert_allclose([pair.p_value for pair in pairs], expected)
    adjusted = multipletests(expected, method="holm")[1]
    np.testing.assert_allclose([pair.adjusted_p_value for pair in pairs], adjusted)


@pytest.mark.parametrize("name", ["swebench_pro", "terminal_bench_2", "alpaca_eval_2_continuous"])
def test_a_real_leaderboards_pair_is_the_two_systems_comparison(real_data, name):
    attempts = suffice.read(real_data / f"tables/{name}.csv")
    for pair in suffice.leaderboard(attempts).pairs[:5]:
        alone = suffice.compare(attempts, pair.candidate, pair.baseline)
        assert (alone.tasks, alone.p_value) == approx((pair.tasks, pair.p_value))
        assert alone.interval_pp == approx(pair.interval_pp)
