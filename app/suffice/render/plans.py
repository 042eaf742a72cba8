"""A plan, or the tasks that a verdict asks for, as a file."""

from collections.abc import Sequence
from pathlib import Path

from suffice import words
from suffice.errors import InputError
from suffice.models.plans import Plan, PlanFormat
from suffice.models.tasks import TaskInfo
from suffice.render.spreadsheet import as_csv

_FORMATS: dict[str, PlanFormat] = {".csv": "csv", ".json": "json"}


def format_of(file: Path) -> PlanFormat:
    return _FORMATS.get(file.suffix.lower(), "ids")


def export_plan(plan: Plan, format: PlanFormat, part: str | None = None) -> str:
    """`ids` is one id a line. Only `json` holds what a verdict needs."""
    if format == "json":
        return plan.model_dump_json() + "\n"
    return export_tasks(plan.details, format, part)


def export_tasks(details: Sequence[TaskInfo], format: PlanFormat, part: str | None = None) -> str:
    parts = sorted({detail.benchmark for detail in details})
    if details and part not in (None, *parts):
        raise InputError(f"part: none of these tasks is in {part!r}. Their benchmarks are {parts}.")
    details = [detail for detail in details if part in (None, detail.benchmark)]
    if format == "csv":
        rows = [
            [one.task, one.benchmark, one.group, one.expected_cost and f"{one.expected_cost:.6g}"]
            for one in details
        ]
        return as_csv([["task", "benchmark", "group", "expected_cost"], *rows])
    if part is None and any(detail.label != detail.task for detail in details):
        raise InputError(
            "The dataset's benchmarks share task ids, so a list of ids can hold only one of them."
            f" Set `part` to one of {words.listing(parts)}, or use CSV."
        )
    for detail in details:
        if len(detail.task.splitlines()) > 1:
            raise InputError(f"The id {detail.task!r} has a line break. Use CSV or JSON.")
    return "".join(f"{detail.task}\n" for detail in details)
