"""The statistics, against known values, theory, scipy and statsmodels."""

from math import comb

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, special, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from suffice.core.inference.gaps import lowest_low, quantile_bounds
from suffice.core.inference.intervals import bootstrap_interval, paired_interval, score_interval
from suffice.core.inference.power import smallest_detectable, tasks_to_clear, tasks_to_detect
from suffice.core.inference.significance import adjust, paired_p_value, sign_test
from suffice.core.inference.sums import Sums, clustered
from suffice.core.inference.trials import pass_all, pass_any
from tests.comparing.tables import pass_fail

seeds = st.integers(0, 2**32)


def passing(passes, tasks):
    return Sums.of((np.arange(tasks) < passes) * 1.0)


@pytest.mark.parametrize(
    ("passes", "tasks", "expected"),
    [(820, 1000, (0.7950, 0.8426)), (0, 25, (0, 0.1332)), (10, 10, (0.7225, 1))],
)
def test_wilson(passes, tasks, expected):
    assert score_interval(passing(passes, tasks)) == approx(expected, abs=5e-5)


@given(st.integers(0, 300), st.integers(1, 300), st.sampled_from([0.8, 0.95, 0.99]))
def test_wilson_agrees_with_scipy_and_statsmodels(passes, fails, confidence):
    ours = score_interval(passing(passes, passes + fails), confidence)
    scipys = stats.binomtest(passes, passes + fails).proportion_ci(confidence, "wilson")
    assert ours == approx(tuple(scipys))
    assert ours == approx(proportion_confint(passes, passes + fails, 1 - confidence, "wilson"))


@pytest.mark.parametrize("score", [1e-6, 0.5, 1 - 1e-6])
def test_a_constant_fractional_score_keeps_its_width(score):
    low, high = score_interval(Sums.of(np.full(25, score)))
    assert 0 <= low <= score <= high <= 1
    assert high - low == approx(0.1332, abs=1e-4)


def test_an_ordinary_fractional_score_gets_students_interval():
    scores = np.linspace(0, 1, 200)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert score_interval(Sums.of(scores)) == approx(tuple(expected))


@pytest.mark.parametrize(
    ("wins", "losses", "p"), [(15, 5, 0.04139), (10, 2, 0.03857), (3, 0, 0.25), (0, 0, 1)]
)
def test_exact_mcnemar(wins, losses, p):
    assert paired_p_value(pass_fail(wins, losses, 100)) == approx(p, abs=5e-6)


@given(st.integers(0, 400), st.integers(1, 400))
def test_mcnemar_agrees_with_scipy_and_statsmodels(wins, losses):
    assert sign_test(wins, losses) == approx(stats.binomtest(wins, wins + losses).pvalue)
    assert sign_test(losses, wins) == approx(mcnemar([[0, wins], [losses, 0]]).pvalue)


@pytest.mark.parametrize("counts", [(15, 5, 100), (10, 2, 100), (20, 24, 500), (3, 0, 40)])
def test_tango_inverts_the_score_test_at_the_likeliest_table(counts):
    wins, losses, n = counts
    for delta in paired_interval(pass_fail(*counts)):

        def unlikeliness(lost, delta=delta):
            shares = [lost + delta, lost, 1 - 2 * lost - delta]
            return -special.xlogy([wins, losses, n - wins - losses], shares).sum()

        bounds = max(0, -delta), (1 - delta) / 2
        lost = optimize.minimize_scalar(unlikeliness, bounds=bounds, options={"xatol": 1e-12}).x
        z = (wins - losses - n * delta) / np.sqrt(n * (2 * lost + delta * (1 - delta)))
        assert abs(z) == approx(1.959964, abs=1e-4)


@pytest.mark.parametrize("n", [20, 25, 40, 100])
def test_pass_fail_coverage_is_at_least_93_percent_exactly(n):
    wins, losses = np.nonzero(np.add.outer(np.arange(n + 1), np.arange(n + 1)) <= n)
    low, high = paired_interval(pass_fail(wins, losses, n))
    tables = np.column_stack([wins, losses, n - wins - losses])
    ways = special.gammaln(n + 1) - special.gammaln(tables + 1).sum(axis=1)
    for lose in (0, 0.003, 0.02, 0.2, 0.4):
        for win in np.linspace(0, 1 - lose, 201):
            shares = [win, lose, max(0, 1 - win - lose)]
            chance = np.exp(ways + special.xlogy(tables, shares).sum(axis=1))
            assert chance[(low <= win - lose) & (win - lose <= high)].sum() >= 0.93


@pytest.mark.parametrize(("tasks", "failure_rate"), [(20, 0.1), (200, 0.01), (140, 0.05)])
def test_rare_failures_among_steady_scores_are_covered(tasks, failure_rate):
    rng = np.random.default_rng(0)
    shape = 4000, tasks
    differences = np.where(rng.random(shape) < failure_rate, -1, rng.uniform(-0.02, 0.02, shape))
    low, high = paired_interval(Sums.of(differences))
    assert np.mean((low <= -failure_rate) & (-failure_rate <= high)) >= 0.93
    assert np.mean(low >= -failure_rate) <= 0.05


def test_ordinary_differences_get_nearly_the_paired_t_test():
    rng = np.random.default_rng(1)
    new, old = rng.beta(2.2, 2, 500), rng.beta(2, 2, 500)
    sums, expected = Sums.of(new - old), stats.ttest_rel(new, old)
    assert paired_interval(sums) == approx(tuple(expected.confidence_interval()), abs=5e-4)
    assert stats.norm.isf(paired_p_value(sums) / 2) == approx(abs(expected.statistic), rel=0.02)


@given(seeds)
def test_the_guarded_p_value_is_where_the_interval_reaches_zero(seed):
    rng = np.random.default_rng(seed)
    sums = Sums.of(rng.choice(rng.uniform(-1, 1, 3), 30, p=rng.dirichlet([0.5] * 3)))
    p = np.clip(paired_p_value(sums), 1e-7, 1)
    assert p == 1e-7 or min(map(abs, paired_interval(sums, 1 - p))) == approx(0, abs=1e-6)


@pytest.mark.parametrize("values", [[-1, 0, 0, 1, 1], np.linspace(-1, 1, 200) ** 3])
def test_the_bootstrap_agrees_with_scipy(values):
    differences, rng = np.resize(values, 200) * 1.0, np.random.default_rng(0)
    expected = stats.bootstrap((differences,), np.mean, method="percentile", rng=rng)
    ours = bootstrap_interval(differences, 0.95, resamples=20_000, rng=rng)
    assert ours == approx(tuple(expected.confidence_interval), abs=0.0051)


def test_corrections():
    p = np.array([0.01, 0.04, 0.03, 0.005])
    assert adjust(p, "holm") == approx([0.03, 0.06, 0.06, 0.02])
    assert adjust(p, "bh") == approx([0.02, 0.04, 0.04, 0.02])


@given(st.lists(st.floats(0, 1) | st.just(0.01), min_size=1, max_size=40))
def test_benjamini_hochberg_agrees_with_scipy(p):
    assert adjust(np.array(p), "bh") == approx(stats.false_discovery_control(p))


def test_holm_agrees_with_statsmodels():
    p = np.random.default_rng(0).random(300).round(2) ** 4
    assert adjust(p, "holm") == approx(multipletests(p, method="holm")[1])


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 10))
def test_pass_at_k_is_the_combinatorial_estimator(passes, fails, k):
    counts = np.array(passes), np.array(passes + fails)
    ways = comb(passes + fails, k) or np.nan
    assert pass_all(*counts, k) == approx(comb(passes, k) / ways, nan_ok=True)
    assert pass_any(*counts, k) == approx(1 - comb(fails, k) / ways, nan_ok=True)


@given(seeds, st.booleans())
def test_all_pairs_at_once_equal_each_pair_alone(seed, fractional):
    rng = np.random.default_rng(seed)
    scores = rng.random((5, 30))
    scores[2 * fractional :] = scores[2 * fractional :].round()
    scores[rng.random(scores.shape) < 0.1] = np.nan
    first, second = np.triu_indices(5, 1)
    alone = Sums.of(scores[first] - scores[second])
    for name, values in vars(Sums.of_pairs(scores, first, second)).items():
        assert values == approx(getattr(alone, name))


def test_the_clustered_error_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 12, 300)
    scores = (rng.random(300) < rng.random(12)[groups]) * 1.0
    parts = [Sums.of(scores[groups == group]) for group in range(12)]
    effective, error = clustered(Sums.of(scores), parts, 0.95)
    fit = sm.OLS(scores, np.ones(300)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert error == approx(fit.bse[0])
    assert effective.count < 100


@pytest.mark.parametrize("sizes", [[30] * 10, [231, 75, 44, 34, 32, 22, 22, 19, 10, 8, 2, 1]])
def test_clustered_intervals_cover_with_groups_of_any_sizes(sizes):
    rng = np.random.default_rng(0)
    groups = [
        (rng.random((2000, n)) < rng.normal(0.5, 0.2, (2000, 1)))
        - 1.0 * (rng.random((2000, n)) < 0.5)
        for n in sizes
    ]
    effective, _ = clustered(Sums.of(np.hstack(groups)), map(Sums.of, groups), 0.95)
    low, high = paired_interval(effective)
    assert 0.93 <= np.mean((low <= 0) & (high >= 0)) <= 0.98


@pytest.mark.parametrize("disagree", [0.1, 0.3])
def test_the_tasks_needed_give_the_power_asked_for(disagree):
    seen = pass_fail(250 * disagree, 250 * disagree, 500)
    tasks = tasks_to_detect(seen, 0.05, 0.95, 0.8)
    shares = [(disagree + 0.05) / 2, (disagree - 0.05) / 2, 1 - disagree]
    wins, losses, _ = np.random.default_rng(0).multinomial(tasks, shares, 20_000).T
    assert np.mean(sign_test(wins, losses) < 0.05) == approx(0.8, abs=0.02)
    assert smallest_detectable(seen.resized(tasks), 0.95, 0.8) == approx(0.05, abs=1e-4)


def test_fractional_power_agrees_with_statsmodels():
    differences = np.random.default_rng(0).uniform(-0.6, 0.6, 1000)
    expected = sm.stats.TTestPower().solve_power(0.03 / differences.std(), alpha=0.05, power=0.8)
    assert tasks_to_detect(Sums.of(differences), 0.03, 0.95, 0.8) == approx(expected, rel=0.02)


def test_identical_results_need_381_tasks_to_clear_one_point():
    assert tasks_to_clear(pass_fail(0, 0, 20), -0.01, 0.95) == 381
    assert tasks_to_clear(pass_fail(0, 2, 20), -0.01, 0.95) is None


@given(seeds, st.sampled_from([2, 5, 20, 100]), st.sampled_from([0.8, 0.95, 0.999]))
def test_no_way_of_filling_the_gaps_gives_a_lower_interval(seed, tasks, confidence):
    rng = np.random.default_rng(seed)
    levels = rng.choice([-1, 0, 1, *rng.uniform(-1, 1, 2)], 3)
    least = rng.choice(levels, tasks, p=rng.dirichlet([0.3] * 3))
    most = np.where(rng.random(tasks) < rng.random() ** 2, 1.0, least)
    shares = rng.choice([0, 0, 0.001, 0.5, 1], (200, tasks)) * (rng.random((200, tasks)) < 0.3)
    filled = least + shares * (most - least)
    filled = np.vstack([filled, np.minimum(most, np.ceil(filled))])
    lows, _ = paired_interval(Sums.of(filled), confidence)
    assert lowest_low(least, most, confidence) <= lows.min() + 1e-9


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=60), st.integers(0, 5))
def test_quantile_bounds_are_those_of_zeros_and_of_huge_values(known, unknown):
    low, high = quantile_bounds(np.array(known), unknown, 0.95)
    assert low == approx(np.quantile(known + [0] * unknown, 0.95), abs=1e-6)
    huge = np.quantile(known + [1e12] * unknown, 0.95)
    assert high == (np.inf if huge > 2e6 else approx(huge, abs=0.1))
