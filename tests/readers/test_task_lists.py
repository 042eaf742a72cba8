"""Task lists, denominators, and keeping benchmarks apart."""

import pandas as pd
import pytest

from tests.readers.files import check, long_table, refusal, scores, upload

TASKS = [f"org__lib-{i}" for i in range(4)]
SOLVED = {
    "A/results/results.json": {"resolved": TASKS[:2], "no_generation": [], "no_logs": []},
    "B/results/results.json": {"resolved": TASKS[2:3], "no_generation": [], "no_logs": []},
}
DETAILS = {task: {"resolved": True, "cost": 1} for task in TASKS}


def split(django, others):
    """Synthetic ids in the proportions by which a whole split is known."""
    return [f"django__django-{i}" for i in django] + [f"org__lib-{i}" for i in others]


LITE, VERIFIED = split(range(114), range(186)), split(range(64, 295), range(143, 412))


def report(tasks):
    return {"total_instances": len(tasks), "resolved_ids": tasks[:30], "unresolved_ids": tasks[30:]}


@pytest.mark.parametrize(
    "tasks",
    [
        TASKS,
        pd.DataFrame({"instance_id": TASKS}),
        upload("\ufeff" + "\r\n".join(TASKS), "ids.txt"),
        upload("\n".join(["instance_id", *TASKS, ""])),
        upload(TASKS, "ids.json"),
        upload({"tasks": TASKS}, "plan.json"),
        upload({"lib": TASKS}, "groups.json"),
        upload([{"instance_id": task, "repo": "lib"} for task in TASKS], "dataset.json"),
        upload(DETAILS, "details.json"),
    ],
)
def test_solved_lists_are_scored_out_of_the_task_list(tasks):
    assert scores(SOLVED, tasks=tasks) == {"A": 0.5, "B": 0.25}


def test_without_a_task_list_the_error_shows_how_to_make_one():
    message = refusal(SOLVED)
    assert "`tasks` option" in message
    assert "load_dataset('SWE-bench/SWE-bench_Verified'" in message


@pytest.mark.parametrize(
    "other",
    [
        {"C/per_instance_details.json": DETAILS},
        {"all/tasks.txt": "\n".join(TASKS)},
        {"t.csv": long_table(*(f"C,{task},1" for task in TASKS))},
    ],
)
def test_a_file_that_names_every_task_is_the_denominator(other):
    found = scores(SOLVED | other)
    assert (found["A"], found["B"]) == (0.5, 0.25)


def test_a_file_that_lacks_solved_tasks_is_no_denominator():
    assert "`tasks` option" in refusal(SOLVED | {"C/report.json": report(TASKS[:2])})


def test_unknown_ids_are_reported_and_untried_tasks_count():
    table = long_table(*(f"A,t{i},1" for i in range(6)))
    summary = check(table, tasks=["t0", "t1"])
    assert (summary.tasks, summary.warnings[0][:14]) == (2, "4 unknown task")
    summary = check(table, tasks=upload("task,category\nt0,x\nt9,y\n"))
    assert (summary.groups, summary.systems[0].score_bounds) == ({"x": 1, "y": 1}, (0.5, 1))
    assert "None of the results" in refusal(table, tasks=["other"])
    assert "lists no task" in refusal(table, tasks=[])


def test_the_list_gives_the_groups_from_any_of_its_columns():
    table = long_table("A,t,x,1", "B,t,y,0", header="system,task,group,score")
    listed = upload("task,level\nt,hard\n")
    assert check(table, tasks=listed, columns={"group": "level"}).groups == {"hard": 1}


@pytest.mark.parametrize(
    "files",
    [
        {"a.1.json": report(LITE), "b.1.json": report(VERIFIED)},
        {
            name: long_table(*(f"A,{t},1" for t in ids))
            for name, ids in (("a.csv", LITE), ("b.csv", VERIFIED))
        },
    ],
)
def test_splits_are_never_mixed(files):
    for options in ({}, {"benchmark": "all"}, {"tasks": VERIFIED}):
        assert "'SWE-bench Lite', 'SWE-bench Verified'" in refusal(files, **options)
    assert check(files, benchmark="lite").tasks == 300


def test_a_solved_list_is_not_scored_on_another_split():
    solved = {"A/report.json": {"resolved": LITE[:60]}}
    assert "another split" in refusal(solved, tasks=VERIFIED)
    assert "different benchmarks" in refusal(solved | {"b.1.json": report(VERIFIED)})
    assert scores(solved, tasks=LITE) == {"A": 0.2}


def test_a_checkout_of_the_experiments_repository():
    at = "experiments/evaluation"
    details = {task: {"resolved": task in VERIFIED[:50], "cost": 2} for task in VERIFIED}
    files = {
        f"{at}/lite/20240101_a/results/results.json": {"generated": LITE, "resolved": LITE[:30]},
        f"{at}/verified/20240101_a/results/results.json": {
            "resolved": VERIFIED[:100],
            "no_logs": VERIFIED[-1:],
        },
        f"{at}/verified/20240101_a/results/resolved_by_repo.json": {
            "x/y": {"resolved": 1, "total": 2}
        },
        f"{at}/verified/20240101_a/logs/{VERIFIED[0]}/report.json": {
            VERIFIED[0]: {"resolved": True}
        },
        f"{at}/verified/20240101_a/trajs/one.json": '{"info": "cut',
        f"{at}/verified/20240101_a/all_preds.jsonl": {
            "instance_id": "x",
            "model_name_or_path": "a",
        },
        f"{at}/verified/20250101_b/results/results.json": {"resolved": VERIFIED[:50]},
        f"{at}/bash-only/20250101_b/per_instance_details.json": details,
        f"{at}/test/20240101_a/results/results.json": {"resolved": LITE[:9]},
    }
    assert "'SWE-bench Full', 'SWE-bench Lite', 'SWE-bench Verified'" in refusal(files)
    assert scores(files, benchmark="lite") == {"20240101_a": 0.1}
    assert "load_dataset('SWE-bench/SWE-bench'," in refusal(files, benchmark="full")
    found = [
        (one.score, one.trials, one.errors, one.cost)
        for one in check(files, benchmark="verified").systems
    ]
    assert found == [(0.2, 1, 1, None), (0.1, 1, 0, 1000)]


def test_benchmarks_in_a_table_are_pooled_only_as_a_suite_or_when_asked():
    header = "system,benchmark,task,score"
    table = long_table("A,math,0,1", "A,code,0,0", header=header)
    assert "'code', 'math'" in refusal(table)
    assert scores(table, benchmark="Math") == {"A": 1}
    assert check(table, benchmark="all").groups == {"code": 1, "math": 1}
    assert check(long_table("A,airline,0,1", "A,retail,0,0", header=header)).tasks == 2
    assert "there is no 'art'" in refusal(table, benchmark="art")


def test_files_with_nothing_in_common_are_different_benchmarks():
    files = {"math.csv": long_table("A,m,1"), "code.csv": long_table("B,c,1")}
    assert "'code', 'math'" in refusal(files)
    pieces = check(files | {"code.csv": long_table("A,c,1")})
    assert (pieces.tasks, "pieces of one benchmark" in pieces.warnings[0]) == (2, True)
