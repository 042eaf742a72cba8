"""One table in every format and shape, and files that only look like one."""

import gzip
import io
import re
import subprocess
import sys
import unicodedata
from compression import zstd
from datetime import date

import pandas as pd
import pytest

import suffice
from tests.readers.files import CLEAN, check, long_table, read, refusal, scores, upload, workbook

FRAME = pd.read_csv(io.StringIO(CLEAN))
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234")
CELLS = [[*row[:-1], date.fromisoformat(row[-1])] for row in FRAME.to_numpy().tolist()]

SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "bars with spaces": CLEAN.replace(",", " | "),
    "German Excel": "\ufeffsep=;\n" + re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3.\2.\1", GERMAN),
    "title": "Results by model, 2025\nExported,today\n\n" + CLEAN,
    "blank rows": f"{HEADER}\n\n  \n,,,,,\n{BODY},,,,,\n\n",
    "padding": CLEAN.replace(",", " ,\u00a0"),
    "quotes after spaces": CLEAN.replace(",", ", ").replace("web", '"web"'),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "separate accents": CLEAN.replace("Zoë", unicodedata.normalize("NFD", "Zoë"), 1),
    "a group in capitals": CLEAN.replace("web", "WEB", 1),
    "usual names": "Model,Instance ID,REPO,Resolved,cost_usd,Date\n" + BODY,
    "shuffled": FRAME.iloc[::-1, ::-1].to_csv(),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "JSON": FRAME.to_json(orient="records", indent=1),
    "JSON by column": FRAME.to_json(),
    "JSON split": FRAME.to_json(orient="split"),
    "JSON with a schema": FRAME.to_json(orient="table", index=False),
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
    "Parquet": FRAME.iloc[[5, 0, 1, 2, 4, 3]].to_parquet(),
    "Excel": workbook(
        Notes=[["About"]], Data=[["Title"], [], list(FRAME), *CELLS[:2], [], *CELLS[2:]]
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved_it_is_the_same_table(way):
    assert read({"saved": SAVED[way]}).content_hash == read(CLEAN).content_hash


def test_bars_in_ids_or_in_a_folders_readme_separate_nothing():
    results = long_table("A,x|y|z|1,1", "A,x|y|z|2,0")
    readme = "| Model | Task | Score |\n|---|---|---|\n| A | all | 0.5 |\n"
    files, tasks = {"run/results.csv": results, "run/README.md": readme}, "x|y|z|1\nx|y|z|2\n"
    assert scores(files, tasks=upload(tasks, "tasks.csv")) == {"A": 0.5}


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.set_index(["system", "task"]),
        FRAME.astype("category"),
        FRAME.astype(object),
        FRAME.convert_dtypes(),
    ],
)
def test_a_dataframe_is_the_same_table(frame):
    assert suffice.read(frame).content_hash == read(CLEAN).content_hash


def test_wide_tables_either_way_round():
    long = FRAME[["system", "task", "group", "score"]]
    by_task = long.pivot(index=["task", "group"], columns="system", values="score")
    by_system = long.pivot(index="system", columns="task", values="score")
    grouped, ungrouped = (
        suffice.read(one).content_hash for one in (long, long.drop(columns="group"))
    )
    assert suffice.read(by_task).content_hash == read(by_task.to_csv()).content_hash == grouped
    assert read(by_system.to_csv()).content_hash == ungrouped
    assert read(by_system.to_json(orient="index")).content_hash == ungrouped


def test_a_wide_table_keeps_blank_tasks_and_text_and_drops_totals():
    summary = check(
        "task,level,A,B,Mean\nt1,easy,pass,,1\nt2,hard,fail,1,.5\nt3,hard,,,\nTotal,,1,1,\n"
    )
    assert (summary.tasks, summary.tags) == (3, ["level"])
    assert [(one.name, one.score, one.missing) for one in summary.systems] == [
        ("A", 0.5, 1),
        ("B", 1, 2),
    ]
    assert "'Mean', 'Total'" in summary.warnings[0]
    assert check("model,t1,t2,t3\nA,1,0,\n").tasks == 3


def test_a_wide_table_with_no_corner_must_say_its_way_round():
    table = ",A,B\nt1,1,0\nt2,1,1\n"
    assert '{"task": "column1"}' in refusal(table)
    assert scores(table, columns={"task": "column1"}) == {"A": 1, "B": 0.5}


def test_a_file_or_sheet_for_each_system():
    one, other = "task,score\nt1,1\nt2,0\n", "task,score\nt1,1\nt2,1\n"
    assert scores({"A.csv": one, "B/results.csv": other}) == {"A": 0.5, "B": 1}
    assert scores({"A/x.csv": one, "B/x.csv": other}) == {"x (A)": 0.5, "x (B)": 1}
    book = workbook(A=[["task", "score"], [1.0, True]], B=[["task", "score"], ["1", 0]])
    assert (scores(book), check(book).tasks) == ({"A": 1, "B": 0}, 1)


def test_json_with_the_system_outside_and_nested_fields():
    records = [{"id": 1, "grade": {"f1": 0.5}, "messages": ["a"]}, {"id": 2, "grade": {"f1": 1}}]
    files = {"x.json": {"model": "A", "results": records}}
    assert scores(files, metric="grade.f1") == {"A": 0.75}
    assert scores({"A.json": {"t1": {"passed": True}, "t2": {"passed": False}}}) == {"A": 0.5}


@pytest.mark.parametrize(
    ("note", "kept"),
    [("a\ud83d", "a\ufffd"), ("\ude00😀", "\ufffd😀"), (r"\ud83d \😀", r"\ud83d \😀")],
    ids=range(3),
)
def test_json_with_text_cut_off_in_an_emoji(note, kept):
    assert read({"a.json": [{"task": "t", "score": 1, "note": note}]}).rows["note"][0] == kept


def test_an_ambiguity_lists_the_candidates_and_a_mapping_settles_it():
    table = long_table("x,m1,t,1,0.5", "x,m2,t,0,0.25", header="agent,model,task,passed,reward")
    assert "'agent', 'model'" in refusal(table)
    assert "'passed', 'reward'" in refusal(table, columns={"system": "model"})
    mapped = {"system": "agent+model", "score": "Reward"}
    assert scores(table, columns=mapped) == {"x / m1": 0.5, "x / m2": 0.25}


@pytest.mark.parametrize(
    ("column", "remedy", "options", "tasks"),
    [
        ("model", "system+model", {"columns": {"system": "model"}}, 1),
        ("task_id", "task+task_id", {"columns": {"task": "task_id"}}, 2),
        ("dataset", '{"benchmark": "dataset"}', {"columns": {"benchmark": "dataset"}}, 2),
        ("metric", "`metric` option", {"metric": "y"}, 1),
    ],
)
def test_rows_that_another_column_tells_apart_are_not_trials(column, remedy, options, tasks):
    table = long_table("A,t,1,x", "A,t,0,y", header=f"system,task,score,{column}")
    assert remedy in refusal(table)
    summary = check(table, **options)
    assert (summary.tasks, summary.systems[0].trials) == (tasks, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "header and no rows"),
        (CLEAN[:-15], "row 7: the header has 6 fields"),
        (long_table("A,t,0,5"), "decimal comma"),
        (long_table('A,t1,1,"open', "A,t2,0,x", header="system,task,score,note"), "never closed"),
        ("system,task,points\nA,t,1\n", "no score column"),
        ("system,score\nA,1\n", "no task column"),
        ("who,task,score\nA,t,1\nB,t,0\n", "no system column"),
        ("who,task,points\nA,t,1\nB,t,0\n", "no score column"),
        (long_table("A,t,1", ",u,1"), "row 3: there is no system"),
        (long_table("A,t,1", "Total,,7"), "row 3: there is no task"),
        (long_table("A,t,1", "A,u,0", "A,Average,0.5"), "row 4: 'Average' is the mean"),
        (long_table("A,t,"), "no row has a score"),
        ("task,A,B\nt1,1,0\nt2,1,x\n", "row 3: 'x' in column 'B'"),
        (CLEAN.encode("cp1252"), "line 2: the text is not UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (SAVED["JSON"][:-30], "cut off"),
        (SAVED["JSON Lines"][:-30], "line 6 is not valid JSON"),
        ("[1, 2]", "no "),
        (SAVED["Parquet"][:-30], "cut off"),
        (SAVED["Excel"][:-30], "cut off"),
        (SAVED["gzip"][:-9], "cut off"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    message = refusal(content)
    assert message.startswith("results.csv")
    assert cause in message


def test_reading_a_csv_loads_no_other_reader():
    program = (
        "import sys, suffice; suffice.read('examples/results.csv');"
        "print([m for m in sys.modules if 'harnesses' in m or 'python_calamine' in m"
        " or m == 'pyarrow.parquet'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
