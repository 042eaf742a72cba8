import json

import numpy as np
import pandas as pd
import pytest

import suffice
from suffice.analysis.verdict import judge_partial_run
from suffice.errors import InputError
from suffice.models.plans import VerdictRequest
from tests.live.samples import agents, dataset, frame, name, plan_error, results, with_total

TABLE, SIZES = agents(8, 200), [120, 60, 20]
DATA = dataset(TABLE, SIZES)


def scores_on(tasks, scores):
    return {row["task"]: row["score"] for row in results(scores, tasks)}


def test_a_plans_tasks_give_a_verdict_against_each_baseline():
    plan = suffice.plan(DATA, 40, baselines=["s000", "s007"], seed=0)
    verdict = suffice.verdict(DATA, scores_on(plan.tasks, TABLE["s004"]), plan=plan)
    assert verdict.status == "decided" and verdict.next_tasks == []
    assert [(one.verdict, one.basis, one.decided_at) for one in verdict.comparisons] == [
        ("better", "plan", 80),
        ("not_better", "plan", 80),
    ]


def test_more_tasks_are_offered_only_within_the_declared_looks():
    plan = suffice.plan(DATA, 20, looks_pct=[40], baselines=["s004"], seed=0)

    def judge(tasks, **request):
        return suffice.verdict(DATA, scores_on(tasks, TABLE["s004"]), plan=plan, **request)

    early, added = judge(plan.tasks[2:]), plan.looks[1].added_tasks
    assert (early.status, early.next_tasks) == ("incomplete", plan.tasks[:2])
    first = judge(plan.tasks + added[:5])
    assert (first.status, first.looks_taken, first.next_tasks) == ("extend", 1, added[5:])
    last = judge(plan.tasks + added)
    assert (last.status, last.looks_taken, last.next_tasks) == ("unresolved", 2, [])
    (whole,) = judge(DATA.task_labels, full_run=True).comparisons
    assert (whole.verdict, whole.basis, whole.bounds_pp) == ("not_better", "certain", (0, 0))


def test_tasks_beyond_the_last_look_earn_nothing():
    plan = suffice.plan(DATA, 10, baselines=["s002"], seed=0)
    scores = scores_on(DATA.task_labels[:50], np.ones(200)) | scores_on(plan.tasks, TABLE["s002"])
    assert suffice.verdict(DATA, scores, plan=plan).status == "unresolved"


def test_the_first_tasks_get_gaps_and_bounds_but_no_verdict():
    data = dataset({"old": np.full(200, 0.5)}, SIZES)
    verdict = suffice.verdict(data, {name(i): 1 for i in range(80)})
    (one,) = verdict.comparisons
    assert (one.verdict, one.basis, one.bounds_pp) == ("unresolved", None, (-10, 50))
    gaps = [(gap.group, gap.observed, gap.required) for gap in one.coverage_gaps]
    assert gaps == [("g1", 0, 24), ("g2", 0, 8)] and "No plan" in verdict.statement
    (one,) = suffice.verdict(data, {name(i): 1 for i in range(101)}).comparisons
    assert (one.verdict, one.basis) == ("better", "certain")


def test_zeros_that_a_format_fills_in_are_not_taken_for_failures():
    plan = suffice.plan(DATA, 30, looks_pct=[60], baselines=["s002"], seed=0)
    scores = dict.fromkeys(DATA.task_labels, 0) | dict.fromkeys(plan.tasks[3:], 1)
    verdict = suffice.verdict(DATA, scores, plan=plan)
    assert (verdict.observed, verdict.comparisons[0].verdict) == (60, "better")
    assert "plan, 140 tasks with" in verdict.statement and "plan's 3 tasks" in verdict.statement


def solved_list(file, tasks, **other_lists):
    file.write_text(json.dumps({"resolved": tasks, **other_lists}))
    return file


@pytest.mark.parametrize("names_the_untried", [False, True])
def test_a_list_of_solved_tasks_is_no_proof_of_a_full_run(tmp_path, names_the_untried):
    plan, first = suffice.plan(DATA, 30, baselines=["s004"], seed=0), DATA.task_labels[:40]
    untried = DATA.task_labels[40:] if names_the_untried else []
    file = solved_list(tmp_path / "new.json", first, no_generation=untried)
    for request in ({"baselines": ["s004"]}, {"plan": plan}):
        verdict = suffice.verdict(DATA, file, **request)
        assert verdict.comparisons[0].verdict == "unresolved"
        assert "160 tasks with a score of 0" in verdict.statement
        assert suffice.verdict(DATA, file, full_run=True, **request).status == "decided"


@pytest.mark.parametrize("given", [{}, {"plan": suffice.plan(DATA, 30, seed=0)}])
@pytest.mark.parametrize(("system", "expected"), [("s004", "not_better"), ("s007", "better")])
def test_a_table_that_scores_every_task_gets_the_full_decision(system, expected, given):
    verdict = suffice.verdict(
        DATA, frame({"new": TABLE[system]}, SIZES), baselines=["s005"], **given
    )
    (one,) = verdict.comparisons
    assert (one.verdict, one.basis, one.observed) == (expected, "certain", 200)


def test_a_server_knows_which_zeros_were_unlisted(cli, server, tmp_path):
    frame(TABLE, SIZES).to_csv(history := tmp_path / "old.csv", index=False)
    new = solved_list(tmp_path / "new.json", DATA.task_labels[:40])
    for flags, status in [([], "unresolved"), (["--full-run"], "decided")]:
        printed = cli(
            "verdict", history, "--results", new, "--json", "--server", server, *flags
        ).out
        assert json.loads(printed)["status"] == status


@pytest.mark.parametrize(("solved", "expected"), [(57, "better"), (0, "not_better")])
def test_a_plan_says_which_unlisted_tasks_failed(tmp_path, solved, expected):
    plan = suffice.plan(DATA, 30, looks_pct=[100], baselines=["s002"], seed=0)
    file = solved_list(tmp_path / "new.json", plan.tasks[:solved], no_generation=plan.tasks[59:])
    (one,) = suffice.verdict(DATA, file, plan=plan).comparisons
    assert (one.verdict, one.basis, one.observed) == (expected, "plan", 60)


@pytest.mark.parametrize(("ran", "observed"), [(60, 61), (120, 121), (200, 200)])
def test_a_stray_pass_does_not_make_a_later_look_count_as_run(tmp_path, ran, observed):
    plan = suffice.plan(DATA, 30, looks_pct=[60, 100], seed=0)
    order = plan.tasks + plan.looks[1].added_tasks + plan.looks[2].added_tasks
    file = solved_list(tmp_path / "new.json", [*order[:ran:2], order[-1]])
    assert suffice.verdict(DATA, file, plan=plan).observed == observed


def test_a_look_run_later_is_not_averaged_with_the_zeros_of_the_first():
    listed = [{"task": name(0), "score": 0, "status": "unlisted"}, {"task": name(0), "score": 1}]
    verdict = judge_partial_run(dataset({"old": np.zeros(4)}), VerdictRequest(results=listed))
    assert verdict.comparisons[0].difference_pp == 100


def test_the_next_looks_tasks_can_be_saved(cli, tmp_path):
    history, new, plan_file, saved = (tmp_path / n for n in ("a.csv", "b.csv", "p.json", "t.txt"))
    frame(TABLE, SIZES).to_csv(history, index=False)
    plan = suffice.plan(history, 20, looks_pct=[40], baselines=["s004"], seed=0)
    plan_file.write_text(plan.model_dump_json())
    pd.DataFrame(results(TABLE["s004"], plan.tasks)).to_csv(new, index=False)
    cli("verdict", history, "--results", new, "--plan", plan_file, "-o", saved)
    assert saved.read_text().split() == plan.looks[1].added_tasks


def test_an_edited_plan_is_refused():
    plan = suffice.plan(DATA, 20).model_dump() | {"tasks": DATA.task_labels[:40]}
    with pytest.raises(InputError, match="not what its seed draws"):
        suffice.verdict(DATA, scores_on(plan["tasks"], np.ones(200)), plan=plan)


def test_a_plan_outlives_new_systems_and_can_face_another_baseline():
    plan = suffice.plan(DATA, 30, seed=1)
    partial = np.where(np.isin(DATA.task_labels, plan.tasks), TABLE["s005"], np.nan)
    later = dataset(TABLE | {"new": partial, "perfect": np.ones(200)}, SIZES)
    assert suffice.verdict(later, system="new", plan=plan).comparisons[0].baseline == "s007"
    (one,) = suffice.verdict(later, system="new", plan=plan, baselines=["s000"]).comparisons
    assert (one.verdict, one.observed) == ("better", 60)


def test_a_baseline_with_gaps_is_covered_and_judged_on_its_own_tasks():
    gappy = np.where(np.arange(200) % 3 == 0, np.nan, TABLE["s000"])
    data = dataset(TABLE | {"gappy": gappy}, SIZES)
    for seed in range(10):
        plan = suffice.plan(data, 20, baselines=["gappy"], seed=seed)
        (one,) = suffice.verdict(data, scores_on(plan.tasks, TABLE["s007"]), plan=plan).comparisons
        assert (one.verdict, one.tasks, one.coverage_gaps) == ("better", 133, [])


def test_trials_are_averaged_and_errors_score_zero():
    rows = {"task": [name(0), name(0), name(1)], "score": [1, 0, None], "error": [0, 0, 1]}
    verdict = suffice.verdict(dataset({"old": np.zeros(4)}), pd.DataFrame(rows).assign(system="n"))
    assert (verdict.system, verdict.observed, verdict.errored_tasks) == ("n", 2, 1)
    assert verdict.comparisons[0].difference_pp == 25


@pytest.mark.parametrize("lead", [0, 1])
def test_declared_looks_together_err_no_more_than_one_may(lead):
    baseline, group_of = TABLE["s004"], np.repeat([0, 1, 2], SIZES)
    scores = with_total(TABLE["s003"], baseline.sum() + lead, np.random.default_rng(0))
    looks = scores, baseline, group_of, range(20, 100, 10), 2000
    assert plan_error(*looks) <= 0.05 < plan_error(*looks, split=False)


def test_every_interface_gives_the_same_verdict(cli, server, tmp_path):
    history, new, plan_file = (tmp_path / file for file in ("old.csv", "new.csv", "plan.json"))
    frame(TABLE, SIZES).to_csv(history, index=False)
    cli("plan", history, "--budget-pct", 30, "--baseline", "s001", "-o", plan_file)
    tasks = json.loads(plan_file.read_text())["tasks"]
    pd.DataFrame(results(TABLE["s007"], tasks)).assign(system="[red]new").to_csv(new, index=False)

    expected = suffice.verdict(history, new, plan=plan_file).model_dump(mode="json")
    for flags in (["--results", new], [new, "--system", "[red]new"]):
        for where in ([], ["--server", server]):
            outcome = cli("verdict", history, *flags, "--plan", plan_file, "--json", *where)
            assert json.loads(outcome.out) == expected
    assert (
        "[red]new is better" in cli("verdict", history, "--results", new, "--plan", plan_file).out
    )
    assert "saved as JSON" in cli("verdict", history, "--results", new, "--plan", new).err
