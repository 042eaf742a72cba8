"""Each kind of record as the entries of a list, newest first."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import null, select
from sqlalchemy.orm import Session

from suffice import words
from suffice.models.report import Answer
from suffice.render.html.labels import minimum_name, scope_name
from suffice.store.cache import Cache
from suffice.store.records import newest_first
from suffice.store.tables.datasets import DatasetRow
from suffice.store.tables.gates import GateRow
from suffice.store.tables.grading import CalibrationRow, GradingRow
from suffice.store.tables.reports import ReportRow
from suffice.store.tables.runs import RunRow

type Description = tuple[str, str, str | None]
"""An entry's title, note and state."""

# A result never changes, and a page of them is megabytes of JSON.
_minimums: Cache[str] = Cache(1000)


class Entry(NamedTuple):
    id: str
    created_at: datetime
    title: str
    note: str
    state: str | None


def _dataset(row: DatasetRow, _: None) -> Description:
    size = f"{words.count(row.system_count, 'system')} · {words.count(row.task_count, 'task')}"
    return row.name, size + (" · a later version" if row.parent_id else ""), None


def _report(row: ReportRow, dataset: str) -> Description:
    if row.status == "succeeded":
        return dataset, _minimums.get(row.id, lambda: _minimums_of(row.result)), None
    return dataset, row.error or f"{words.percent(row.progress, 0)} done", row.status


def _minimums_of(result: Any) -> str:
    answers = [Answer(**one) for one in result["answers"][: len(result["config"]["pairs"])][:3]]
    minimums = (f"{scope_name(one.pairs)}: {minimum_name(one)}" for one in answers)
    return " · ".join([*minimums, f"at {answers[0].threshold_pp:g} pp"])


def _run(row: RunRow, dataset: str) -> Description:
    return row.system, f"on {dataset}", row.status


def _gate(row: GateRow, dataset: str | None) -> Description:
    where = f", on {dataset}" if dataset else ""
    return row.candidate, f"against {row.baseline}{where}", row.outcome


def _grading(row: GradingRow, _: str | None) -> Description:
    return row.name, row.error or "Graded traces", row.status


def _calibration(row: CalibrationRow, _: None) -> Description:
    if result := row.result:
        return result["model"], result["statement"], result["status"]
    return "A judge against labels", row.error or "", row.status


KINDS: dict[str, tuple[Any, Callable[..., Description]]] = {
    "datasets": (DatasetRow, _dataset),
    "reports": (ReportRow, _report),
    "runs": (RunRow, _run),
    "gates": (GateRow, _gate),
    "gradings": (GradingRow, _grading),
    "calibrations": (CalibrationRow, _calibration),
}


def entries(db: Session, kind: str, limit: int, offset: int = 0, **filters: str) -> list[Entry]:
    table, describe = KINDS[kind]
    rows: Any = newest_first(table, **filters).offset(offset).limit(limit)
    if hasattr(table, "dataset_id"):
        name = select(DatasetRow.name).filter_by(id=table.dataset_id).scalar_subquery()
        rows = rows.add_columns(name)
    else:
        rows = rows.add_columns(null())
    return [
        Entry(row.id, row.created_at, *describe(row, dataset)) for row, dataset in db.execute(rows)
    ]
