"""Saving and loading immutable sets of cases."""

from sqlalchemy.orm import Session

from suffice.grading.case_set import MAX_CASES, CaseSet
from suffice.models.cases import Case
from suffice.store.cache import Cache
from suffice.store.records import add, fetch, newest_first
from suffice.store.tables.grading import CaseSetRow

# Sizes are in cases.
loaded: Cache[CaseSet] = Cache(MAX_CASES, entries=20)


def save_case_set(db: Session, cases: CaseSet, name: str | None) -> CaseSetRow:
    """The next version of a name, unless its latest already has these cases."""
    latest = db.scalar(newest_first(CaseSetRow, name=name).limit(1)) if name else None
    if latest and latest.summary["content_hash"] == cases.content_hash:
        return latest
    row = CaseSetRow(
        name=name,
        parent_id=latest and latest.id,
        summary=cases.summary.model_dump(mode="json"),
        content=b"\n".join(cases.lines),
    )
    return add(db, row)


def load_cases(db: Session, id: str, *, lock: bool = False) -> CaseSet:
    row = fetch(db, CaseSetRow, id, lock=lock)

    def parse() -> CaseSet:
        return CaseSet(map(Case.model_validate_json, row.content.splitlines()))

    return loaded.get(id, parse, row.summary["cases"])
