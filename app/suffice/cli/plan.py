"""`suffice plan`: the tasks to run for a budget."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import ConfigFile, JsonFlag, emit, flag, load_config, write_file
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here
from suffice.cli.setting_flags import Settings, setting, split_at_commas, with_settings
from suffice.words import printable
lazy from suffice.analysis.plans import make_plan
lazy from suffice.models.plans import PlanConfig
lazy from suffice.render.decisions import plan_blocks
lazy from suffice.render.plans import export_plan, format_of

PartFlag = Annotated[str | None, flag(value="NAME", help="List only this benchmark of a suite.")]
_OUTPUT = "Save as .json (which the verdict needs), .csv or plain ids. Repeatable."


@with_inputs
@with_settings(
    "baselines threshold_pp error_rate group_by coverage_slack errors seed",
    budget_pct=setting(float, "PCT", "The share of the tasks to run."),
    looks_pct=setting(list[str], "A,B", "Larger budgets to extend to while a verdict is open."),
)
def command(
    inputs: Inputs,
    settings: Settings,
    output: Annotated[list[Path] | None, flag("--output", "-o", value="FILE", help=_OUTPUT)] = None,
    format: Annotated[
        Literal["ids", "csv", "json"] | None, flag(help="Print this, and no summary.")
    ] = None,
    part: PartFlag = None,
    config_file: ConfigFile = None,
    as_json: JsonFlag = False,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
) -> None:
    """Choose the tasks to run for a budget."""
    settings["looks_pct"] = split_at_commas(settings["looks_pct"])
    config = load_config(PlanConfig, config_file, **settings)
    if server:
        with on_server(server, inputs, dataset) as (client, dataset_id):
            plan = client.plans.create(dataset_id, **config.model_dump())
    else:
        plan = make_plan(read_here(inputs, dataset), config)

    # One format may refuse these ids, and then no file is written.
    files = {file: export_plan(plan, format_of(file), part) for file in output or []}
    for file, content in files.items():
        write_file(file, content)
    if format and not as_json:
        text = export_plan(plan, format, part)
        print(printable(text) if sys.stdout.isatty() else text, end="")
    else:
        emit(plan, as_json, plan_blocks)
    if not as_json and "json" not in (format, *map(format_of, files)):
        flags = f"--seed {plan.seed} -o plan.json"
        print(f"The verdict needs this plan as JSON. To save it, add {flags}", file=sys.stderr)
