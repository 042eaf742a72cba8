"""What a cell means, and what repeated rows mean."""

import pytest

from tests.readers.files import check, long_table, read, refusal, scores


def score_of(cell, **options):
    return read(long_table(f"A,t,{cell}"), **options).rows["score"][0]


def test_ids_are_text():
    rows = [f"{system},{task},1" for system in ("NA", "None") for task in ("001", "01", "1")]
    attempts = read(long_table(*rows))
    assert (attempts.systems, attempts.task_labels) == (["NA", "None"], ["001", "01", "1"])


@pytest.mark.parametrize(
    ("cells", "score"),
    [
        ("true PASS yes 1.0 WAHR 100% 1e0 １", 1),
        ("False fail no 0 -0", 0),
        ('85% .85 "0,85"', 0.85),
    ],
)
def test_spellings_of_a_score(cells, score):
    assert {score_of(cell) for cell in cells.split()} == {score}


@pytest.mark.parametrize("cell", ["2", "-1", "inf", "-inf", "abc", "101%", "1e999", "#DIV/0!"])
def test_a_bad_score_is_named_with_its_row(cell):
    message = refusal(long_table("A,t1,1", "", f"A,t2,{cell}"))
    assert f"row 4: {cell!r} in column 'score'" in message


@pytest.mark.parametrize(
    ("cell", "scale", "score"),
    [
        ("85", 100, 0.85),
        ("4", (1, 5), 0.75),
        ("0", (-1, 1), 0.5),
        ("pass", 10, 1),
        ("5%", 10, 0.05),
    ],
)
def test_a_declared_scale(cell, scale, score):
    assert score_of(cell, scale=scale) == pytest.approx(score)


def test_a_scale_is_suggested_checked_and_held_to():
    assert "`scale` option to [0, 100]" in refusal(long_table("A,t,85"))
    assert "outside the scale of 1 to 5" in refusal(long_table("A,t,0"), scale=(1, 5))
    assert "scale: give the lowest" in refusal(long_table("A,t,0"), scale=(5, 1))


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", " "])
def test_a_blank_score_is_missing_and_shown(cell):
    summary = check(long_table("A,t1,1", f"A,t2,{cell}"))
    (system,) = summary.systems
    assert (system.score, system.tasks, system.missing, system.score_bounds) == (1, 1, 1, (0.5, 1))
    assert "1 of the attempts have a blank score" in summary.warnings[0]


def test_one_trial_twice():
    header = "system,task,trial,score"
    assert len(read(long_table("A,t,1,1", "A,t,1.0,true", header=header)).rows) == 1
    message = refusal(long_table("A,t,1,1", "A,u,1,1", "A,t,1,0", header=header))
    assert "1 (results.csv, row 2) and 0 (results.csv, row 4)" in message


def test_repeats_without_a_trial_column_are_trials():
    summary = check(long_table("A,t,1", "A,t,0", "A,u,1"))
    assert (summary.systems[0].trials, summary.systems[0].score) == (2, 0.75)
    assert summary.warnings[0].startswith("1 of the rows repeat")


def test_unnumbered_trials_keep_clear_of_numbered_ones():
    table = long_table("A,t,1,1", "A,t,,0", "A,t,,0", header="system,task,trial,score")
    assert list(read(table).rows["trial"]) == ["1", "2", "3"]


def test_a_task_in_two_groups_suggests_the_remedy_that_works():
    table = long_table("A,0,airline,1", "A,0,hotel,0", header="system,task,Domain,score")
    message = refusal(table)
    assert all(part in message for part in ("'0'", "'airline'", "'hotel'", '"benchmark": "Domain"'))
    assert check(table, columns={"benchmark": "Domain"}).groups == {"airline": 1, "hotel": 1}


@pytest.mark.parametrize(
    ("header", "fine", "errored", "options"),
    [
        ("error", "false", ",true", {}),
        ("error", "", ",Timeout: no reply", {}),
        ("status", "done", ",error", {}),
        ("status", "done", ",Crashed", {"error_statuses": ["crashed"]}),
        ("note", "", "error,", {}),
    ],
)
def test_an_error_counts_as_a_failure_that_might_have_passed(header, fine, errored, options):
    rows = [f"A,t{i},{int(i > 0)},{fine}" for i in range(9)] + [f"A,t9,{errored}"]
    (system,) = check(long_table(*rows, header=f"system,task,score,{header}"), **options).systems
    assert (system.score, system.errors, system.score_bounds) == (0.8, 1, (0.8, 0.9))


def test_a_status_never_sets_the_score():
    table = long_table("A,t,0.8,timeout", "B,t,0,passed", header="system,task,score,status")
    timed_out, passed = check(table, error_statuses=["timeout"]).systems
    assert (timed_out.score, timed_out.errors, passed.score) == (0.8, 1, 0)


def test_amounts_and_their_units():
    table = long_table(
        'A,t,1,$1.50,2,"12,000"', header="system,task,score,Cost (USD),latency_s,prompt_tokens"
    )
    assert list(read(table).rows.loc[0, ["cost", "latency_ms", "input_tokens"]]) == [
        1.5,
        2000,
        12000,
    ]


@pytest.mark.parametrize(
    ("column", "cell"),
    [("cost", "-1"), ("steps", "x"), ("hard_violation", "maybe"), ("date", "soon"), ("date", "12")],
)
def test_a_bad_optional_cell_is_named_and_its_column_can_be_kept_as_text(column, cell):
    table = long_table(f"A,t,1,{cell}", header=f"system,task,score,{column}")
    assert f"row 2: {cell!r} in column {column!r}" in refusal(table)
    assert read(table, columns={column: ""}).tags == [f"{column} (other)"]


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_a_number_that_could_be_either_is_refused_unless_another_shows_the_mark(cell):
    header = "system;task;score;cost"
    assert "thousands separator" in refusal(long_table(f"A;t;1;{cell}", header=header))
    for score, mark in (("0,5", ","), ("0.5", ".")):
        cost = read(long_table(f"A;t;{score};{cell}", header=header)).rows["cost"][0]
        assert cost == (1.234 if mark in cell else 1234)


@pytest.mark.parametrize(
    "cell",
    [
        "2025-01-31",
        "31/01/2025",
        "1/31/2025",
        "31.01.25",
        "2025/01/31",
        "31 Jan 2025",
        "20250131",
        "45688",
        "1738281600",
        "2025-01-31T01:00:00+01:00",
    ],
)
def test_spellings_of_a_date(cell):
    rows = read(long_table(f"A,t,1,{cell}", header="system,task,score,date")).rows
    assert str(rows["date"][0]) == "2025-01-31 00:00:00"


def test_day_and_month_are_told_apart_by_the_whole_column_or_refused():
    header = "system,task,score,date"
    assert "day or its month first" in refusal(long_table("A,t,1,02/03/2025", header=header))
    rows = read(long_table("A,t,1,02/03/2025", "B,t,1,25/03/2025", header=header)).rows
    assert list(rows["date"].dt.month) == [3, 3]


def test_ids_saved_as_floats_join_their_whole_numbers_unless_they_meet():
    joined = check(long_table("A,1,1", "A,2,0", "B,1,0", "B,2,1", "C,1.0,1", "C,2.0,1"))
    assert (joined.tasks, len(joined.warnings)) == (2, 1)
    assert check(long_table("A,1,1", "A,1.0,0", "A,01,0")).tasks == 3


def test_a_run_version_is_known_in_any_spelling():
    header = "system,task,score,Prompt Version,MODEL_VERSION,model_version,Notes"
    tags = read(long_table("A,t,1,p1,x,m1,fine", header=header)).tags
    assert tags == ["MODEL_VERSION", "Notes", "model_version", "prompt_version"]


def test_letter_case_joins_names_unless_they_meet():
    assert scores(long_table("GPT,t1,1", "GPT,t2,1", "gpt,t3,0")) == {"GPT": 2 / 3}
    assert scores(long_table("GPT,t1,1", "gpt,t1,0")) == {"GPT": 1, "gpt": 0}
    assert check(long_table("A,aB,1", "A,Ab,0")).tasks == 2
