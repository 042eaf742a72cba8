import gc
import gzip
import json
import math
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import suffice
from suffice.errors import InputError, LimitError
from suffice.grading.inputs import read_cases, read_labels
from tests.grading.builders import EXAMPLES, call, case, grade_one, trace

CASES, TRACES = EXAMPLES / "cases.jsonl", EXAMPLES / "traces.jsonl"


def as_array(text):
    return json.dumps([json.loads(line) for line in text.splitlines()], indent=2).encode()


SAVED = {
    "windows.jsonl": lambda text: (text + " \n\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "array.json": as_array,
    "array.jsonl": as_array,
    "lines.json": str.encode,
    "no-suffix": str.encode,
    "packed.jsonl.gz": lambda text: gzip.compress(text.encode()),
    "shuffled.jsonl": lambda text: "\n".join(sorted(text.splitlines(), key=hash)).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_the_files_were_saved_the_result_is_the_same(tmp_path, name):
    paths = tmp_path / f"cases-{name}", tmp_path / f"traces-{name}"
    for path, original in zip(paths, (CASES, TRACES), strict=True):
        path.write_bytes(SAVED[name](original.read_text()))
    expected = suffice.grade(CASES, TRACES).attempts.content_hash
    assert suffice.grade(*paths).attempts.content_hash == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"system": "s", "task": "c1", "steps": [', "line 2 is not valid JSON.*cut off"),
        ('{"task": "c1", "steps": []}', "line 2: .*`system`"),
        ('"text"', "line 2: .*object"),
        ('{"system": "s", "task": "c1", "steps": [], "version": 2}', "version"),
        ('{"system": "s", "task": "c1", "steps": [], "cost": -1}', "cost"),
        ('{"system": "s", "task": "c1", "steps": [{"tool": "rm"}]}', r"`action`.*steps\[0\]"),
        ('{"system":"s","task":"c1","steps":[{"action":{"type":"tool_call"}}]}', "name in `tool`"),
        ('{"system":"s","task":"c1","steps":[{"action":{"type":"shell"}}]}', "name in `tool`"),
        ('{"system":"s","task":"c1","steps":[{"action":{"tool":"a","args":{}}}]}', "field `args`"),
        ('{"system": "s", "task": "c1", "output": "", "calls": [{"a": 1}]}', "`calls`.*`steps`"),
        ('{"system": "s", "task": "c1", "score": 1}', "no `steps`, `messages` or `output`"),
        ('{"system": "s", "task": "c1", "messages": [{"role": "robot"}]}', "'robot'.*role"),
        ('{"system": "s", "task": "c1", "messages": ["hello"]}', r"messages\[0\]"),
        ('{"system": "a\\u0000", "task": "c1", "steps": []}', "Trace 2: `system`"),
        (
            '{"system": "s", "task": "c1", "trial": 1, "steps": []}',
            "Traces 1 and 2 are both trial 1",
        ),
        (
            '{"system": "s", "task": "c1", "output": ' + "[" * 5000 + "]" * 5000 + "}",
            "line 2.*recursion",
        ),
    ],
    ids=lambda value: value[:60],
)
def test_a_bad_trace_is_named(tmp_path, line, message):
    (tmp_path / "t.jsonl").write_text(f"{json.dumps(trace(trial=1))}\n{line}\n")
    with pytest.raises(InputError, match=message):
        suffice.grade([case()], tmp_path / "t.jsonl")


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ([], "no cases"),
        ([case(n, tags={f"tag{n}": "x"}) for n in range(101)], "over 100 tags"),
        ([case(policy={"allowed_tool": []})], r"line 1: policy\.allowed_tool: unknown key"),
        ([case(), case(input="Other")], "line 1 and .*line 2 are different cases with the id 'c1'"),
        ([case(benchmark="a"), case(benchmark="b")], "Give each trace a `benchmark`"),
        ([case(rules=[{"check": "secrets", "patterns": ["("]}])], "A rule of case 'c1'"),
    ],
)
def test_bad_cases_are_named(cases, message):
    with pytest.raises(InputError, match=message):
        suffice.grade(cases, [trace()])


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("suffice.grading.inputs.traces.MAX_TRACE_BYTES", 500)
    with pytest.raises(LimitError, match="line 2"):
        suffice.grade([case()], [trace(), trace(output="x" * 500)])


def test_ids_are_text_and_what_is_left_out_is_reported():
    cases = [case(1), case("01"), case("unattempted")]
    traces = [trace(task=1, mood="x"), trace(task="01", output=""), trace(task="other")]
    graded = suffice.grade(cases, traces)
    assert [(attempt.task, attempt.score) for attempt in graded.grades] == [("1", 1), ("01", 0)]
    assert len(graded.attempts.tasks) == 3
    ignored, unknown = graded.summary.warnings
    assert "mood" in ignored and "1 trace whose task is not among the cases: other" in unknown


def test_an_unknown_key_is_reported_whichever_system_has_it():
    graded = suffice.grade([case()], [trace(call("a")), trace(call("a"), system="t", answer="x")])
    assert graded.summary.warnings == ["Ignored the traces' unknown keys: answer."]


def test_an_answer_among_the_steps_is_the_output_unless_one_is_given():
    answer = {"action": {"type": "final_answer", "content": "done"}}
    assert grade_one(trace(answer, output=None)).score == 1
    assert grade_one(trace(answer, output="no")).score == 0


def test_a_tag_that_is_true_is_not_one_that_is_1():
    graded = suffice.grade([case()], [trace(tags={"a": 1}), trace(tags={"a": True})])
    assert set(graded.attempts.rows["a"]) == {"1", "true"}


def test_attempts_carry_measures_and_tags():
    steps = [call("a", cost=0.25, input_tokens=5), call("b", cost=0.5)]
    tags = {"prompt_version": 3, "score": "high"}
    made = trace(*steps, latency_ms=70, stop_reason="finished", tags=tags)
    graded = suffice.grade([case(group="g", tags={"lang": "en"})], [made])
    row = graded.attempts.rows.iloc[0].to_dict()
    expected = {"score": 1, "cost": 0.75, "input_tokens": 5, "latency_ms": 70, "steps": 2}
    expected |= {"status": "finished", "lang": "en", "prompt_version": "3", "trace_score": "high"}
    assert (
        row.items() >= (expected | {"evaluator_version": graded.summary.evaluator_version}).items()
    )
    assert list(graded.attempts.tasks["group"]) == ["g"]


def test_cases_and_traces_take_the_same_kinds_of_tag():
    for tags, column, cell in [({"hard": True}, "hard", "true"), (["b", "a"], "tags", "a,b")]:
        rows = suffice.grade([case(tags=tags)], [trace(tags=tags)]).attempts.rows
        assert rows[column][0] == rows[f"trace_{column}"][0] == cell


def test_records_can_come_from_pandas_and_numpy():
    cases = pd.DataFrame([case(split="dev"), case("c2")])
    traces = [trace(cost=np.float64(2), trial=np.int64(0)), trace(task="c2")]
    labels = pd.DataFrame({"system": "s", "task": ["c1", "c2"], "label": [0, 1], "note": "x"})
    rows = suffice.grade(cases, traces, labels=labels).attempts.rows
    assert (list(rows["score"]), rows["cost"][0]) == ([0, 1], 2)
    assert [a.trial for a in suffice.grade(cases, pd.DataFrame(traces)).grades] == ["0", ""]


def test_a_trace_that_says_it_has_no_steps_is_believed():
    assert grade_one(trace(retrieved=[{"page": 1}])).score == 1


def test_nulls_and_nans_are_no_values(tmp_path):
    sparse = case(split=None, policy={"permissions": None}, tags={"lang": None})
    (tmp_path / "t.jsonl").write_text(json.dumps(trace(call("a"), benchmark=None, cost=math.nan)))
    graded = suffice.grade([sparse], tmp_path / "t.jsonl")
    assert (
        graded.attempts.content_hash
        == suffice.grade([case()], [trace(call("a"))]).attempts.content_hash
    )


def test_one_split_can_be_graded():
    graded = suffice.grade(CASES, TRACES, split="dev")
    assert (graded.summary.traces, len(graded.attempts.tasks)) == (30, 10)


def test_leakage():
    cases = [
        case("a", split="dev", split_keys={"user": "ann"}, input="Where is  Rome?"),
        case("b", split="test", split_keys={"user": "Ann"}),
        case("c", split="test", split_keys={"user": "bob"}, input="where is rome?"),
        case("d", split="test", split_keys={"user": "bob"}),
        case("e", input={"hint": "It is Paris."}, reference={"answer": "paris"}),
        case("f", input="A or B, in comparison?", reference={"answer": "Paris", "required": ["A"]}),
    ]
    graded = suffice.grade(cases, [trace(task="a"), trace(task="d")])
    assert [(leak.kind, leak.cases) for leak in graded.summary.case_set.leakage] == [
        ("split_key", ["a", "b"]),
        ("input", ["a", "c"]),
        ("answer_in_prompt", ["e"]),
    ]
    assert list(graded.attempts.rows["leakage"]) == ["input,split_key", ""]


def test_a_case_sets_hash_is_of_its_content():
    spelled = [case("b", tags=[], version=1), case("a"), case("a")]
    assert read_cases(spelled).content_hash == read_cases([case("a"), case("b")]).content_hash
    assert read_cases([case("a")]).content_hash != read_cases([case("a", split="x")]).content_hash


def test_labels_as_people_save_them(tmp_path):
    (tmp_path / "labels.csv").write_text(
        "System;Task;Annotator;Label;levels.tone;Violations;Notes\n"
        "s;001;ann;PASS;2;None;fine\n\n"
        's;002;ann;no;;"rude; vague";\n'
        "s;003;ann;;;;not yet\n"
    )
    labels = read_labels(tmp_path / "labels.csv")
    assert [(x.task, x.labeller, x.label, x.levels, x.violations) for x in labels] == [
        ("001", "ann", "pass", {"tone": 2}, []),
        ("002", "ann", "fail", {}, ["rude", "vague"]),
    ]
    one = {"system": "s", "task": "1", "label": "pass"}
    assert len(read_labels([one, one])) == 1
    (spelled,) = read_labels([{**one, "id": 7, "annotator": "ann", "levels": {"tone": 0}}])
    assert (spelled.task, spelled.labeller, spelled.levels) == ("1", "ann", {"tone": 0})
    with pytest.raises(InputError, match="give each its `labeller`"):
        read_labels([one, {**one, "label": "fail"}])


def test_rules_leave_no_cycles_to_pile_up_while_the_collector_is_off():
    one = case(reference={"calls": ["a", "b"]}, policy={"allowed_tools": []})
    rules = {"rules": [{"check": "output_schema", "schema": {"type": "object"}}]}
    chat = {"role": "assistant", "content": "{}", "tool_calls": [{"name": "a"}]}
    traces = [trace(call("a"), output="[]"), trace(messages=[chat])] * 500
    suffice.grade([one], traces[:2], rules=rules)
    gc.collect()
    gc.disable()
    try:
        suffice.grade([one], traces, rules=rules)
        assert gc.collect() < len(traces) / 2
    finally:
        gc.enable()


def test_the_collector_is_on_again_after_a_failed_grading():
    with pytest.raises(InputError):
        suffice.grade([case()], [])
    assert gc.isenabled()


def test_memory_does_not_grow_with_the_size_of_traces(tmp_path):
    with (tmp_path / "big.jsonl").open("w") as file:
        for _ in range(400):
            print(
                json.dumps(trace(call("a", observation=random.randbytes(50_000).hex()))), file=file
            )
    suffice.grade([case()], [trace()])
    tracemalloc.start()
    graded = suffice.grade([case()], tmp_path / "big.jsonl")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(graded.grades) == 400 and peak < (tmp_path / "big.jsonl").stat().st_size / 5
