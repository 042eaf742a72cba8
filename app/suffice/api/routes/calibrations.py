"""Measuring a judge against people's labels."""

from functools import partial

from fastapi import Response

from suffice.api.collection import Collection
from suffice.api.deps import Db
from suffice.api.evaluation_form import Evaluation
from suffice.api.routing import allow, api_router
from suffice.jobs.tasks.grading import calibrate
from suffice.models.cases import Name
from suffice.models.stored_grading import CalibrationState, StoredCalibration
from suffice.store.erasure import delete_evaluation
from suffice.store.tables.grading import CalibrationRow

router = api_router("grading")
stored = Collection(router, "/calibrations", CalibrationRow, StoredCalibration)
stored.add_list(CalibrationState, judge_version=Name)
stored.add_get()
stored.add_cancel("runner", "annotator")
stored.add_delete(
    "Remove it, and the traces and unnamed cases that no other job uses.",
    partial(delete_evaluation, CalibrationRow),
)


@router.post("/calibrations", status_code=202)
@allow("runner", "annotator")
def create_calibration(form: Evaluation, db: Db, response: Response) -> StoredCalibration:
    """Queue a calibration. Later gradings by the same judge and rubric carry its result."""
    row = CalibrationRow(**form.store(needs_judge=True, needs_labels=True))
    return stored.created(response, calibrate.submit(db, form.settings, row))
