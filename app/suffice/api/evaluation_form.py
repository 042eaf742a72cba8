"""The multipart fields that start a grading or a calibration."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, File, Form, UploadFile

from suffice.api.deps import CurrentCaller, CurrentSettings, Db
from suffice.api.uploads import TextOrFile, as_upload, parse_field
from suffice.errors import AccessError, InputError
from suffice.grading.case_set import CaseSet
from suffice.grading.inputs import TraceFiles, cases_for, read_labels
from suffice.grading.judge.settings import JudgeSettings
from suffice.grading.labels import Labels
from suffice.grading.subjects import Subjects
from suffice.models.access import Role
from suffice.models.rules import RuleSet
from suffice.store.case_sets import load_cases, save_case_set
from suffice.store.gradings import latest_case_set_id, may_see_sensitive
from suffice.store.labels import count_labels, save_labels
from suffice.store.records import fetch
from suffice.store.tables.grading import TraceSetRow
from suffice.store.traces import save_traces

MAX_RETENTION_DAYS = 36_500


@dataclass
class EvaluationForm:
    db: Db
    caller: CurrentCaller
    settings: CurrentSettings
    cases: Annotated[
        list[UploadFile] | None, File(description="Cases. A harness's logs bring their own.")
    ] = None
    case_set_id: Annotated[str | None, Form(description="Stored cases, in their place.")] = None
    traces: Annotated[
        list[UploadFile] | None, File(description="Traces, transcripts or a harness's logs.")
    ] = None
    trace_set_id: Annotated[
        str | None, Form(description="Stored traces, in their place. They bring their last cases.")
    ] = None
    rules: Annotated[TextOrFile, Form(description="The rules and any rubric, as JSON.")] = None
    labels: Annotated[
        UploadFile | None, File(description="Labels to add to the traces. For annotators.")
    ] = None
    split: Annotated[str | None, Form(description="Use only the cases of this split.")] = None
    warnings: Annotated[
        list[str] | None, Form(description="What a client noticed, if it read the traces first.")
    ] = None
    retention_days: Annotated[
        float | None,
        Form(gt=0, le=MAX_RETENTION_DAYS, description="Delete these traces after this long."),
    ] = None

    def store(self, *, needs_judge: bool = False, needs_labels: bool = False) -> dict[str, Any]:
        """Check and keep what was sent, and return the columns of its job."""
        rules = parse_field(RuleSet, self.rules, "rules")
        if needs_judge:
            rules.rubric()
        if rules.judge:
            JudgeSettings.from_environment()
        if bool(self.traces) == bool(self.trace_set_id):
            raise InputError("Give either `traces` or `trace_set_id`.")
        if self.cases and self.case_set_id:
            raise InputError("Give `cases` or `case_set_id`, not both.")
        if self.cases or self.traces:
            self._require("runner", "Uploading cases or traces")
        if self.labels:
            self._require("annotator", "Adding labels")

        case_set_id, cases = self._case_set()
        subjects = Subjects(cases, rules, self.split)
        trace_set_id = self._trace_set(subjects).id
        if self.labels:
            labels = read_labels(as_upload(self.labels, "labels"))
            Labels(labels, rules.judge)  # This refuses one that doesn't fit the rubric.
            save_labels(self.db, trace_set_id, labels, self.caller.name)
        elif needs_labels and not count_labels(self.db, trace_set_id):
            raise InputError("These traces have no labels. Send a file of them as `labels`.")
        return {
            "case_set_id": case_set_id,
            "trace_set_id": trace_set_id,
            "rules": rules.model_dump(mode="json", exclude_defaults=True),
            "split": self.split,
        }

    def _case_set(self) -> tuple[str, CaseSet]:
        id = self.case_set_id
        if self.trace_set_id and not (id or self.cases):
            id = latest_case_set_id(self.db, fetch(self.db, TraceSetRow, self.trace_set_id).id)
        if id:
            return id, load_cases(self.db, id, lock=True)
        parts = [as_upload(part, "cases") for part in self.cases or ()]
        cases = cases_for(parts or None, self._trace_files())
        return save_case_set(self.db, cases, None).id, cases

    def _trace_set(self, subjects: Subjects) -> TraceSetRow:
        if self.traces:
            periods = self.retention_days, self.settings.trace_retention_days
            days = min(filter(None, periods), default=None)
            row = save_traces(self.db, self._trace_files(), subjects, days)
            row.warnings = [*(self.warnings or ()), *row.warnings]
            return row
        if self.retention_days:
            raise InputError("`retention_days` goes with an upload of `traces`.")
        row = fetch(self.db, TraceSetRow, str(self.trace_set_id), lock=True)
        # Rules of one's own choosing could spell out a hidden trace, one finding at a time.
        if row.sensitive_traces and not may_see_sensitive(self.caller):
            raise AccessError("Some of these traces are sensitive; only an admin may reuse them.")
        return row

    def _trace_files(self) -> TraceFiles:
        return TraceFiles([as_upload(part, "traces") for part in self.traces or ()])

    def _require(self, role: Role, act: str) -> None:
        if not self.caller.has(role):
            raise AccessError(f"{act} takes a key with the role {role} or admin.")


Evaluation = Annotated[EvaluationForm, Depends()]
