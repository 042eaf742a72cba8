"""`suffice gate`: may the candidate ship?"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from suffice.cli.comparing import AuditFile, MarkdownFile, price_table, write_audit
from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import ConfigFile, JsonFlag, emit, flag, load_config, write_file
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here
from suffice.cli.setting_flags import Settings, setting, with_settings
lazy from suffice.analysis.comparing import gate
lazy from suffice.models.gate import GateConfig
lazy from suffice.readers import read_task_list
lazy from suffice.render.comparing.files import junit_xml, summary_blocks, summary_markdown

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}

_condition = partial(setting, panel="Conditions")
_planned = partial(setting, panel="What was planned")


@with_inputs
@with_settings(
    "candidate baseline confidence group_by errors prices",
    margin_pp=_condition(float, "PP", "How far behind the candidate may be. Default 1."),
    hard_violations=_condition(bool, None, "They may not rise.", "--hard-violations"),
    max_p95_latency_ms=_condition(float, "MS", "A latency budget."),
    max_cost_per_task=_condition(float, "COST", "A cost budget."),
    regression_tasks=_condition(Path, "FILE", "A list of the tasks that may not newly fail."),
    pass_score=_condition(float, "SCORE", "What passes one of those. Default 1."),
    expected_tasks=_planned(int, "N", "The number of tasks."),
    trials=_planned(int, "N", "The trials of each task."),
    baseline_trials=_planned(int, "N", "The baseline's, if other."),
)
def command(
    inputs: Inputs,
    settings: Settings,
    markdown: MarkdownFile = None,
    junit: Annotated[
        Path | None, flag(value="FILE", help="Write JUnit XML.", panel="Files")
    ] = None,
    audit: AuditFile = None,
    config_file: ConfigFile = None,
    as_json: JsonFlag = False,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
) -> None:
    """May the candidate ship? Exits with 0 to pass, 1 to fail and 3 if inconclusive."""
    settings["prices"] = price_table(settings["prices"], server)
    if file := settings["regression_tasks"]:
        settings["regression_tasks"] = list(read_task_list(file)["task"])
    config = load_config(GateConfig, config_file, **settings)
    if server:
        with on_server(server, inputs, dataset) as (client, dataset_id):
            result = client.gates.create(dataset_id, **config.model_dump(exclude_unset=True))
    else:
        result = gate(read_here(inputs, dataset), config)
    if junit:
        write_file(junit, junit_xml(result))
    if markdown:
        write_file(markdown, summary_markdown(result))
    if audit:
        write_audit(audit, result)
    emit(result, as_json, summary_blocks)
    raise typer.Exit(EXIT_CODES[result.outcome])
