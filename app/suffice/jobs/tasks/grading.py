"""Grading stored traces, and calibrating a judge on them."""

from dataclasses import dataclass

from suffice.analysis.calibration import calibrate_judge
from suffice.analysis.grading import grade_traces
from suffice.grading.judge.judge import Judge
from suffice.grading.judge.settings import JudgeSettings
from suffice.grading.subjects import Subjects
from suffice.grading.trace import TraceStream
from suffice.jobs.queue import Job, task
from suffice.models.calibration import Label
from suffice.models.rules import RuleSet
from suffice.store import gradings
from suffice.store.case_sets import load_cases
from suffice.store.datasets import save_dataset
from suffice.store.judge_replies import StoredReplies
from suffice.store.labels import load_labels
from suffice.store.records import end_job, fetch
from suffice.store.tables.grading import CalibrationRow, GradingRow, TraceSetRow
from suffice.store.traces import stored_traces


@dataclass
class _Inputs:
    subjects: Subjects
    traces: TraceStream
    labels: list[Label]
    judge: Judge | None
    warnings: list[str]


@task(GradingRow, queue="network")
def grade_with_judge(job: Job[GradingRow]) -> None:
    """The same work, on the queue for jobs that mostly wait."""
    grade_by_rules.run(job)


@task(GradingRow)
def grade_by_rules(job: Job[GradingRow]) -> None:
    inputs = _load(job)
    with job.database.transaction() as db:
        judge = inputs.judge
        calibration = gradings.latest_calibration(db, judge.version) if judge else None
    graded = grade_traces(
        inputs.subjects,
        inputs.traces,
        labels=inputs.labels,
        judge=judge,
        calibration=calibration,
        warnings=inputs.warnings,
        on_progress=job.progress,
    )
    attempts, summary = graded.attempts, graded.summary
    with job.locked() as (db, row):
        previous = gradings.previous_grading(db, str(row.trace_set_id))
        parent_id = previous.dataset_id if previous else None
        row.dataset_id = save_dataset(db, attempts, row.name, parent_id).id
        row.result = summary.model_dump(mode="json")
        gradings.save_attempts(db, row.id, graded.grades)
        end_job(db, row, "succeeded")


@task(CalibrationRow, queue="network")
def calibrate(job: Job[CalibrationRow]) -> None:
    inputs = _load(job)
    assert inputs.judge
    result = calibrate_judge(
        inputs.subjects, inputs.traces, inputs.labels, inputs.judge, job.progress, inputs.warnings
    )
    with job.locked() as (db, row):
        row.judge_version, row.result = result.judge_version, result.model_dump(mode="json")
        end_job(db, row, "succeeded")


def _load(job: Job[GradingRow] | Job[CalibrationRow]) -> _Inputs:
    with job.locked() as (db, row):
        traces = fetch(db, TraceSetRow, str(row.trace_set_id))
        cases = load_cases(db, row.case_set_id)
        wants_labels = not isinstance(row, GradingRow) or row.use_labels
        labels = load_labels(db, traces.id) if wants_labels else []
    rules, judge = RuleSet.parse(row.rules), None
    subjects = Subjects(cases, rules, row.split)
    if rules.judge:
        cache = StoredReplies(job.database, traces.id)
        judge = Judge(rules.judge, JudgeSettings.from_environment(), cache, job.id)
    return _Inputs(subjects, stored_traces(job.database, traces), labels, judge, traces.warnings)
