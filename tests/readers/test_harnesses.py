"""Synthetic files in each harness's format, for the traps that each has."""

import pytest

from tests.readers.files import check, lines, read, refusal, scores


def episode(task, reward, instruction="Change my flight reservation.", **info):
    info = {"task": {"instruction": instruction}, "user_cost": 9} | info
    return {"task_id": task, "reward": reward, "info": info, "traj": [], "trial": 0}


def tau2(reward, stamp="2025-01-01T00:00", key="simulations", **arguments):
    info = {
        "agent_info": {"implementation": "llm_agent", "llm": "m", "llm_args": arguments},
        "environment_info": {"domain_name": "airline"},
    }
    scored = {"reward_info": {"reward": reward}} if key == "simulations" else {"reward": reward}
    one = {"task_id": "0", "trial": 0, "agent_cost": 2, "user_cost": 9, "duration": 1.5} | scored
    return {"timestamp": stamp, "info": info, "tasks": [{"id": "0"}, {"id": "1"}], key: [one]}


def harbor_job(rewards, exceptions=None, agent="bot", completed=None):
    stats = {"reward_stats": {"reward": rewards}, "exception_stats": exceptions or {}}
    return {"stats": {"n_completed_trials": completed, "evals": {f"{agent}__bench": stats}}}


def harbor_trial(task, name, reward, exception=None, **more):
    return {
        "task_name": task,
        "trial_name": name,
        "source": "bench",
        "agent_info": {"name": "bot"},
        "agent_result": {"cost_usd": 3},
        "verifier_result": {"rewards": {"reward": reward}},
        "exception_info": exception and {"exception_type": exception},
    } | more


def terminal(*resolved):
    trials = [
        {"task_id": "t", "trial_name": f"t.{i}", "is_resolved": one}
        for i, one in enumerate(resolved)
    ]
    return {"results": trials, "resolved_ids": ["t"] * resolved.count(True)}


def prompt_result(provider, prompt, index, variable, success, **more):
    return {
        "provider": {"id": provider, "label": ""},
        "prompt": {"label": prompt},
        "testIdx": index,
        "testCase": {"vars": {"x": variable}},
        "success": success,
        "score": 0.5,
        "namedScores": {},
    } | more


TAU = {
    "m-airline.json": [episode(0, 1), episode(1, 0, error="crash")],
    "m.json": [episode(0, 1, "Exchange my order #W1.")],
}
APPWORLD = {
    f"bot/evaluations/{split}.json": {
        "aggregate": {"task_goal_completion": 50.0},
        "individual": {f"{split}_{i}": {"success": i == 1, "difficulty": i} for i in (1, 2)},
    }
    for split in ("test_normal", "test_challenge")
}
LM_EVAL = {
    "m/results_2025-01-01T00-00-00.1.json": {
        "results": {},
        "versions": {},
        "model_name": "org/m",
        "group_subtasks": {"quiz": ["quiz_art", "quiz_law"]},
        "configs": {"quiz_art": {"filter_list": [{"name": "strict"}]}},
    },
    **{
        f"m/samples_quiz_{subject}_2025-01-01T00-00-00.1.jsonl": lines(
            {
                "doc_id": 0,
                "filtered_resps": [],
                "filter": name,
                "metrics": ["em"],
                "em": name == "loose",
            }
            for name in names
        )
        for subject, names in (("art", ("loose", "strict")), ("law", ("strict", "loose")))
    },
}
HELM = {
    "run/run_spec.json": {
        "name": "boolq:model=m",
        "scenario_spec": {},
        "adapter_spec": {"model": "org/m"},
    },
    "run/per_instance_stats.json": [
        {
            "instance_id": task,
            "perturbation": perturbation,
            "stats": [
                {"name": {"name": "exact_match", "split": split}, "mean": 0},
                {"name": {"name": "quasi_exact_match", "split": split}, "mean": score},
            ],
        }
        for task, split, perturbation, score in [
            ("a", "test", None, 1),
            ("a", "test", {"name": "typos"}, 0),
            ("b", "valid", None, 0.5),
        ]
    ],
}
PROMPTFOO = [
    prompt_result("p", "short", 1, "a", False),
    prompt_result("p", "short", 0, "a", True),
    prompt_result("p", "long", 0, "a", False, failureReason=2),
]


def test_tau_bench_domains_are_one_suite_with_separate_tasks():
    summary = check(TAU)
    (system,) = summary.systems
    assert summary.groups == {"airline": 2, "retail": 1}
    assert (system.name, system.errors, system.cost) == ("m", 1, None)
    assert check(TAU, benchmark="retail").tasks == 1


@pytest.mark.parametrize("key", ["simulations", "simulation_index"])
def test_tau2_lists_more_tasks_than_it_ran_and_costs_only_the_agent(key):
    attempts = read({"run.json": tau2(1, key=key)})
    assert attempts.task_labels == ["0", "1"]
    assert list(attempts.rows.loc[0, ["score", "cost", "latency_ms", "model"]]) == [1, 2, 1500, "m"]


def test_a_rerun_is_a_trial_a_copy_is_not_and_other_settings_are_another_system():
    rerun = check({"a.json": tau2(1), "b.json": tau2(0, "2025-02-02"), "copy.json": tau2(1)})
    assert [(one.score, one.trials) for one in rerun.systems] == [(0.5, 2)]
    assert "read as trials" in rerun.warnings[0]
    files = {
        "a.json": tau2(1, temperature=0, api_key="hush1"),
        "b.json": tau2(0, temperature=1, api_key="hush2"),
    }
    assert scores(files) == {"m (temperature=0)": 1, "m (temperature=1)": 0}
    assert "hush" not in check(files).model_dump_json()
    assert scores(files, names={"a.json": "new", "b": "new"}) == {"new": 0.5}


def test_the_two_tau_benches_are_not_one():
    assert "'tau-bench', 'tau2-bench'" in refusal(TAU | {"run.json": tau2(1)})


def test_appworld_groups_by_split_and_difficulty():
    assert scores(APPWORLD) == {"bot": 0.5}
    assert check(APPWORLD, benchmark="test_normal").groups == {
        "test_normal / difficulty 1": 1,
        "test_normal / difficulty 2": 1,
    }


def test_a_run_report_leaves_incomplete_tasks_untried():
    lists = {
        "resolved": ["a"],
        "unresolved": ["b"],
        "empty_patch": ["c"],
        "error": ["d"],
        "incomplete": ["e"],
    }
    for suffix in ("_ids", ""):
        report = {"total_instances": 5} | {name + suffix: ids for name, ids in lists.items()}
        (system,) = check({"model.run.json": report}).systems
        assert (system.name, system.score, system.score_bounds) == ("model.run", 0.25, (0.2, 0.6))


def test_instance_reports_count_once_and_need_a_denominator():
    logs = {"logs/run_evaluation/run/model/a/report.json": {"a": {"resolved": True}}}
    assert "`tasks` option" in refusal(logs)
    assert scores(logs, tasks=["a", "b"]) == {"model.run": 0.5}
    report = {"total_instances": 2, "resolved_ids": ["a"], "unresolved_ids": ["b"]}
    assert check(logs | {"model.run.json": report}).attempts == 2


def test_openhands_index_has_several_benchmarks_and_agents():
    details = {"a": {"resolved": True, "cost": None}, "b": {"resolved": None, "cost": 1}}
    folders = ["results/m", "alternative_agents/cli/m"]
    files = {
        f"{one}/instance_results/{name}.json": details
        for one in folders
        for name in ("gaia", "commit0")
    }
    assert "'commit0', 'gaia'" in refusal(files)
    assert scores(files, benchmark="gaia") == {"cli/m": 0.5, "m": 0.5}


def test_terminal_bench_runs_of_one_entry_are_trials_and_a_trial_counts_once():
    files = {
        "20250101_bot/one/results.json": terminal(True, None),
        "20250101_bot/one/t/t.0/results.json": terminal(True)["results"][0],
        "20250101_bot/two/results.json": terminal(False, False),
        "runs/x/results.json": terminal(True),
        "runs/x/run_metadata.json": {
            "run_id": "x",
            "agent_name": "a",
            "model_name": "m",
            "n_concurrent_trials": 1,
        },
    }
    found = [(one.name, one.score, one.trials) for one in check(files).systems]
    assert found == [("20250101_bot", 0.25, 4), ("a__m", 1, 1)]


def timed(start, end):
    (trial,) = terminal(True)["results"]
    return {"a.json": {"results": [trial | {"agent_started_at": start, "agent_ended_at": end}]}}


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2025-03-02T23:59:30Z", "2025-03-03T01:01:00.5+01:00"),
        ("02/03/2025 23:59:30", "03/03/2025 00:01:00.5"),
        ("03/02/2025 11:59:30 PM", "03/03/2025 12:01:00.5 AM"),
        ("Sun, 02 Mar 2025 23:59:30 GMT", "2025-03-03 00:01:00.5"),
        (1740959970, 1740960060.5),
        (1740959970000, 1740960060500),
    ],
)
def test_latency_comes_from_times_in_any_usual_spelling(start, end):
    assert read(timed(start, end)).rows["latency_ms"][0] == 90_500


def test_times_that_cannot_be_read_are_refused_with_a_way_on():
    files = timed("dawn", "dusk")
    assert "a.json, task 't': 'dawn to dusk'" in refusal(files)
    assert read(files, columns={"latency_ms": ""}).rows["latency_ms"].isna().all()


def test_versions_of_terminal_bench_that_share_a_few_tasks_are_not_pooled():
    old = {
        "results": [{"task_id": task, "trial_name": task, "is_resolved": True} for task in "abc"]
    }
    new = harbor_job({"1": ["c__1", "d__1", "e__1"]})
    assert "different benchmarks" in refusal({"old/results.json": old, "new/result.json": new})


def test_harbor_counts_each_trial_once_and_one_without_a_reward_as_zero():
    long = "x" * 40
    name = f"{long[:32]}__aaaaaaa"
    files = {
        "job/result.json": harbor_job({"0.8": [name]}, {"Timeout": [name, "b__bbbbbbb"]}),
        f"job/{name}/result.json": harbor_trial(long, name, 0.8, "Timeout"),
    }
    attempts, (system,) = read(files), check(files).systems
    assert attempts.task_labels == ["b", long]
    assert (system.score, system.errors, system.attempts, system.cost) == (0.4, 2, 2, 3)


def test_harbor_refuses_to_inflate_a_score():
    assert "whole folder" in refusal({"result.json": harbor_job({"1.0": ["a__1"]}, completed=2)})
    assert scores({"result.json": harbor_trial("a", "a__1", 1, reward_valid=False)}) == {"bot": 0}


def test_harbor_jobs_are_trials_only_if_they_state_one_model():
    def jobs(agent):
        return {f"jobs/{i}/result.json": harbor_job({i: [f"a__{i}"]}, agent=agent) for i in (0, 1)}

    assert scores(jobs("bot")) == {"bot (0)": 0, "bot (1)": 1}
    assert scores(jobs("bot__m")) == {"bot__m": 0.5}


def test_lm_eval_takes_the_first_filter_and_pools_subjects():
    summary = check(LM_EVAL)
    assert (summary.tasks, summary.origin.formats[0].metric) == (2, "em,strict")
    assert (scores(LM_EVAL), scores(LM_EVAL, metric="loose")) == ({"org/m": 0}, {"org/m": 1})
    assert "Choose 'em,strict', 'em,loose'" in refusal(LM_EVAL, metric="f1")
    assert "--log_samples" in refusal(dict(list(LM_EVAL.items())[:1]))


def test_helm_takes_the_main_metric_of_the_unperturbed_test_split():
    found = [scores(HELM, metric=metric)["org/m"] for metric in (None, "valid", "exact_match")]
    assert found == [1, 0.5, 0]
    assert "run_spec.json" in refusal({"x.json": HELM["run/per_instance_stats.json"]})


@pytest.mark.parametrize("content", [{"results": {"results": PROMPTFOO}}, lines(PROMPTFOO)])
def test_promptfoo_systems_are_providers_by_prompts_and_repeats_are_trials(content):
    summary = check({"out": content})
    found = [(one.name, one.score, one.trials, one.errors) for one in summary.systems]
    assert (summary.tasks, found) == (1, [("p / long", 0, 1, 1), ("p / short", 0.5, 2, 0)])


def test_a_harness_file_that_was_edited_is_refused_with_the_field():
    broken = tau2(1)
    del broken["simulations"][0]["task_id"]
    assert "the field 'task_id' is missing" in refusal({"run.json": broken})
    assert "run.json, task '0': '7'" in refusal({"run.json": tau2(7)})
