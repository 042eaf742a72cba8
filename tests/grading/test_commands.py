import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import suffice
from suffice.grading.judge.settings import PREFIX, JudgeSettings
from suffice.grading.rules.engine import CHECKS
from suffice.grading.trace import Action, Step, Trace
from suffice.models.cases import Case, CasePolicy, Reference
from suffice.models.rubric import Rubric
from suffice.models.rules import Rule, RuleSet
from tests.fixtures.service import serving
from tests.grading.builders import EXAMPLES, call, case, trace
from tests.grading.judge_server import levels

FILES = ("--cases", EXAMPLES / "cases.jsonl", "--traces", EXAMPLES / "traces.jsonl")
JUDGED = (*FILES, "--rules", EXAMPLES / "judge.json")
LABELS = ("--labels", EXAMPLES / "labels.csv")
DOCS = Path(__file__).parents[2] / "docs"


def fair(data):
    right = data["reference"]["required"][0] in data["output"]
    return levels(accuracy=int(right), courtesy=2 if "days" in data["output"] else 0)


@pytest.mark.parametrize("name", ["graded.csv", "graded.parquet"])
def test_graded_traces_go_on_to_a_report_and_a_gate(cli, tmp_path, name):
    out = tmp_path / name
    graded = cli("grade", *FILES, "--rules", EXAMPLES / "rules.json", "--out", out)
    assert graded.code == 0 and "Graded 120 traces of 3 systems" in graded.out
    expected = suffice.grade(FILES[1], FILES[3], rules=EXAMPLES / "rules.json").attempts
    assert suffice.read(out).content_hash == expected.content_hash
    assert json.loads(cli("report", out, "--json").out)["answers"][0]["positive_pairs"] == 3
    systems = "--candidate", "synthetic-hasty", "--baseline", "synthetic-careful"
    assert cli("gate", out, *systems).code == 1


def test_json_has_each_attempt(cli):
    attempts = json.loads(cli("grade", *FILES, "--json").out)["attempts"]
    wanted = {
        "system",
        "task",
        "score",
        "task_success",
        "hard_violation",
        "within_budget",
        "findings",
    }
    assert len(attempts) == 120 and attempts[0].keys() >= wanted


def test_users_text_is_not_markup(cli, tmp_path):
    made = trace(call("\x1b[2J"), system="[bold]x")
    for name, record in {"cases": case(policy={"allowed_tools": []}), "traces": made}.items():
        (tmp_path / name).write_text(json.dumps(record))
    out = cli("grade", "--cases", tmp_path / "cases", "--traces", tmp_path / "traces").out
    assert "[bold]x" in out and "\x1b" not in out


def test_the_judges_page_runs_as_written(judge, tmp_path):
    judge.answer = fair
    (tmp_path / "examples").symlink_to(EXAMPLES.parent)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    examples = re.findall(
        r"^```(sh|python)\n(.*?)^```", (DOCS / "judge.md").read_text(), re.M | re.S
    )
    assert [language for language, _ in examples] == ["sh", "python"]
    for language, code in examples:
        runner = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
        out = subprocess.check_output(
            [*runner, code], cwd=tmp_path, env=os.environ | path, text=True
        )
        assert out.count("calibrated (kappa 1.00") == 2 and "uncalibrated" not in out


def test_grading_by_rules_loads_no_pandas_or_http_client():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from suffice.cli.main import main; main()",
    ]
    done = subprocess.run([*command, "grade", *FILES], capture_output=True, text=True, check=True)
    assert not re.search(r"\| +(pandas|httpx|scipy)$", done.stderr, re.M)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("grade",), "--traces"),
        (("grade", *FILES[2:]), "Give the cases"),
        (("grade", *FILES[:3], "absent.jsonl"), "absent.jsonl"),
        (("grade", *FILES, "--rules", "absent.json"), "absent.json"),
        (("grade", *FILES, "--rules", FILES[1]), "cases.jsonl"),
        (("grade", *FILES, "--out", "scores.txt"), ".csv or .parquet"),
        (("grade", *FILES, "--trace-set", "x"), "--server"),
        (("calibrate", *JUDGED), "--labels"),
        (("calibrate", *FILES, *LABELS, "--rules", EXAMPLES / "rules.json"), "no judge to"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.code == 2 and message in outcome.err


def test_a_server_gives_the_same_results(cli, judge, new_database, tmp_path):
    judge.answer = fair
    settings = {"database_url": new_database(), "judge_url": judge.url, "judge_model": "scripted"}
    with serving(**settings, log_level="warning") as server, suffice.Client(server.url) as client:
        remote = "--server", server.url, "--json"
        served = json.loads(cli("grade", *FILES, *remote, "--out", tmp_path / "served.csv").out)
        assert served.items() >= json.loads(cli("grade", *FILES, "--json").out).items()
        assert suffice.read(tmp_path / "served.csv").systems == [
            s["name"] for s in served["systems"]
        ]
        assert client.grading.trace(served["id"], 0).case.id == "refund-01"

        (tmp_path / "odd.jsonl").write_text(
            json.dumps(trace(task="refund-01", output=None, mood=1))
        )
        odd = "grade", *FILES[:3], tmp_path / "odd.jsonl"
        warnings = json.loads(cli(*odd, "--json").out)["warnings"]
        assert "mood" in warnings[0] and json.loads(cli(*odd, *remote).out)["warnings"] == warnings

        cases = client.grading.add_cases(FILES[1], "refunds")
        assert client.grading.add_labels(served["trace_set_id"], LABELS[1]).labels == 40
        stored = "--case-set", cases.id, "--trace-set", served["trace_set_id"], *JUDGED[4:]
        calibration = json.loads(cli("calibrate", *stored, *remote).out)
        assert calibration == json.loads(cli("calibrate", *JUDGED, *LABELS, "--json").out)
        assert json.loads(cli("grade", *stored, *remote).out)["judge"]["status"] == "calibrated"

        client.grading.delete_traces(served["trace_set_id"])
        assert served["trace_set_id"] not in {job.trace_set_id for job in client.grading.list()}


def test_every_field_and_setting_is_documented():
    words = set(
        re.findall(r"\w+", (DOCS / "grading.md").read_text() + (DOCS / "judge.md").read_text())
    )
    rules = get_args(get_args(Rule)[0])
    assert {get_args(rule.model_fields["check"].annotation)[0] for rule in rules} == CHECKS.keys()
    models = Case, Reference, CasePolicy, RuleSet, Rubric, *rules
    names = {field.alias or name for model in models for name, field in model.model_fields.items()}
    names |= {name for struct in (Trace, Step, Action) for name in struct.__struct_encode_fields__}
    names |= {PREFIX + name.upper() for name in JudgeSettings.model_fields} | CHECKS.keys()
    assert names - words == set()
