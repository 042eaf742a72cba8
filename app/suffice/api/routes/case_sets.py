"""Sets of cases and their versions."""

from typing import Annotated

from fastapi import Form, Response, UploadFile

from suffice.api.collection import Collection
from suffice.api.deps import CurrentCaller, Db, Paging
from suffice.api.routing import allow, api_router
from suffice.api.uploads import as_upload
from suffice.grading.inputs import read_cases
from suffice.grading.subjects import Subjects
from suffice.models.base import Page
from suffice.models.cases import Case, Name, StoredCaseSet
from suffice.models.rules import RuleSet
from suffice.store import case_sets, erasure
from suffice.store.gradings import may_see_sensitive
from suffice.store.tables.grading import CaseSetRow

router = api_router("grading")
stored = Collection(router, "/case-sets", CaseSetRow, StoredCaseSet)
stored.add_list(StoredCaseSet, name=Name)
stored.add_get()
stored.add_delete(
    "Remove this version, with the gradings and calibrations that use it. Datasets stay.",
    erasure.delete_case_set,
)


@router.post("/case-sets", status_code=201)
@allow("runner")
def create_case_set(
    file: list[UploadFile], db: Db, response: Response, name: Annotated[Name, Form()] = "cases"
) -> StoredCaseSet:
    """Store cases as the next version of a name, and check them for leakage."""
    cases = read_cases([as_upload(part, "file") for part in file])
    Subjects(cases, RuleSet())  # This refuses a bad rule in a case.
    return stored.created(response, case_sets.save_case_set(db, cases, name))


@router.get("/case-sets/{id}/cases")
@allow("runner", "annotator", "auditor")
def list_cases(
    id: str, db: Db, paging: Paging, caller: CurrentCaller, split: str | None = None
) -> Page[Case]:
    """Sensitive cases are left out for all but auditors and admins."""
    everything = may_see_sensitive(caller)
    cases = [case for case in case_sets.load_cases(db, id).cases if split in (None, case.split)]
    return paging.of([case for case in cases if everything or not case.sensitive])
