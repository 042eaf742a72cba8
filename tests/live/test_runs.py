"""The rules of a live run, which are the same in process and through the client."""

import numpy as np
import pandas as pd
import pytest

import suffice
from suffice.attempts import Attempts
from suffice.errors import ConflictError, InputError
from tests.live.samples import agents, dataset, name, results

TABLE = agents(10, 120)
DATA = dataset(TABLE, [70, 40, 9, 1], cost=np.linspace(1, 3, 120))


def order(run):
    return [info.label for info in run.remaining()]


def until_decided(run, scores):
    view = run.get()
    while view.status == "running":
        view = run.post(results(scores, view.next_tasks[:1]))
    return view


def test_a_clear_winner_is_decided_within_20_tasks(start):
    view = until_decided(start(dataset({"old": np.full(500, 0.5)})), np.ones(500))
    (comparison,) = view.comparisons
    assert comparison.verdict == "better" and comparison.decided_at == view.observed <= 20
    assert (comparison.evidence.better, comparison.difference_pp) == (1, 50)
    assert view.saving.tasks == 500 - view.observed and view.saving.cost is None


def test_equal_totals_are_rarely_called_better():
    data, scores = dataset({"old": np.arange(40) % 2}), np.arange(40) < 20
    runs = [suffice.live(data, seed=seed) for seed in range(200)]
    verdicts = [run.post(results(scores, order(run))).comparisons[0].verdict for run in runs]
    assert "unresolved" not in verdicts and verdicts.count("better") <= 10


def test_passing_tasks_reported_first_change_nothing(start):
    config = {"baselines": ["s003", "s008"], "seed": 4}
    drawn = until_decided(suffice.live(DATA, **config), TABLE["s005"])
    run = start(DATA, **config)
    rows = results(TABLE["s005"], order(run))
    early = run.post([row for row in rows if row["score"]])
    assert early.status == "running" and early.observed > early.comparisons[0].used
    late = run.post(rows[::-1])
    for ours, theirs in zip(late.comparisons, drawn.comparisons, strict=True):
        assert (ours.verdict, ours.decided_at) == (theirs.verdict, theirs.decided_at)
    assert [one.verdict for one in late.comparisons] == ["better", "not_better"]


def test_a_repeat_counts_once_and_a_conflict_stores_nothing(start):
    run = start(DATA)
    first, second = order(run)[:2]
    run.add(first, 1, cost=2)
    view = run.add(first, 1, cost=2)
    assert (view.observed, view.spent.cost) == (1, 2)
    with pytest.raises(ConflictError, match="already has the score 1"):
        run.post([{"task": second, "score": 1}, {"task": first, "score": 0}])
    assert run.get().observed == 1 and run.get().next_tasks[0] == second


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({"task": "nope", "score": 1}, "no task 'nope'"),
        ({"task": name(1), "score": 1, "system": "other"}, "this run is"),
        ({"task": name(1), "scor": 1}, "needs a score"),
        ({"task": name(1), "score": 1.5}, "score"),
        ({"task": name(1), "score": float("nan")}, "score"),
        ({"task": name(1), "score": 1, "cost": -1}, "cost"),
        ({"task": name(1), "score": 1, "Cost": 1}, "use lower case"),
        ({"task": name(1), "score": 1, "log": [1]}, "must be a number"),
        ({"task": name(1), "score": 1} | {f"k{i}": 0 for i in range(101)}, "100 different tags"),
    ],
)
def test_a_bad_result_refuses_its_whole_batch(start, result, message):
    run = start(DATA)
    with pytest.raises(InputError, match=message):
        run.post([{"task": name(0), "score": 1}, result])
    assert run.get().observed == 0


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"baselines": ["s03"]}, "nearest"),
        ({"system": "s001", "baselines": ["s001"]}, "its own baseline"),
        ({"error_rate": 0.7}, "error_rate"),
        ({"baseline": "s001"}, "unknown key"),
    ],
)
def test_bad_settings_are_named(start, config, message):
    with pytest.raises(InputError, match=message):
        start(DATA, **config)


def test_defaults_are_the_best_baseline_and_a_seed_that_nobody_knows(start):
    first, second = start(DATA).get(), start(DATA).get()
    assert first.comparisons[0].baseline == "s009" and first.seed != second.seed
    assert suffice.live(DATA, seed=first.seed).get().next_tasks == first.next_tasks
    assert len(first.next_tasks) == 50 and name(119) in first.next_tasks[:4]


def test_results_may_be_spelled_as_in_a_table(start):
    run = start(DATA)
    first, second = run.get().next_tasks[:2]
    view = run.post([{"task": f"{first} ", "score": "pass"}, {"task": second, "error": "no GPU"}])
    assert (view.observed, view.errored_tasks) == (1, [second])


def test_an_error_is_retried_and_then_scored_zero(start):
    run = start(DATA, retries=1)
    task, other = order(run)[:2]
    for _ in range(2):
        view = run.add(task, error=True, attempt=1, cost=1)
    assert (view.observed, view.errored_tasks, view.next_tasks[0]) == (0, [task], task)
    assert view.stalled and task in view.summary
    assert run.claim().tasks == [task] and not run.get().stalled
    view = run.add(task, error=True, cost=1)
    assert (view.observed, view.errors_scored_zero, view.spent.cost) == (1, 1, 2)
    run.add(other, error=True)
    view = run.add(other, 1)
    assert (view.comparisons[0].used, view.errors_scored_zero, view.errored_tasks) == (2, 1, [])


def test_a_task_that_is_passed_over_is_reported(start):
    run = start(DATA)
    first, *rest = order(run)
    assert not run.post(results(TABLE["s001"], rest[:5])).stalled
    view = run.post(results(TABLE["s001"], rest[:50]))
    assert view.stalled and (view.waiting_on.task, view.waiting_on.results_behind) == (first, 50)


def test_claims_are_exclusive_until_they_lapse_or_are_given_back(start):
    run = start(DATA, baselines=["s000"])
    tasks = order(run)
    assert run.claim(2, lease_seconds=0).tasks == tasks[:2] and run.get().stalled
    assert run.claim(3).tasks == tasks[:3]
    assert run.claim(2).tasks == tasks[3:5]
    run.claim(0, renew=[tasks[1]], lease_seconds=0)
    assert run.claim(2).tasks == [tasks[1], tasks[5]]
    assert run.post(results(np.ones(120), tasks[:30])).status == "decided"
    assert run.claim().done and run.claim().tasks == []
    assert run.claim(until="complete").tasks == [tasks[30]]


def test_a_baseline_with_gaps_is_compared_on_its_own_tasks(start):
    own = np.arange(60) < 20
    run = start(dataset({"all": np.full(60, 0.5), "part": np.where(own, 0.5, np.nan)}),
                baselines=["all", "part"])  # fmt: skip
    everything, part = run.post(results(own * 1.0, order(run))).comparisons
    assert (part.verdict, part.tasks, part.bounds_pp) == ("better", 20, (50, 50))
    assert everything.verdict == "not_better"


@pytest.mark.parametrize(("threshold_pp", "verdict"), [(5, "not_better"), (4.99, "better")])
def test_a_tie_with_the_threshold_is_not_better(threshold_pp, verdict):
    data = dataset({"old": np.arange(100) < 30})
    run = suffice.live(data, threshold_pp=threshold_pp, error_rate=0.0001, seed=0)
    assert until_decided(run, np.arange(100) < 35).comparisons[0].verdict == verdict


def test_a_family_shares_the_error_rate():
    config = {"baselines": list(TABLE)[:5], "seed": 0}
    apart = until_decided(suffice.live(DATA, **config), TABLE["s008"])
    family = until_decided(suffice.live(DATA, error_rate_per="family", **config), TABLE["s008"])
    assert family.comparisons[0].error_rate == 0.01 and family.observed > apart.observed


def test_the_saving_scales_the_datasets_costs_by_the_runs_own(start):
    run, costs = start(DATA), np.linspace(1, 3, 120)
    assert run.get().saving.cost == pytest.approx(240)
    view = run.add(name(119), 1, cost=6, latency_ms=1000)
    assert view.saving.cost == pytest.approx(2 * costs[:-1].sum())
    assert view.saving.latency_ms == 119_000


def test_benchmarks_that_share_ids_are_told_apart():
    rows = {"benchmark": ["air", "shop"] * 2, "task": list("0011"), "system": "old", "score": 1.0}
    run = suffice.live(Attempts.of(pd.DataFrame(rows)))
    run.post([{"task": "air/0", "score": 1}, {"task": 0, "benchmark": "shop", "score": 0}])
    assert sorted(run.get().next_tasks) == ["air/1", "shop/1"]
    assert run.attempts().rows[["task", "score"]].to_numpy().tolist() == [["0", 1], ["0", 0]]
    with pytest.raises(InputError, match=r"'air/1'|'shop/1'"):
        run.add("1", 1)


def test_history_saves_tasks():
    table = agents(12, 300)

    def used(systems):
        data = dataset(systems | {"z": table["s007"]})
        result = suffice.backtest(data, warmup=len(systems), against="system:s005", orders=300)
        return result.mean_tasks_pct

    others = {system: scores for system, scores in table.items() if system != "s007"}
    assert used(others) < used({"s005": np.full(300, table["s005"].mean())})
