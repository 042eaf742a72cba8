"""`suffice calibrate`."""

from pathlib import Path
from typing import Annotated

from suffice.cli import grading_flags as flags
from suffice.cli.output import JsonFlag, emit, flag, progress_bar, write_file
from suffice.errors import InputError
lazy from suffice.client import Client
lazy from suffice.library.grading import calibrate
lazy from suffice.render.grading import calibration_blocks


def command(
    cases: flags.Cases = None,
    traces: flags.Traces = None,
    labels: flags.Labels = None,
    rules: flags.Rules = None,
    split: flags.Split = None,
    cache: flags.Cache = None,
    out: Annotated[
        Path | None,
        flag("--out", value="FILE", help="Save the result for `suffice grade --calibration`."),
    ] = None,
    as_json: JsonFlag = False,
    server: flags.Server = None,
    case_set: flags.CaseSetId = None,
    trace_set: flags.TraceSetId = None,
) -> None:
    """Measure how well a judge and its rubric agree with people's labels."""
    if rules is None or not (labels or trace_set):
        raise InputError("Give the judge's rubric with --rules FILE, and --labels FILE.")
    with progress_bar("Judging") as on_progress:
        if server:
            with Client(server) as client:
                job = client.grading.calibrate(
                    cases,
                    traces,
                    rules=rules,
                    labels=labels,
                    split=split,
                    case_set_id=case_set,
                    trace_set_id=trace_set,
                )
                result = client.grading.calibration(job.id, on_progress).result
        else:
            paths = flags.local_traces(traces, case_set, trace_set)
            result = calibrate(
                cases,
                paths,
                [labels] if labels else [],
                rules=rules,
                split=split,
                cache=cache,
                on_progress=on_progress,
            )
    assert result
    if out:
        write_file(out, result.model_dump_json(indent=2).encode())
    emit(result, as_json, calibration_blocks)
