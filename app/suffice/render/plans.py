"""A plan as a file, and a plan or a verdict as terminal text."""

import csv
import io
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from suffice import words
from suffice.errors import InputError
from suffice.models.plans import PartialVerdict, Plan, PlanFormat
from suffice.models.report import Verdict
from suffice.models.tasks import TaskInfo
from suffice.render.terminal import plain, table

_VERDICT_STYLES = {"better": "green", "not_better": "red", "unresolved": "yellow"}
_MOST_ROWS = 30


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


def render_plan(plan: Plan) -> RenderableType:
    groups = sorted(plan.groups.items(), key=lambda group: -group[1])
    rows = [[name, f"{count:,}"] for name, count in groups[:_MOST_ROWS]]
    if rest := groups[_MOST_ROWS:]:
        rows.append([words.count(len(rest), "more group"), f"{sum(n for _, n in rest):,}"])
    parts: list[RenderableType] = [plain(plan.statement), "", table(["Group", "Tasks"], rows)]
    if len(plan.looks) > 1:
        looks = [
            [
                words.budget(look.budget_pct),
                f"{look.tasks:,}",
                words.percent(look.cutoff, 2),
                words.amount(look.expected_cost),
            ]
            for look in plan.looks
        ]
        parts += ["", table(["Look", "Tasks", "Error rate", "Expected cost"], looks)]
    return Group(*parts, "", plain(f"Tasks: {words.listing(plan.tasks, 10)}"))


def render_verdict(verdict: PartialVerdict) -> RenderableType:
    rows: list[list[str | Text]] = [
        [
            one.baseline,
            verdict_text(one.verdict),
            one.basis or words.BLANK,
            f"{one.observed:,}/{one.tasks:,}",
            *difference_cells(one.difference_pp, one.bounds_pp),
        ]
        for one in verdict.comparisons
    ]
    headers = ["Baseline", "Verdict", "Basis", "Tasks", "So far", "Bounds"]
    parts: list[RenderableType] = [
        plain(verdict.statement),
        "",
        table(headers, rows, text_columns=3),
    ]
    gaps = [
        [one.baseline, gap.group, f"{gap.observed:,}", f"{gap.required:,}"]
        for one in verdict.comparisons
        for gap in one.coverage_gaps
    ]
    if gaps:
        title = "Coverage gaps"
        if len(gaps) > _MOST_ROWS:
            title += f" ({_MOST_ROWS} of {len(gaps):,})"
        headers = ["Baseline", "Group", "Observed", "Required"]
        parts += ["", table(headers, gaps[:_MOST_ROWS], title=title, text_columns=2)]
    if verdict.next_tasks:
        parts += ["", plain(f"Next: {words.listing(verdict.next_tasks, 10)}")]
    return Group(*parts)


def verdict_text(verdict: Verdict) -> Text:
    return plain(verdict.replace("_", " "), _VERDICT_STYLES[verdict])


def difference_cells(difference_pp: float | None, bounds_pp: tuple[float, float]) -> list[str]:
    so_far = words.BLANK if difference_pp is None else words.points(difference_pp)
    return [so_far, f"{bounds_pp[0]:+.1f} to {bounds_pp[1]:+.1f}"]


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
