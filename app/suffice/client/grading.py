"""Cases, traces, gradings and calibrations on a server."""

import gzip
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any

from suffice.client.resources import Jobs, OnProgress
from suffice.grading.inputs import (
    Document,
    Records,
    TraceFiles,
    cases_for,
    read_cases,
    read_document,
    read_labels,
)
from suffice.grading.trace import to_json
from suffice.models.cases import StoredCaseSet
from suffice.models.grading import GradedAttempt, GradedTrace
from suffice.models.rules import RuleSet
from suffice.models.stored_grading import (
    CalibrationState,
    EvaluationState,
    GradingState,
    LabelCount,
    ServedGradingResult,
    StoredCalibration,
    StoredGrading,
)


class _Calibrations(Jobs[StoredCalibration, CalibrationState]):
    _path, _whole, _listed = "/v1/calibrations", StoredCalibration, CalibrationState


class Grading(Jobs[StoredGrading, GradingState]):
    """Inputs are those of `suffice.grade`, or else the `case_set_id` and `trace_set_id` of
    stored ones. Any other field of the route's form can be given by name."""

    _path, _whole, _listed = "/v1/gradings", StoredGrading, GradingState

    def create(
        self, cases: Records | None = None, traces: Records | None = None, **fields: Any
    ) -> StoredGrading:
        return self._start(StoredGrading, "/v1/gradings", cases, traces, **fields)

    def result(self, id: str, on_progress: OnProgress = None) -> ServedGradingResult:
        """Wait for a grading, and fetch all its attempts."""
        done = self.wait(id, on_progress)
        ids = done.model_dump(include={"id", "dataset_id", "trace_set_id"})
        return ServedGradingResult(**dict(done.result or {}), **ids, attempts=[*self.attempts(id)])

    def attempts(self, id: str, **filters: Any) -> Iterator[GradedAttempt]:
        """Filters: `system`, `task` and `flagged`."""
        path = f"/v1/gradings/{id}/attempts"
        return self._http.items(GradedAttempt, path, limit=10_000, **filters)  # type: ignore[type-var]

    def trace(self, id: str, position: int) -> GradedTrace:
        return self._http.get(GradedTrace, f"/v1/gradings/{id}/traces/{position}")

    def calibrate(
        self, cases: Records | None = None, traces: Records | None = None, **fields: Any
    ) -> StoredCalibration:
        return self._start(StoredCalibration, "/v1/calibrations", cases, traces, **fields)

    def calibration(self, id: str, on_progress: OnProgress = None) -> StoredCalibration:
        """A calibration, once it has succeeded."""
        return _Calibrations(self._http).wait(id, on_progress)

    def calibrations(self) -> Iterator[CalibrationState]:
        return _Calibrations(self._http).list()

    def add_cases(self, cases: Records, name: str | None = None) -> StoredCaseSet:
        files = [_part("file", read_cases(cases).lines)]
        return self._http.upload(StoredCaseSet, "/v1/case-sets", files, name=name)

    def add_labels(self, trace_set_id: str, labels: Records) -> LabelCount:
        path = f"/v1/trace-sets/{trace_set_id}/labels"
        return self._http.upload(LabelCount, path, [_labels_part("file", labels)])

    def delete_traces(self, trace_set_id: str) -> None:
        self._http.send("DELETE", f"/v1/trace-sets/{trace_set_id}")

    def _start[Job: EvaluationState](
        self,
        model: type[Job],
        path: str,
        cases: Records | None,
        traces: Records | None,
        rules: RuleSet | Document | None = None,
        labels: Records | None = None,
        **fields: Any,
    ) -> Job:
        rule_set = read_document(RuleSet, rules or {}).model_dump_json(exclude_defaults=True)
        files: list[tuple[str, Any]] = [("rules", ("rules.json", rule_set))]
        local = None if traces is None else TraceFiles(traces)
        if cases is not None:
            files.append(_part("cases", read_cases(cases).lines))
        elif local and not fields.get("case_set_id"):
            files.append(_part("cases", cases_for(None, local).lines))
        if labels is not None:
            files.append(_labels_part("labels", labels))
        with TemporaryFile() as packed:
            if local:
                with gzip.open(packed, "wb", compresslevel=1) as lines:
                    lines.writelines(to_json(trace) + b"\n" for trace in local(lambda done: None))
                packed.flush()
                files.append(("traces", ("traces.jsonl.gz", packed)))
                files += [("warnings", (None, warning)) for warning in local.warnings]
            return self._http.upload(model, path, files, **fields)


def _part(field: str, lines: Iterable[bytes]) -> tuple[str, Any]:
    return field, (f"{field}.jsonl", b"\n".join(lines))


def _labels_part(field: str, labels: Records) -> tuple[str, Any]:
    return _part(field, (label.model_dump_json().encode() for label in read_labels(labels)))
