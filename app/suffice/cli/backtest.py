"""`suffice backtest`: what live stopping would have saved."""

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import ConfigFile, JsonFlag, emit, load_config, progress_bar
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here
from suffice.cli.setting_flags import Settings, setting, with_settings
lazy from suffice.analysis.backtest import Backtester
lazy from suffice.models.backtest import BacktestConfig
lazy from suffice.render.decisions import backtest_blocks


@with_inputs
@with_settings(
    "threshold_pp error_rate group_by errors min_completeness seed",
    against=setting(str, "WHICH", "Each baseline: previous (default), best or system:NAME."),
    warmup=setting(int, "N", "How many first systems are only history. Default 1."),
    orders=setting(int, "N", "Orders a system. Default 100."),
)
def command(
    inputs: Inputs,
    settings: Settings,
    config_file: ConfigFile = None,
    as_json: JsonFlag = False,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
) -> None:
    """Replay live stopping over past systems: the tasks used, and the errors."""
    config = load_config(BacktestConfig, config_file, **settings)
    with progress_bar("Replaying") as on_progress:
        if server:
            with on_server(server, inputs, dataset) as (client, dataset_id):
                result = client.runs.backtest(dataset_id, on_progress, **config.model_dump())
        else:
            result = Backtester(read_here(inputs, dataset), config).run(on_progress)
    emit(result, as_json, backtest_blocks)
