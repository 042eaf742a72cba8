"""Logs that Inspect itself writes, with its offline model."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

import suffice
from suffice.models.reading import ReadOptions
from suffice.readers.transcripts import transcripts
from suffice.readers.walk import walk

pytestmark = pytest.mark.skipif(not find_spec("inspect_ai"), reason="Inspect is not installed")

WRITER = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, mean, scorer
from inspect_ai.solver import generate, solver

@solver
def crash_on_d():
    async def solve(state, generate):
        if state.sample_id == "d":
            raise RuntimeError("synthetic")
        return state
    return solve

@scorer(metrics=[accuracy()])
def grade():
    async def score(state, target):
        return Score(value={"a": "C", "b": "P", "c": "IC"[state.epoch - 1]}[state.sample_id])
    return score

@scorer(metrics={"*": [mean()]})
def style():
    async def score(state, target):
        return Score(value={"tone": 0.2, "length": 0.4})
    return score

def reply(*_):
    output = ModelOutput.from_content("mockllm/model", "done")
    output.usage = ModelUsage(input_tokens=7, output_tokens=2, total_tokens=9)
    return output

samples = [
    Sample(id=id, input=id, metadata={"category": kind, "answer": id})
    for id, kind in zip("abcd", "xxyy")
]
for folder, more in {"first": {}, "headline": {"headline_metric": "style.length"}}.items():
    steps, scorers = [crash_on_d(), generate()], [grade(), style()]
    task = Task(samples, solver=steps, scorer=scorers, epochs=2, fail_on_error=False, **more)
    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = eval(task, model, log_dir=f"{sys.argv[1]}/{folder}", display="none")
    write_eval_log(log, f"{sys.argv[1]}/{folder}/copy.json")
"""


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    subprocess.run([sys.executable, "-c", WRITER, folder], cwd=folder, check=True)
    return folder


def test_both_formats_give_the_same_attempts_and_a_copy_counts_once(logs):
    packed, plain = next((logs / "first").glob("*.eval")), logs / "first" / "copy.json"
    assert len({suffice.read(one).content_hash for one in (packed, plain, logs / "first")}) == 1


def test_grades_epochs_errors_groups_and_tokens(logs):
    attempts = suffice.read(logs / "first")
    summary = suffice.check(attempts)
    (system,) = summary.systems
    assert (system.name, system.trials, system.errors) == ("mockllm/model", 2, 2)
    assert (system.score, system.score_bounds) == (0.5, (0.5, 0.75))
    assert summary.groups == {"x": 2, "y": 2}
    assert "answer" not in summary.tags
    assert list(attempts.rows.loc[0, ["input_tokens", "output_tokens"]]) == [7, 2]


def test_the_headline_is_primary_and_any_scorer_can_be_chosen(logs):
    (read,) = suffice.check(logs / "headline").origin.formats
    assert (read.metric, read.other_metrics) == ("style.length", ["grade", "style.tone"])
    assert suffice.check(logs / "first", metric="tone").systems[0].score == pytest.approx(0.15)


def test_transcripts_come_with_their_rows(logs):
    for file in walk([logs / "first"]):
        found = list(transcripts(file, ReadOptions()))
        assert len(found) == 8
        assert all(row["task"] == raw["messages"][0]["content"] for _, row, raw in found)
