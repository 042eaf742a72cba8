import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import suffice
from suffice.errors import InputError
from tests.comparing.tables import outcomes, pair, run, table


def gate(attempts, **config):
    return suffice.gate(attempts, "new", "old", **config)


def condition(new, old=None, **config):
    """The one condition that is configured, for two systems' rows."""
    old = new.assign(system="old") if old is None else old
    (only,) = gate(table(new, old), margin_pp=None, **config).conditions
    return only


@pytest.mark.parametrize("missing", ["pairwise", "fail", "common"])
def test_no_shared_task_is_bad_input(missing):
    attempts = table(run("new", [1] * 4)[:2], run("old", [0] * 4)[2:])
    with pytest.raises(InputError, match="no scored task in common"):
        gate(attempts, missing=missing)


@pytest.mark.parametrize("config", [{}, {"missing": "common"}, {"missing": "fail"}])
def test_two_of_forty_tasks_are_inconclusive(config):
    result = gate(pair([1] * 2, [1] * 40), min_completeness=0, **config)
    assert (result.outcome, result.candidate_gaps.missing_tasks) == ("inconclusive", 38)


@pytest.mark.parametrize(
    ("fixed", "broken", "outcome"), [(40, 10, "pass"), (5, 25, "fail"), (20, 24, "inconclusive")]
)
def test_non_inferiority(fixed, broken, outcome):
    result = gate(pair(*outcomes(fixed, broken, both=500 - fixed - broken)))
    assert (result.outcome, [one.name for one in result.conditions]) == (
        outcome,
        ["non_inferiority"],
    )
    assert result.conditions[0].bounds == result.comparison.interval_pp


def test_leaving_out_the_broken_rows_is_inconclusive_whoever_lacks_them():
    new, old = map(run, ("new", "old"), outcomes(fixed=5, broken=25, both=470), strict=True)
    kept_new, kept_old = (rows.drop(range(5, 30)) for rows in (new, old))
    assert gate(table(kept_new, old)).outcome == "inconclusive"
    assert gate(table(new, kept_old)).outcome == "inconclusive"
    assert gate(table(kept_new, kept_old), expected_tasks=500).outcome == "inconclusive"
    assert gate(table(kept_new, kept_old, old.assign(system="other"))).outcome == "inconclusive"


def test_gaps_that_cannot_matter_decide_as_usual():
    new, old = outcomes(fixed=40, broken=10, both=440, neither=10)
    assert gate(pair(new[:-12], old)).outcome == "pass"
    assert gate(pair(old[:-2], new)).outcome == "fail"


def test_other_systems_tasks_are_expected_unless_fewer_were_planned():
    new, old = map(run, ("new", "old"), outcomes(fixed=40, broken=10, both=450), strict=True)
    attempts = table(new, old, run("retired", [[1, 0, 1]] * 600))
    (found,) = gate(attempts).conditions
    assert found.outcome == "inconclusive"
    assert "set expected_tasks to 500" in found.detail
    assert gate(attempts, expected_tasks=500).conditions == gate(table(new, old)).conditions
    assert gate(attempts, expected_tasks=590).outcome == "inconclusive"
    assert gate(table(new, old, run("other", [[1, 0, 1]] * 500))).outcome == "pass"


@pytest.mark.parametrize(("ours", "theirs"), [(1, 3), (3, 1), (2, 5)])
@pytest.mark.parametrize(("fixed", "broken", "outcome"), [(40, 10, "pass"), (5, 40, "fail")])
@pytest.mark.parametrize("own_ids", [False, True])
def test_each_system_has_its_own_number_of_trials(ours, theirs, fixed, broken, outcome, own_ids):
    new, old = outcomes(fixed, broken, both=450)
    rows = pd.concat(
        [run("new", [[s] * ours for s in new]), run("old", [[s] * theirs for s in old])]
    )
    if own_ids:
        rows["trial"] = rows["task"] + "-" + rows["trial"]
    result = gate(table(rows))
    # Undeclared, it could be the best of several runs, so it can fail but not pass.
    assert result.outcome == {"pass": "inconclusive", "fail": "fail"}[outcome]
    assert result.conditions[0].bounds == approx(result.comparison.interval_pp)
    remedy = f"set trials to {ours} and baseline_trials to {theirs}"
    assert (remedy in result.conditions[0].detail) == (outcome == "pass")
    assert gate(table(rows), trials=max(ours, theirs)).outcome == "inconclusive"
    assert gate(table(rows), trials=ours, baseline_trials=theirs).outcome == outcome


def test_a_few_retries_are_not_expected_of_every_task():
    new, old = outcomes(fixed=40, broken=10, both=450)
    assert gate(pair([[0, 1]] * 3 + list(new[3:]), old)).outcome == "pass"


def test_a_task_with_one_of_two_unnumbered_trials_lacks_one():
    new = run("new", [[1]] + [[1, 1]] * 99).assign(trial="")
    assert gate(table(new, run("old", [[1] * 3] * 100))).candidate_gaps.missing_trials == 1


@pytest.mark.parametrize("baseline_trials", [1, 3])
@pytest.mark.parametrize("numbered", [False, True])
def test_leaving_out_the_failed_trials_is_inconclusive(baseline_trials, numbered):
    new = run("new", (np.random.default_rng(0).random((500, 3)) < 0.8).tolist())
    old = run("old", [[1] * baseline_trials] * 450 + [[0] * baseline_trials] * 50)
    passed = new[new["score"] == 1].assign(**{} if numbered else {"trial": ""})
    assert gate(table(new, old)).outcome == "fail"
    (found,) = gate(table(passed, old)).conditions
    assert found.outcome == "inconclusive"
    assert "set trials to 1" in found.detail


def test_keeping_only_the_best_trial_is_inconclusive():
    new, steady = run("new", [[1, 0, 0], [0, 1, 0], [0, 0, 1]] * 200), run("old", [[1] * 3] * 600)
    best = new[new["score"] == 1]
    result = gate(table(best, steady))
    assert (result.outcome, result.candidate_gaps.missing_trials) == ("inconclusive", 1200)
    assert gate(table(best, run("old", [1] * 600))).outcome == "inconclusive"
    # With the trials numbered anew, the baseline's trials still show what is gone.
    assert gate(table(best.assign(trial="0"), steady)).outcome == "inconclusive"


@pytest.mark.parametrize(("trials", "outcome"), [("13", "inconclusive"), ("19", "pass")])
def test_a_hole_in_the_trial_numbers_is_a_run_left_out(trials, outcome):
    new, old = (run(name, [[1, 1]] * 400) for name in ("new", "old"))
    attempts = table(new.assign(trial=list(trials) * 400), old)
    assert (gate(attempts).outcome, gate(attempts, trials=2).outcome) == (outcome, "pass")


def test_a_task_list_shows_what_both_lack_and_a_pass_says_what_it_assumed():
    rows = pd.concat([run(name, [1] * 500) for name in ("new", "old")])
    kept = rows[rows["task"] < "t450"]
    assert gate(suffice.read(kept, tasks=list(rows["task"].unique()))).outcome == "inconclusive"
    assert "taken to be 450 tasks of 1 trial each" in gate(kept).conditions[0].detail
    assert "taken to be" not in gate(kept, expected_tasks=450, trials=1).conditions[0].detail


def test_an_inconclusive_gate_says_what_would_pass():
    (found,) = gate(pair([1] * 100, [1] * 100)).conditions
    assert (found.passing_margin_pp, found.tasks_needed) == (3.7, 381)
    assert gate(pair([1] * 100, [1] * 100), margin_pp=3.7).outcome == "pass"
    assert [gate(pair([1] * n, [1] * n)).outcome for n in (380, 381)] == ["inconclusive", "pass"]


def test_one_regression_fails_a_better_candidate():
    result = gate(pair(*outcomes(40, 1, 459)), regression_tasks=["t040", "t041"])
    assert [one.outcome for one in result.conditions] == ["pass", "fail"]
    assert (result.outcome, result.conditions[1].tasks) == ("fail", ["t040"])
    assert "t040" in result.conditions[1].detail


@pytest.mark.parametrize(
    ("new", "old", "config", "outcome"),
    [
        ([0, 0], [1, 1], {}, "fail"),
        ([0, 1], [1, 1], {}, "pass"),
        ([0, 0], [1, 0], {}, "pass"),
        ([0], [1, 1], {}, "inconclusive"),
        ([np.nan], [1], {}, "inconclusive"),
        ([0], [np.nan], {}, "inconclusive"),
        ([0, 0], [1], {}, "inconclusive"),
        ([1], [1, 1], {}, "pass"),
        ([0.1], [0.9], {}, "inconclusive"),
        ([0.1], [0.9], {"pass_score": 0.8}, "fail"),
        ([0.8], [0.9], {"pass_score": 0.8}, "pass"),
        ([1], [1], {"regression_tasks": ["t000", "gone"]}, "inconclusive"),
        ([1], [1], {"regression_tasks": []}, "inconclusive"),
    ],
)
def test_newly_failing(new, old, config, outcome):
    config = {"regression_tasks": ["t000"]} | config
    steady = [1] * max(len(new), len(old))
    found = condition(run("new", [new, steady]), run("old", [old, steady]), **config)
    assert found.outcome == outcome


@pytest.mark.parametrize(
    "config", [{"max_p95_latency_ms": 1}, {"max_cost_per_task": 1}, {"hard_violations": True}]
)
def test_a_condition_without_data_is_inconclusive(config):
    assert gate(pair(*outcomes(40, 10, 450)), **config).outcome == "inconclusive"
    unmeasured = run("new", [1] * 3, cost=0.0, latency_ms=0.0)
    assert condition(unmeasured, **config).outcome == "inconclusive"


def test_a_failure_outranks_an_inconclusive_condition():
    assert gate(pair(*outcomes(5, 25, 470)), max_p95_latency_ms=1).outcome == "fail"


@pytest.mark.parametrize(
    ("new", "outcome"),
    [
        ([True, False, False], "pass"),
        ([True, True, False], "fail"),
        ([True, False, None], "inconclusive"),
        ([False, False, None], "pass"),
    ],
)
def test_hard_violations_are_counted(new, outcome):
    old = run("old", [1] * 3, hard_violation=[False, False, True])
    found = condition(run("new", [1] * 3, hard_violation=new), old, hard_violations=True)
    assert found.outcome == outcome
    assert "compares counts" in found.detail


def test_hard_violations_are_counted_for_each_trial():
    new = run("new", [1] * 3, hard_violation=[True, True, False])
    old = run("old", [[1] * 3] * 3, hard_violation=[True, False, False])
    found = condition(new, old, hard_violations=True)
    assert (found.outcome, found.value, found.limit) == ("fail", 2, 1)


def test_regression_ids_may_be_written_as_numbers():
    new, old = (run(name, [score]).assign(task="7") for name, score in {"new": 0, "old": 1}.items())
    assert condition(new, old, regression_tasks=[7]).tasks == ["7"]


def test_p95_latency():
    rows = run("new", [1] * 101, latency_ms=np.arange(101.0))
    old = rows.assign(system="old")
    assert condition(rows, max_p95_latency_ms=95).outcome == "pass"
    assert condition(rows, max_p95_latency_ms=94.9).outcome == "fail"
    assert condition(rows[:-2], old, max_p95_latency_ms=95).outcome == "pass"
    slowest_removed = condition(rows[:-10], old, max_p95_latency_ms=94.9)
    assert (slowest_removed.outcome, slowest_removed.bounds) == ("inconclusive", (85, None))


def test_cost_per_task():
    rows = run("new", [1] * 3, cost=[0.1, 0.2, 0.3])
    assert condition(rows, max_cost_per_task=0.2).outcome == "pass"
    assert condition(rows, max_cost_per_task=0.19).value == approx(0.2)
    blank = rows.assign(cost=[0.1, 0.2, np.nan])
    assert condition(blank, max_cost_per_task=100).outcome == "inconclusive"
    assert condition(blank, max_cost_per_task=0.09).outcome == "fail"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"margin_pp": None}, "no condition"),
        ({"expected_tasks": 1}, "have 2 tasks"),
        ({"prices": "a b"}, "^prices: String should match[^;]*$"),
        ({"prices": 3}, "^prices: [^;]*$"),
    ],
)
def test_bad_configs(config, message):
    with pytest.raises(InputError, match=message):
        gate(pair([1, 1], [1, 1]), **config)


def random_runs(rng, tasks, trials):
    levels = [[0, 1], [0, 0.5, 1], rng.random(3)][rng.integers(3)]
    old = rng.choice(levels, (tasks, trials), p=rng.dirichlet([0.5] * len(levels)))
    new = np.where(rng.random(old.shape) < rng.random() ** 3, rng.choice(levels, old.shape), old)
    rows = pd.concat([run("new", new.tolist()), run("old", old.tolist())], ignore_index=True)
    spend = {name: rng.lognormal(size=len(rows)) for name in ("cost", "latency_ms")}
    return rows.assign(hard_violation=rng.random(len(rows)) < 0.03, **spend)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([8, 40]), st.integers(1, 3), st.booleans())
def test_leaving_out_rows_never_turns_a_condition_into_a_pass(seed, tasks, trials, declared):
    """Each limit is set just past what the whole data meets, and the worst rows go first."""
    rng = np.random.default_rng(seed)
    rows = random_runs(rng, tasks, trials)
    means = rows.pivot_table("score", "task", "system")
    fell_most = (means["new"] - means["old"])[1:].idxmin()
    config = {"hard_violations": True, "regression_tasks": [fell_most]}
    _, low, p95, cost, _ = (
        one.value
        for one in gate(table(rows), max_p95_latency_ms=0, max_cost_per_task=0, **config).conditions
    )
    config |= {"max_p95_latency_ms": p95 - 1e-6, "max_cost_per_task": cost - 1e-6}
    config |= {"margin_pp": min(99, max(0, -low - 1e-6))}
    if declared:
        config |= {"expected_tasks": tasks, "trials": trials}
    whole = gate(table(rows), **config)

    ours = rows["system"] == "new"
    harms = [rows["score"].where(~ours, 1 - rows["score"]), rows["hard_violation"] & ours]
    harms += [rows["cost"] * ours, rows["latency_ms"] * ours, rng.random(len(rows))]
    worst_first = np.lexsort([rng.random(len(rows)), harms[rng.integers(5)]])[::-1]
    dropped = rows.index.isin(worst_first[: rng.choice([1, 2, 5, len(rows) // 3])])
    if rng.random() < 0.3:
        dropped = (rows["task"] == fell_most) & (ours if rng.random() < 0.5 else ~ours)
    # Undeclared, the design has to show somewhere: in a third system's tasks and one whole task.
    witness = rows[~ours].drop_duplicates("task").assign(system="other")[: 0 if declared else None]
    left = rows[~dropped | (rows["task"] == "t000")]
    blanked = rows.mask(
        np.outer(~rows.index.isin(left.index), rows.columns.isin(["score", "cost"]))
    )

    for partial in (gate(table(kept, witness), **config) for kept in (left, blanked)):
        for before, after in zip(whole.conditions, partial.conditions, strict=True):
            assert after.outcome in (before.outcome, "inconclusive"), after.detail
