"""`suffice verdict`: judge a finished partial run."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import ConfigFile, JsonFlag, emit, flag, load_config, write_file
from suffice.cli.plan import PartFlag
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here
from suffice.cli.setting_flags import Settings, setting, with_settings
lazy from suffice.analysis.new_scores import as_results, rows_of
lazy from suffice.analysis.verdict import judge_partial_run
lazy from suffice.models.plans import PlanProof, VerdictRequest
lazy from suffice.render.decisions import verdict_blocks
lazy from suffice.render.plans import export_tasks, format_of

_RESULTS = "The new system's results, if not in PATH. Repeatable."
_OUTPUT = "Save the next tasks, as .csv or plain ids."


@with_inputs
@with_settings(
    "system baselines threshold_pp",
    plan=setting(Path, "FILE", "The plan that was run, as JSON."),
    full_run=setting(bool, None, "Every task was run, so each 0 is a failure.", "--full-run"),
)
def command(
    inputs: Inputs,
    settings: Settings,
    results: Annotated[list[Path] | None, flag(value="PATH", help=_RESULTS)] = None,
    output: Annotated[Path | None, flag("--output", "-o", value="FILE", help=_OUTPUT)] = None,
    part: PartFlag = None,
    config_file: ConfigFile = None,
    as_json: JsonFlag = False,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
) -> None:
    """Judge a finished partial run against each baseline."""
    settings["plan"] = settings["plan"] and PlanProof.read(settings["plan"])
    request = load_config(VerdictRequest, config_file, **settings)
    attempts = None if server and dataset else read_here(inputs, dataset)
    new = replace(inputs, paths=results).read(attempts) if results else None
    if server:
        sent = dict(request)
        if new:
            system, rows = rows_of(new, request.system)
            sent |= {"system": system, "results": as_results(rows)}
        with on_server(server, inputs, dataset, attempts) as (client, dataset_id):
            verdict = client.plans.verdict(dataset_id, **sent)
    else:
        assert attempts is not None
        verdict = judge_partial_run(attempts, request, new)
    if output:
        write_file(output, export_tasks(verdict.next_details, format_of(output), part))
    emit(verdict, as_json, verdict_blocks)
