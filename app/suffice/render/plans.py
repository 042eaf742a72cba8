"""A plan, or the tasks that a verdict asks for, as a file."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from suffice import words
from suffice.errors import InputError
from suffice.models.plans import Plan, PlanFormat
from suffice.models.tasks import TaskInfo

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
        return _as_csv(details)
    if part is None and any(detail.label != detail.task for detail in details):
        raise InputError(
            "The dataset's benchmarks share task ids, so a list of ids can hold only one of them."
            f" Set `part` to one of {words.listing(parts)}, or use CSV."
        )
    for detail in details:
        if len(detail.task.splitlines()) > 1:
            raise InputError(f"The id {detail.task!r} has a line break. Use CSV or JSON.")
    return "".join(f"{detail.task}\n" for detail in details)


def _as_csv(details: Sequence[TaskInfo]) -> str:
    # It loads pandas, which a command that only talks to a server doesn't need.
    from suffice.render.export import formula_safe

    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["task", "benchmark", "group", "expected_cost"])
    for one in details:
        names = map(formula_safe, (one.task, one.benchmark, one.group))
        writer.writerow([*names, "" if one.expected_cost is None else f"{one.expected_cost:.6g}"])
    return file.getvalue()
