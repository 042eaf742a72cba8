"""Files that the harnesses' users published, against their true figures."""

import json
from collections import Counter

import pandas as pd
import pytest
from pytest import approx

import suffice
from suffice.readers import Upload
from suffice.render.export import to_csv, to_parquet


@pytest.fixture(scope="module")
def native(real_data):
    """The path and true figures of each file of one harness."""
    listed = json.loads((real_data / "native" / "expected.json").read_text())

    def of(prefix):
        found = [one for one in listed if one["file"].startswith(prefix)]
        assert found
        return [(real_data / "native" / one["file"], one["expected"]) for one in found]

    return of


def only(source, **options):
    summary = suffice.check(source, **options)
    (system,) = summary.systems
    return summary, system


def near(figure):
    return approx(figure, abs=1e-4)


def test_swebench_id_lists(native, real_data):
    for path, true in native("swebench/legacy-lists"):
        with pytest.raises(suffice.InputError, match="`tasks` option"):
            suffice.read(path)
        _, system = only(path, tasks=real_data / "tables" / "swebench_lite.csv")
        assert (system.name, system.tasks) == (path.parent.name, true["denominator"])
        assert system.score == near(true["score"])


def test_swebench_run_reports(native):
    for path, true in native("swebench/run-report"):
        summary, system = only(path)
        statuses = Counter(suffice.read(path).rows["status"])
        assert (system.name, summary.tasks) == (path.stem, true["total_instances"])
        assert (system.tasks, system.errors) == (
            true["submitted_instances"],
            true["error_instances"],
        )
        assert (statuses["resolved"], statuses["empty_patch"]) == (
            true["resolved"],
            true["empty_patch_instances"],
        )
        assert system.score_bounds[0] == near(true["resolved"] / true["total_instances"])


def test_swebench_details_and_the_openhands_index(native):
    for path, true in native("swebench/per-instance") + native("openhands-index"):
        _, system = only(path)
        assert system.name in (path.parent.name, "DeepSeek-V4-Pro")
        assert (system.tasks, 100 * system.score) == (
            true["tasks"],
            near(true["published_percent"]),
        )
        assert system.cost == near(true.get("published_cost", system.cost))
    ((path, true),) = native("swebench/site")
    found = {
        one.name: {"score": near(one.score), "tasks": one.tasks, "cost": round(one.cost, 2)}
        for one in suffice.check(path).systems
    }
    assert found == true


def test_tau_bench(native):
    for path, true in native("tau-bench"):
        summary, system = only(path)
        assert (summary.groups, system.attempts) == (
            {true["domain"]: true["tasks"]},
            true["records"],
        )
        assert (system.score, system.cost) == (near(true["average_reward"]), None)


def test_tau2_bench(native):
    for path, true in native("tau2-bench"):
        summary, system = only(path)
        assert (system.name, system.attempts) == (true["agent"], true["simulations"])
        assert (system.tasks, summary.tasks) == (true["tasks"], true["tasks_listed"])
        assert system.score == near(true["average_reward"])
        assert system.cost * system.trials == near(true["agent_cost_sum"])


def test_terminal_bench(native):
    for path, true in native("terminal-bench"):
        _, system = only(path)
        assert (system.score, system.attempts) == (near(true["accuracy"]), true["records"])
        assert suffice.read(path).rows["score"].isna().sum() == true["null_is_resolved"]


def test_harbor(native):
    for path, true in native("harbor"):
        if "mean" in true:
            for source in (path, path.parent):
                _, system = only(source)
                assert (system.score, system.attempts) == (
                    near(true["mean"]),
                    true["n_total_trials"],
                )
        else:
            (row,) = suffice.read(path).rows.to_dict("records")
            assert (None if pd.isna(row["score"]) else row["score"]) == true["reward"]
            assert (row["status"] or None, row["error"]) == (
                true["exception"],
                bool(true["exception"]),
            )


def test_inspect(native):
    worth = {'"C"': 1, '"P"': 0.5, '"I"': 0, "1.0": 1, "0.0": 0}
    for path, true in native("inspect"):
        if not true["values"]:
            with pytest.raises(suffice.InputError, match=r"has no (scores|samples)"):
                suffice.read(path)
            continue
        _, system = only(path)
        assert (system.name, system.attempts) == (true["model"], true["samples"])
        assert system.trials == (true["epochs"] or 1)
        totals = Counter()
        for key, count in true["values"].items():
            scorer, _, value = key.rpartition("=")
            if value != "dict":
                totals[scorer] += worth[value] * count
        for scorer, total in totals.items():
            assert only(path, metric=scorer)[1].score == near(total / true["samples"])


def test_lm_eval(native):
    models = {
        path.stem[-26:]: true.get("model_name")
        for path, true in native("lm-eval")
        if path.suffix == ".json"
    }
    for path, true in native("lm-eval"):
        if path.suffix == ".json":
            with pytest.raises(suffice.InputError, match="--log_samples"):
                suffice.read(path)
            continue
        stamp = path.stem[-26:]
        attempts = suffice.read([path, path.with_name(f"results_{stamp}.json")])
        found = dict(zip(attempts.rows["task"], attempts.rows["score"], strict=True))
        assert attempts.systems == [models[stamp]]
        if "records" in true:
            assert list(found.values()) == [true["exact_match"]] * true["records"]
        else:
            assert found == true["exact_match_by_doc_id"]


def test_helm(native):
    for path, true in native("helm"):
        if not true:
            with pytest.raises(suffice.InputError, match="no scores"):
                suffice.read(path)
            continue
        by_split = true["exact_match_in_stats_json"]
        found = {split: only(path.parent, metric=split)[1] for split in by_split}
        assert {split: near(one.score) for split, one in found.items()} == by_split
        assert sum(one.tasks for one in found.values()) == true["instances"]
        assert only(path.parent)[1] == only(path.parent, metric=min(by_split))[1]


def test_promptfoo(native):
    ((path, true),) = native("promptfoo")
    summary = suffice.check(path)
    assert summary.tasks == true["tests"]
    assert {one.name: round(one.score * one.tasks) for one in summary.systems} == true["passes"]


def test_every_table_agrees_with_pandas_and_survives_export(real_data):
    for path in sorted((real_data / "tables").glob("*.csv")):
        attempts = suffice.read(path)
        by_task = pd.read_csv(path, dtype={"task": str}).groupby(["system", "task"])["score"].mean()
        found = {one.name: one.score for one in suffice.check(attempts).systems}
        assert found == approx(by_task.groupby("system").mean().to_dict())
        for export in (to_csv, to_parquet):
            assert suffice.read(Upload("x", export(attempts))).content_hash == attempts.content_hash


def test_no_real_task_is_taken_for_a_fact_about_systems(real_data):
    for path in sorted((real_data / "tables").glob("*.csv")):
        table = pd.read_csv(path, dtype={"task": str})
        for sort in (True, False):
            wide = table.pivot_table("score", "system", "task", sort=sort)
            assert len(suffice.read(wide.head(2)).tasks) == len(wide.columns)


def test_the_union_of_solved_lists_is_not_taken_for_verified(real_data):
    table = pd.read_csv(real_data / "tables" / "swebench_verified.csv")
    solved = table[table["score"] == 1].groupby("system")["task"].agg(list)
    files = [
        Upload(
            f"evaluation/verified/{name}/results/results.json",
            json.dumps({"resolved": ids}).encode(),
        )
        for name, ids in solved.items()
    ]
    with pytest.raises(suffice.InputError, match="`tasks` option"):
        suffice.read(files)
    found = {one.name: one.score for one in suffice.check(files, tasks=table).systems}
    assert found == approx(table.groupby("system")["score"].mean().to_dict())
