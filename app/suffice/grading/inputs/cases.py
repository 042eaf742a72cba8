"""Files of cases."""

from collections.abc import Iterable, Iterator
from typing import Any

from suffice.errors import InputError, LimitError
from suffice.grading.case_set import MAX_CASES, CaseSet
from suffice.grading.inputs.sources import (
    Records,
    json_files,
    placed_records,
    sources_of,
    validate,
    without_nulls,
)
from suffice.grading.inputs.traces import TraceFiles
from suffice.models.cases import Case
from suffice.readers.files import File, parse_json
from suffice.readers.transcripts import has_transcripts
lazy from suffice.grading.inputs.logs import logged_cases

_SECTIONS = {"reference", "policy", "tags", "split_keys"}


def read_cases(cases: Records) -> CaseSet:
    if found := _cases_in(json_files(sources_of(cases, "cases"))):
        return CaseSet(found)
    raise InputError("There are no cases. Give JSON Lines, with one case a line.")


def cases_for(cases: Records | None, traces: TraceFiles) -> CaseSet:
    """The cases that were given, or else those in the harness logs among the traces."""
    if cases is not None:
        return read_cases(cases)
    if found := _cases_in(filter(has_transcripts, json_files(traces.sources))):
        return CaseSet(found)
    raise InputError(
        "Give the cases. Only tau-bench, tau2-bench and Inspect logs with attempts bring their own."
    )


def _cases_in(files: Iterable[File]) -> list[Case]:
    found: dict[tuple[str, str], tuple[str, Case]] = {}
    for file in files:
        logged = has_transcripts(file)
        for place, case in _read(file, logged):
            first_place, first = found.setdefault((case.benchmark, case.id), (place, case))
            if logged and first.input is None:  # Another log may have tried that task.
                found[case.benchmark, case.id] = place, case
            elif not logged and first is not case and first != case:
                raise InputError(
                    f"{first_place} and {place} are different cases with the id {case.id!r}. "
                    "Rename one, or give each its `benchmark`."
                )
            if len(found) > MAX_CASES:
                raise LimitError(f"There are over {MAX_CASES:,} cases; split them into sets.")
    return [case for _, case in found.values()]


def _read(file: File, logged: bool) -> Iterator[tuple[str, Case]]:
    if logged:
        yield from (_case(f"{file.name}, task {one['id']}", one) for one in logged_cases(file))
    elif not file.is_json_lines:
        yield from (_case(*placed) for placed in placed_records(file))
    else:
        for numbers, lines in file.line_blocks(2**16):
            for number, line in zip(numbers, lines, strict=True):
                place = f"{file.name}, line {number}"
                try:
                    yield place, Case.model_validate_json(line)
                except ValueError:  # A null, or a mistake.
                    yield _case(place, parse_json(line, place))


def _case(place: str, record: Any) -> tuple[str, Case]:
    if isinstance(record := without_nulls(record), dict):
        record |= {key: without_nulls(record[key]) for key in record.keys() & _SECTIONS}
    return place, validate(Case, record, place)
