"""`suffice verdict`: judge a finished partial run."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from suffice.cli.contest import BaselineFlag, PartFlag, ThresholdFlag
from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import JsonFlag, emit, write_file
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here


@with_inputs
def command(
    inputs: Inputs,
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="The new system's results, if not in PATH. Repeatable."),
    ] = None,
    system: Annotated[
        str | None,
        typer.Option("--system", "--candidate", metavar="NAME", help="The new system."),
    ] = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The plan that was run, as JSON.")
    ] = None,
    baseline: BaselineFlag = None,
    threshold_pp: ThresholdFlag = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Save the next tasks, as .csv or plain ids."
        ),
    ] = None,
    part: PartFlag = None,
    as_json: JsonFlag = False,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
) -> None:
    """Judge a finished partial run against each baseline."""
    from suffice.analysis.new_scores import as_results, rows_of
    from suffice.analysis.verdict import judge_partial_run
    from suffice.models.plans import PlanProof, VerdictRequest
    from suffice.render.plans import export_tasks, render_verdict

    request: dict[str, Any] = {"system": system, "baselines": baseline or None}
    request |= {"plan": plan and PlanProof.read(plan), "threshold_pp": threshold_pp}
    attempts = None if server and dataset else read_here(inputs, dataset)
    new = replace(inputs, paths=results).read(attempts) if results else None
    if server:
        if new:
            request["system"], rows = rows_of(new, system)
            request["results"] = as_results(rows)
        with on_server(server, inputs, dataset, attempts) as (client, dataset_id):
            verdict = client.plans.verdict(dataset_id, **request)
    else:
        assert attempts is not None
        verdict = judge_partial_run(attempts, VerdictRequest.parse(request), new)
    if output:
        is_csv = output.suffix.lower() == ".csv"
        write_file(output, export_tasks(verdict.next_details, "csv" if is_csv else "ids", part))
    emit(verdict, as_json, render_verdict)
