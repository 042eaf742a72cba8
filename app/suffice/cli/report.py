"""`suffice report`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import (
    ConfigFile,
    JsonFlag,
    emit,
    flag,
    load_config,
    progress_bar,
    write_file,
)
from suffice.cli.remote import DatasetFlag, ServerFlag, name_for, on_server, read_here
from suffice.cli.setting_flags import Settings, setting, split_at_commas, with_settings
lazy from suffice.analysis.report import ReportReplay
lazy from suffice.models.config import ReportConfig, SensitivityOptions, Targets
lazy from suffice.models.report import ReportResult
lazy from suffice.render.html import report_page
lazy from suffice.render.report import report_blocks

_target = partial(setting, float, "RATE", panel="Targets")


@with_inputs
@with_settings(
    "group_by coverage_slack missing errors min_completeness seed",
    thresholds_pp=setting(list[str], "A,B", "Leads that count as better. Default 0,5,10."),
    budgets_pct=setting(list[str], "A,B", "The budgets to try. Default 5,10,…,95."),
    policies=setting(list[str], "A,B", "Default recommended,paper.", "--policies", "--policy"),
    pairs=setting(list[str], "SCOPE", "Default all and top:10. Repeatable."),
    systems=setting(list[str], "NAME", "Keep only this system. Repeatable.", "--system"),
    replays=setting(int, "N", "Random orders. Default 1000."),
    holdout_from=setting(str, "DATE", "Systems from this day on are newer."),
    false_accept=_target("Default 0.05."),
    false_reject=_target("Default 0.05."),
    coverage_failure=_target("Default 0.05."),
    unresolved=_target("Default 0.25."),
)
def command(
    inputs: Inputs,
    settings: Settings,
    sensitivity: Annotated[
        bool, flag("--sensitivity", help="Also try other cutoffs and slacks.")
    ] = False,
    config_file: ConfigFile = None,
    as_json: JsonFlag = False,
    html: Annotated[
        Path | None, flag(value="FILE", help="Also write one self-contained page.")
    ] = None,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
) -> None:
    """How few tasks reach the full benchmark's decisions, and what stays open."""
    for name in ("thresholds_pp", "budgets_pct", "policies"):
        settings[name] = split_at_commas(settings[name])
    settings["holdout"] = {"from_date": settings.pop("holdout_from")}
    settings["targets"] = {name: settings.pop(name) for name in Targets.model_fields}
    config = load_config(ReportConfig, config_file, **settings)
    if sensitivity and not config.sensitivity:
        config = config.model_copy(update={"sensitivity": SensitivityOptions()})
    if server:
        result = _report_on_server(server, inputs, dataset, config, html)
    else:
        result = _report_here(inputs, dataset, config, html)
    emit(result, as_json, report_blocks)


def _report_here(
    inputs: Inputs, dataset: str | None, config: ReportConfig, html: Path | None
) -> ReportResult:
    with progress_bar("Replaying") as advance:
        report = ReportReplay(read_here(inputs, dataset), config).run(advance)
    if html:
        write_file(html, report_page(report, name_for(inputs) or "results"))
    return report.result


def _report_on_server(
    server: str, inputs: Inputs, dataset: str | None, config: ReportConfig, html: Path | None
) -> ReportResult:
    with on_server(server, inputs, dataset) as (client, dataset_id):
        with progress_bar("Replaying") as advance:
            report = client.reports.wait(client.reports.create(dataset_id, config).id, advance)
        if html:
            write_file(html, client.reports.page(report.id))
    assert report.result is not None
    return report.result
