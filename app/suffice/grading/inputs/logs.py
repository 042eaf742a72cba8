"""Traces and cases out of the logs of tau-bench, tau2-bench and Inspect."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

from suffice.errors import InputError
from suffice.grading.inputs.sources import json_files
from suffice.grading.trace import MEASURES, Record, parse_if_json
from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses import inspect, tau
from suffice.readers.harnesses.fields import dig
from suffice.readers.naming import name_systems
from suffice.readers.part import Row, Run
from suffice.readers.problems import expected_shape
from suffice.readers.transcripts import has_transcripts, transcripts
from suffice.readers.walk import FileSource

# The dataset gives these meanings of its own.
_NOT_TAGS = ("group", "date", "evaluator_version", "data_version")


def logged_traces(
    sources: Sequence[FileSource], warnings: list[str]
) -> Iterator[tuple[str, Record]]:
    """Each attempt's place and trace. A first pass names the systems, as the readers do."""
    runs: dict[int, Run] = {}
    for index, file in enumerate(json_files(sources)):
        if has_transcripts(file):
            runs[index] = _run_of(file)
    retried = [run for run in runs.values() if run.format == inspect.FORMAT]
    latest = list(inspect.finish(retried, ReadOptions()))
    runs = {index: run for index, run in runs.items() if run not in retried or run in latest}
    # Naming may renumber the trials, so each row is first noted under the log's own.
    rows: dict[tuple[int, str, str], deque[Row]] = defaultdict(deque)
    for index, run in runs.items():
        for row in run.rows:
            rows[index, *_key(row)].append(row)
    # The remedy after each note is a read option, which grading doesn't take.
    warnings += [note.partition(" To ")[0] for note in name_systems(list(runs.values()), {})]

    for index, file in enumerate(json_files(sources)):
        if index in runs:
            with expected_shape(file.name, runs[index].format):
                for _, own, record in transcripts(file, ReadOptions()):
                    row = rows[index, *_key(own)].popleft()
                    yield f"{file.name}, task {row['task']}", _trace(runs[index], row, record)


def logged_cases(file: File) -> Iterator[Record]:
    """The log's tasks. What makes a run right is left to the harness's own score."""
    listed = {str(task["id"]): task for task in dig(file.json, "tasks") or []}
    run = None
    for run, row, record in transcripts(file, ReadOptions()):
        prompt = dig(record, "info", "task", "instruction") or record.get("input")
        target = record.get("target")
        answer = " or ".join(map(str, target)) if isinstance(target, list) else target
        scenario = dig(listed.get(row["task"]), "user_scenario")
        yield _case(run, row) | {
            "input": prompt or scenario,
            "reference": {"answer": answer or None},
        }
    if run:
        yield from (_case(run, row) | {"input": None} for row in run.untried)


def _run_of(file: File) -> Run:
    for run, _, _ in transcripts(file, ReadOptions()):
        return run
    raise InputError(f"{file.name} is a log with no attempts in it. Leave it out.")


def _key(row: Row) -> tuple[str, str]:
    return row["task"], str(row.get("trial"))


def _case(run: Run, row: Row) -> Record:
    group = row.get("group") or run.shared.get("group") or ""
    return {"id": row["task"], "benchmark": run.benchmark, "group": group}


def _trace(run: Run, row: Row, record: Record) -> Record:
    messages = record.get("traj", record.get("messages"))
    if messages is None:
        raise InputError(f"{run.file} has scores and no transcripts. Give it to `suffice report`.")
    score = row["score"]
    if isinstance(score, str) and score.endswith("%"):
        score = float(score[:-1]) / 100
    is_share = isinstance(score, int | float) and 0 <= score <= 1
    return {
        "system": run.system,
        "benchmark": run.benchmark,
        "task": row["task"],
        "trial": row.get("trial"),
        "messages": _with_calls(messages) if run.format == tau.FORMAT else messages,
        "checks": {"harness": score} if is_share else None,
        "stop_reason": row["status"],
        "error": row["error"] or None,
        "tags": {name: tag for name, tag in run.shared.items() if name not in _NOT_TAGS},
        **{name: row.get(name) for name in MEASURES},
    }


def _with_calls(messages: list[Record]) -> list[Record]:
    """tau-bench's ReAct and Act agents write each action as JSON after "Action:"."""
    read: list[Record] = []
    for message in messages:
        text: Any = message.get("content")
        if isinstance(text, str) and message["role"] == "assistant" and "Action:" in text:
            action = parse_if_json(text.rpartition("Action:")[2])
            if dig(action, "name") == "respond":
                message = {"role": "assistant", "content": dig(action, "arguments", "content")}
            elif dig(action, "name"):
                message = {"role": "assistant", "tool_calls": [action]}
        elif isinstance(text, str) and text.startswith("API output: "):
            message = {"role": "tool", "content": text.removeprefix("API output: ")}
        read.append(message)
    return read
