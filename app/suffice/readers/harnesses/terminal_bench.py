"""Terminal-Bench before Harbor: a run's results.json, its trials' own, and run_metadata.json."""

from collections.abc import Iterator
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses import fields
from suffice.readers.harnesses.fields import Piece, dig, first, has
from suffice.readers.part import Row, Run, named_place
from suffice.readers.tables.roles import fold

FORMAT = "Terminal-Bench"


def matches(file: File) -> bool:
    if has(file.json, "run_id", "agent_name", "n_concurrent_trials"):
        return True
    trial = first(dig(file.json, "results")) or ({} if file.is_json_lines else file.json)
    is_trial = has(trial, "trial_name") or has(trial, "failure_mode")
    return is_trial and has(trial, "task_id", "is_resolved")


def extract(file: File, options: ReadOptions) -> Iterator[Piece]:
    """A trial's own file is keyed by its name, and a run's trials by their positions."""
    document = file.json
    if "results" in document:
        yield Piece(file.name, file.path, {}, dict(enumerate(map(_row, document["results"]))))
    elif "task_id" in document:  # RUN/TASK/TRIAL/results.json
        run = file.path.parent.parent.parent / "results.json"
        yield Piece(file.name, run, {}, {file.name: _row(document)})
    else:
        yield Piece(file.name, file.path, document, {})


def finish(pieces: list[Piece], options: ReadOptions) -> Iterator[Run]:
    metadata = {piece.path.parent: piece.about for piece in pieces if piece.about}
    trials = [piece for piece in pieces if piece.file in piece.results]
    runs = {one.path: one for one in pieces if not one.about and one.file not in one.results}
    summarised = {path.parent for path in runs}
    for piece in (piece for piece in trials if piece.path.parent not in summarised):
        runs.setdefault(piece.path, piece).results.update(piece.results)
    for path, piece in runs.items():
        yield _run(piece, metadata.get(path.parent) or {})


def _run(piece: Piece, about: dict[str, Any]) -> Run:
    """A leaderboard's DATE_AGENT_MODEL folder is one system, however many runs it holds."""
    folders = [piece.path.parent, piece.path.parent.parent]
    entry = next((one for one in folders if one.name[8:9] == "_" and fields.day(one.name)), None)
    place = entry or named_place(piece.path)
    system, setup = place.name, {"folder": place.parent}
    if about and not entry:
        model = about.get("model_name")
        system = f"{about['agent_name']}__{model}" if model else about["agent_name"]
        setup = fields.settings(about.get("agent_kwargs")) if model else {"run": place}
    dataset = place.parent.name if "@" in place.parent.name else ""
    if about.get("dataset_name"):
        dataset = f"{about['dataset_name']}@{about.get('dataset_version')}"
    rows = list(piece.results.values())
    untried = set(about.get("task_ids") or []) - {row["task"] for row in rows}
    return Run(
        format=FORMAT,
        file=piece.file,
        path=piece.path,
        system=system,
        setup=setup,
        benchmark=dataset,
        rows=rows,
        untried=[{"task": task} for task in sorted(untried) if "*" not in task],
        shared={
            "date": fields.date_of(place.name if entry else about.get("start_time")),
            "model": about.get("model_name"),
            "data_version": about.get("dataset_version"),
        },
    )


def _row(trial: dict[str, Any]) -> Row:
    mode = trial.get("failure_mode")
    status = None if fold(str(mode)) in ("unset", "none", "") else mode
    # Agents that don't count tokens report 0.
    return {
        "task": trial["task_id"],
        "score": trial["is_resolved"],
        "status": status,
        "error": trial["is_resolved"] is None or status is not None,
        "latency_ms": fields.elapsed_ms(trial.get("agent_started_at"), trial.get("agent_ended_at")),
        "input_tokens": trial.get("total_input_tokens") or None,
        "output_tokens": trial.get("total_output_tokens") or None,
    }
