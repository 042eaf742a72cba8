"""SWE-bench in each of its layouts, and the OpenHands Index, which shares one of them."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.harnesses.fields import day
from suffice.readers.part import Row, Run, named_place
from suffice.readers.problems import NotResultsError
from suffice.readers.splits import SIZES, VERIFIED, instance_rows, split_of_place, whole_split
from suffice.readers.tables.roles import role_of

FORMAT = "SWE-bench"
_LISTS, _REPORT = "SWE-bench id lists", "SWE-bench run report"
_DETAILS, _LOGS = "SWE-bench per-instance details", "SWE-bench instance reports"
_INDEX = "OpenHands Index"

# The lists overlap, so a later one overrides an earlier.
_FAILED = ("submitted", "generated", "with_logs", "applied", "completed", "unresolved")
_FAILED_BECAUSE = ("no_generation", "empty_patch", "no_apply")
_ERRORED = (
    *("no_logs", "install_fail", "reset_failed", "test_errored", "test_timeout", "error"),
    "infra_failure",
)
_VERDICTS = {True: "resolved", False: "unresolved", None: "no_verdict"}


def matches(file: File) -> bool:
    document = file.json
    if not isinstance(document, dict) or file.is_json_lines:
        return False
    return _solved_list(document) is not None or _is_details(document) or _is_site(document)


def extract(file: File, options: ReadOptions) -> Iterator[Run]:
    document = file.json
    if _solved_list(document) is not None:
        yield _from_lists(file, document)
    elif not _is_details(document):
        for system, details in document.items():
            yield _run(
                file, _DETAILS, file.path.parent / file.path.stem, _outcomes(details), system
            )
    elif file.path.parent.name == "instance_results":
        yield _from_index(file, document)
    elif len(document) == 1 and file.path.parent.name in document:
        yield _run(file, _LOGS, _log_owner(file.path), _outcomes(document), partial=True)
    else:
        yield _run(file, _DETAILS, named_place(file.path), _outcomes(document))


def finish(runs: list[Run], options: ReadOptions) -> Iterator[Run | NotResultsError]:
    """One submission may be there in several layouts. It counts once."""
    order = (_REPORT, _LISTS, _DETAILS, _INDEX, _LOGS)
    kept: dict[tuple[str, str], Run] = {}
    reported = {run.system for run in runs if run.format == _REPORT}
    for run in sorted(runs, key=lambda run: order.index(run.format)):
        if run.format == _LOGS and run.system in reported:
            continue
        main = kept.setdefault((run.id, run.system), run)
        if main is run:
            continue
        if main.format == _LOGS:
            main.rows += run.rows
        elif (main.format, run.format) == (_LISTS, _DETAILS):
            _add_details(main, run)
        elif run.format != _LOGS:
            yield NotResultsError(run.file, f"{main.file} has the same submission.")
    yield from kept.values()


def _solved_list(document: dict[str, Any]) -> list[str] | None:
    solved = document.get("resolved_ids", document.get("resolved"))
    is_ids = isinstance(solved, list) and all(isinstance(task, str) for task in solved)
    lists = [key for key, value in document.items() if isinstance(value, list)] if is_ids else []
    return solved if is_ids and "task" not in map(role_of, lists) else None


def _is_details(document: Any) -> bool:
    details = document.values() if isinstance(document, dict) else ()
    fits = (type(one) is dict and "resolved" in one and "total" not in one for one in details)
    return bool(details) and all(fits)


def _is_site(document: dict[str, Any]) -> bool:
    return bool(document) and all(map(_is_details, document.values()))


def _from_lists(file: File, document: dict[str, Any]) -> Run:
    def ids(name: str) -> list[str]:
        listed = document.get(f"{name}_ids", document.get(name))
        return [str(task) for task in listed] if isinstance(listed, list) else []

    kinds: dict[str, Row] = {name: {"score": 0, "status": "unresolved"} for name in _FAILED}
    kinds |= {name: {"score": 0, "status": name} for name in _FAILED_BECAUSE}
    kinds |= {name: {"score": None, "error": True, "status": name} for name in _ERRORED}
    kinds["resolved"] = {"score": 1, "status": "resolved"}
    outcomes = {task: row for name, row in kinds.items() for task in ids(name)}
    stated = document.get("total_instances", document.get("total"))
    if stated is None and not {"incomplete_ids", "incomplete"} & document.keys():
        return _run(file, _LISTS, named_place(file.path), outcomes, partial=True)

    # Predictions for tasks outside the dataset are submitted, and in no other list.
    judged = {task for name in kinds if name != "submitted" for task in ids(name)}
    untried: dict[str, Row] = {task: {} for task in ids("incomplete") if task not in judged}
    if stated == len(judged) + len(untried):
        outcomes = {task: row for task, row in outcomes.items() if task in judged}
    outcomes = {task: row for task, row in outcomes.items() if task not in untried}
    partial = isinstance(stated, int) and stated > len(outcomes) + len(untried)
    return _run(file, _REPORT, named_place(file.path), outcomes, untried=untried, partial=partial)


def _from_index(file: File, document: dict[str, Any]) -> Run:
    """[alternative_agents/AGENT/]MODEL/instance_results/BENCHMARK.json"""
    place = file.path.parent.parent
    alternative = place.parent.parent.name == "alternative_agents"
    system = f"{place.parent.name}/{place.name}" if alternative else place.name
    run = _run(file, _INDEX, place, _outcomes(document), system or file.path.stem)
    run.benchmark = VERIFIED if file.path.stem == "swe-bench" else file.path.stem
    run.id, run.shared["model"] = str(file.path), place.name
    return run


def _outcomes(details: dict[str, Any]) -> dict[str, Row]:
    return {
        task: {
            "score": one["resolved"],
            "error": one["resolved"] is None,
            "status": _VERDICTS.get(one["resolved"]),
            "cost": one.get("cost"),
            "steps": one.get("api_calls"),
        }
        for task, one in details.items()
    }


def _log_owner(path: PurePosixPath) -> PurePosixPath:
    """run_evaluation/RUN/MODEL/TASK/report.json belongs to MODEL.RUN, as its run report does."""
    model = path.parent.parent
    if model.parent.parent.name == "run_evaluation":
        return model.parent / f"{model.name}.{model.parent.name}"
    return named_place(model / "report.json")


def _add_details(lists: Run, details: Run) -> None:
    """The lists are the published verdicts. The details name every task, and what it cost."""
    verdicts = {row["task"]: row for row in lists.rows}
    failed = {"score": 0, "error": False, "status": "unresolved"}
    lists.rows = [row | failed | verdicts.pop(row["task"], {}) for row in details.rows]
    lists.rows += verdicts.values()
    lists.needs_task_list = not whole_split([row["task"] for row in lists.rows])


def _run(
    file: File,
    format: str,
    place: PurePosixPath,
    outcomes: Mapping[str, Row],
    system: str = "",
    *,
    untried: Mapping[str, Row] | None = None,
    partial: bool = False,
) -> Run:
    whole = None if partial else whole_split({*outcomes, *(untried or {})})
    split = whole or split_of_place(place) or ""
    # The same submission can be filed under both evaluation/verified and evaluation/bash-only.
    folder = place.parent.parent if place.parent.parent.name == "evaluation" else place.parent
    lacking = 0 if partial else SIZES.get(split, 0) - len(outcomes) - len(untried or {})
    warning = f"{file.name} lacks {lacking:,} of the tasks of {split}. They count as missing."
    return Run(
        format=format,
        file=file.name,
        path=file.path,
        system=system or place.name,
        setup={"folder": folder},
        benchmark=split,
        id=f"{folder}/{place.name}/{split_of_place(place)}",
        rows=instance_rows(outcomes),
        untried=instance_rows(untried or {}),
        shared={"date": day(place.name)},
        needs_task_list=partial,
        warnings=[warning] if lacking > 0 else [],
    )
