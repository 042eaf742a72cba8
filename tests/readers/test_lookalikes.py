"""Rows that only look like trials, and columns that only look like systems."""

import io

import pandas as pd
import pytest

import suffice
from tests.readers.files import CLEAN, check, long_table, read, refusal, scores
from tests.readers.test_harnesses import tau2

RUNS = {"out/a.csv": "task,score\n1,0\n2,1\n", "out/b.csv": "task,score\n1,1\n2,1\n"}


@pytest.mark.parametrize("column", ["temperature", "Reasoning effort", "method"])
def test_rows_with_other_settings_are_not_averaged_as_trials(column):
    table = long_table("m,1,x,1", "m,1,y,0", header=f"model,task,{column},score")
    assert f"model+{column}" in refusal(table)
    assert scores(table, columns={"system": f"model+{column}"}) == {"m / x": 1, "m / y": 0}
    assert scores(table, columns={"trial": column}) == {"m": 0.5}


def test_an_id_within_a_task_is_no_trial_but_a_row_number_is():
    header = "system,task,id,score"
    assert "task+id" in refusal(long_table("m,a,1,1", "m,a,2,0", "m,b,1,1", header=header))
    assert scores(long_table("m,a,1,1", "m,a,2,0", "m,b,3,1", header=header)) == {"m": 0.75}


def test_one_systems_trials_need_no_system_column():
    files = {"bot.csv": "task,score\n1,1\n1,0\n2,0\n"}
    assert '{"system": ""}' in refusal(files)
    assert scores(files, columns={"system": ""}) == {"bot": 0.25}


def test_files_with_one_oddly_named_score_are_not_one_system():
    files = {name: text.replace("score", "bleu") for name, text in RUNS.items()}
    assert '{"score": "bleu"}' in refusal(files)
    assert scores(files, columns={"score": "bleu"}) == {"a": 0.5, "b": 1}
    assert scores({"1.csv": "task,a\n1,0\n", "2.csv": "task,b\n1,1\n"}) == {"a": 0, "b": 1}


def test_a_usual_metric_is_a_score_and_not_a_system():
    assert scores({"bot.csv": "task,exact_match\n1,0\n2,1\n"}) == {"bot": 0.5}
    assert "'exact_match', 'f1'" in refusal("task,exact_match,f1\n1,0,0.5\n")


@pytest.mark.parametrize(
    "other", ["model,mean_score,stderr\na,0.5,0.1\nb,1,0\n", "task,difficulty,has_image\n1,0.3,y\n"]
)
def test_a_folders_totals_and_task_facts_are_skipped(other):
    files = RUNS | {"out/other.csv": other}
    assert scores(files) == {"a": 0.5, "b": 1}
    assert [one.name for one in check(files).origin.skipped] == ["out/other.csv"]


def test_facts_about_tasks_in_a_wide_table_are_tags():
    attempts = read("index,task,is_hard,level,a,b\n0,x,true,3,1,0\n1,y,false,1,0,1\n")
    assert (attempts.systems, attempts.tags) == (["a", "b"], ["index", "is_hard", "level"])
    assert "not as systems" in attempts.warnings[0]


@pytest.mark.parametrize("name", ["open_weights", "Open source?", "is_open", "Rank"])
def test_a_known_fact_about_each_system_is_a_tag(name):
    attempts = read(f"model,{name},sort,merge\nA,1,0,1\nB,0,1,1\n")
    assert (attempts.task_labels, attempts.tags) == (["merge", "sort"], [name])
    assert "not as tasks" in attempts.warnings[0]
    assert len(read(f"model,sort,{name},merge\nA,1,0,1\n").tasks) == 3


@pytest.mark.parametrize(
    ("name", "tasks"),
    [
        ("thinks", ["q1", "q2"]),
        ("reasoning", ["sort", "merge"]),
        ("thinks", [f"fix-{word}" for word in "abcdefgh"]),
        ("uses_tools", ["fix-a", "zork", *(f"fix-{word}" for word in "bcdefg")]),
    ],
)
def test_a_column_named_unlike_the_tasks_needs_a_task_list(name, tasks):
    for header in ([name, *tasks], [*tasks, name]):
        cells = ",".join("0" if column == name else "1" for column in header)
        table = long_table(f"A,{cells}", header=",".join(["model", *header]))
        assert f"'{name}' is unlike the others" in refusal(table)
        assert scores(table, tasks=tasks) == {"A": 1}
        assert check(table, tasks=header).tasks == len(header)


def test_a_column_whose_values_are_unlike_the_scores_is_no_task():
    assert "'local' is unlike" in refusal("model,local,sort,merge\nA,True,1,0\n")
    assert read("model,context,q1,q2\nA,8000,1,0\n").tags == ["context"]


def test_files_joined_end_to_end_repeat_their_header():
    header, *rows = CLEAN.splitlines()
    joined = long_table(*rows[:3], f"\ufeff{header}", *rows[3:], header=header)
    assert read(joined).content_hash == read(CLEAN).content_hash
    assert read(long_table("a,task,1")).task_labels == ["task"]


def test_an_empty_list_of_errors_is_no_error():
    table = long_table("a,1,1,[]", "a,2,1,No error", "a,3,,boom", header="system,task,score,error")
    assert list(read(table).rows["error"]) == [False, False, True]


@pytest.mark.parametrize("stamp", ["Jan 31, 2025 9:30 AM", "31/01/2025", "2025/01/31", 1738315800])
def test_a_harness_time_stamp_is_read_in_any_usual_spelling(stamp):
    clean = read({"run.json": tau2(1, "2025-01-31T09:30:00")})
    assert read({"run.json": tau2(1, stamp)}).content_hash == clean.content_hash


def test_a_time_stamp_that_is_no_date_is_refused_with_a_way_on():
    files = {"run.json": tau2(1, "last week")}
    assert '{"date": ""}' in refusal(files)
    assert read(files, columns={"date": ""}).rows["date"].isna().all()


@pytest.mark.parametrize("name", ["Pass rate", "solve_rate", "Overall score", "Avg. (%)"])
def test_a_wide_tables_rates_are_neither_tasks_nor_systems(name):
    attempts = read(f"task,a,b,{name}\n1,1,0,0.5\n2,0,0,0\n{name},0.5,0,0.25\n")
    assert (attempts.systems, attempts.task_labels) == (["a", "b"], ["1", "2"])


def test_each_systems_cost_in_a_wide_table_is_no_system():
    assert scores("task,a,a_cost,b,b_cost\n1,1,0.2,0,0.1\n") == {"a": 1, "b": 0}


def test_a_sheet_of_ticks_and_blanks_is_pointed_out():
    assert "marks only passes" in read("task,a,b\n1,✓,\n2,✓,✓\n").warnings[0]


def test_merged_cells_hold_for_each_of_their_rows(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN)).set_index(["system", "group", "task"])
    frame.to_excel(tmp_path / "merged.xlsx", merge_cells=True)
    assert suffice.read(tmp_path / "merged.xlsx").content_hash == read(CLEAN).content_hash
