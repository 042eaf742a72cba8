"""`suffice grade`."""

from pathlib import Path
from typing import Annotated, Literal

from suffice.cli import grading_flags as flags
from suffice.cli.output import JsonFlag, emit, flag, progress_bar, write_file
from suffice.errors import InputError
lazy from suffice.client import Client
lazy from suffice.library.grading import grade
lazy from suffice.models.grading import GradingResult
lazy from suffice.render.export import to_csv, to_parquet
lazy from suffice.render.grading import grading_blocks


def command(
    cases: flags.Cases = None,
    traces: flags.Traces = None,
    rules: flags.Rules = None,
    split: flags.Split = None,
    labels: flags.Labels = None,
    calibration: Annotated[
        Path | None,
        flag("--calibration", value="FILE", help="What `suffice calibrate --out` wrote."),
    ] = None,
    cache: flags.Cache = None,
    out: Annotated[
        Path | None,
        flag("--out", value="FILE", help="Save the scores for other commands: .csv or .parquet."),
    ] = None,
    as_json: JsonFlag = False,
    server: flags.Server = None,
    case_set: flags.CaseSetId = None,
    trace_set: flags.TraceSetId = None,
    name: Annotated[
        str | None, flag("--name", value="NAME", help="The dataset's name.", panel="Server")
    ] = None,
) -> None:
    """Turn traces into scores: by rules first, then by labels or a judge."""
    if out and out.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"--out takes a .csv or .parquet file, not {out}.")
    form: Literal["csv", "parquet"] = "csv" if out and out.suffix.lower() == ".csv" else "parquet"
    result: GradingResult
    notes = []
    if server:
        if calibration or cache:
            raise InputError("A server keeps its own calibrations and cache; leave out that flag.")
        with Client(server) as client, progress_bar("Grading") as on_progress:
            job = client.grading.create(
                cases,
                traces,
                rules=rules,
                labels=labels,
                split=split,
                name=name or (traces[0].resolve().stem if traces else None),
                case_set_id=case_set,
                trace_set_id=trace_set,
            )
            result = served = client.grading.result(job.id, on_progress)
            if out:
                write_file(out, client.datasets.export(str(served.dataset_id), form))
        notes.append(f"The scores are the server's dataset {served.dataset_id}.")
        notes.append(f"Grade the traces again with --trace-set {served.trace_set_id}")
    else:
        with progress_bar("Grading") as on_progress:
            graded = grade(
                cases,
                flags.local_traces(traces, case_set, trace_set),
                rules=rules,
                split=split,
                labels=labels,
                calibration=calibration,
                cache=cache,
                on_progress=on_progress,
            )
        result = graded.result
        if out:
            write_file(out, (to_csv if form == "csv" else to_parquet)(graded.attempts))
    emit(result, as_json, lambda result: [*grading_blocks(result), *notes])
