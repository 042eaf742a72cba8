"""Grading traces into datasets."""

from functools import partial
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import Form, Path, Query, Response

from suffice.api.collection import Collection
from suffice.api.deps import CurrentCaller, Db, Paging
from suffice.api.evaluation_form import Evaluation
from suffice.api.routing import allow, api_router
from suffice.jobs.tasks.grading import grade_by_rules, grade_with_judge
from suffice.models.base import Page
from suffice.models.cases import Name
from suffice.models.grading import GradedAttempt, GradedTrace
from suffice.models.stored import MAX_NAME_LENGTH
from suffice.models.stored_grading import GradingState, StoredGrading
from suffice.store import erasure, gradings
from suffice.store.tables.grading import GradingRow

router = api_router("grading")
stored = Collection(router, "/gradings", GradingRow, StoredGrading)
stored.add_list(GradingState, dataset_id=Name, trace_set_id=Name)
stored.add_get()
stored.add_cancel("runner")
stored.add_delete(
    "Remove it, and the traces and unnamed cases that no other job uses. Its dataset stays.",
    partial(erasure.delete_evaluation, GradingRow),
)


@router.post("/gradings", status_code=202)
@allow("runner")
def create_grading(
    form: Evaluation,
    db: Db,
    response: Response,
    name: Annotated[
        str | None, Form(max_length=MAX_NAME_LENGTH, description="The dataset's name.")
    ] = None,
    use_labels: Annotated[
        bool, Form(description="Score by the traces' stored labels, ahead of the judge.")
    ] = False,
) -> StoredGrading:
    """Queue a grading of new traces, or of stored ones under new rules. It makes a dataset."""
    columns = form.store(needs_labels=use_labels)
    if not name and form.traces:
        name = PurePosixPath(form.traces[0].filename or "").name.partition(".")[0]
    if not name and (previous := gradings.previous_grading(db, columns["trace_set_id"])):
        name = previous.name
    name = (name or "traces")[:MAX_NAME_LENGTH]
    row = GradingRow(**columns, name=name, use_labels=use_labels or bool(form.labels))
    grade = grade_with_judge if "judge" in row.rules else grade_by_rules
    return stored.created(response, grade.submit(db, form.settings, row))


@router.get("/gradings/{id}/attempts")
@allow("viewer")
def list_graded_attempts(
    id: str,
    db: Db,
    paging: Paging,
    caller: CurrentCaller,
    system: Name | None = None,
    task: Name | None = None,
    flagged: Annotated[
        bool | None, Query(description="Whether it has a finding, or has no score.")
    ] = None,
) -> Page[GradedAttempt]:
    """Each trace's score and findings. Only auditors and admins get a sensitive one's words."""
    rows = gradings.attempts_of(db, id, system=system, task=task, flagged=flagged)
    return paging.query(db, rows, partial(gradings.shown_attempt, caller))


@router.get("/gradings/{id}/traces/{position}")
@allow("runner", "annotator", "auditor")
def get_graded_trace(
    id: str, position: Annotated[int, Path(ge=0, lt=2**31)], db: Db, caller: CurrentCaller
) -> GradedTrace:
    """One trace, step by step with its findings. A sensitive one is for auditors and admins."""
    return gradings.load_graded_trace(db, id, position, caller)
