"""`suffice compare`: two systems, or the whole table."""

from suffice.cli.comparing import AuditFile, MarkdownFile, price_table, write_audit
from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import ConfigFile, JsonFlag, emit, load_config, write_file
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here
from suffice.cli.setting_flags import Settings, setting, with_settings
from suffice.errors import InputError
lazy from suffice.analysis.comparing import compare, leaderboard
lazy from suffice.models.base import Options
lazy from suffice.models.comparison import CompareConfig, Comparison
lazy from suffice.models.standings import LeaderboardConfig, Standings
lazy from suffice.render.comparing.files import summary_blocks, summary_markdown

PAIR, TABLE = "Two systems", "The whole table"


@with_inputs
@with_settings(
    "candidate baseline confidence group_by missing errors prices seed",
    correction=setting(str, "NAME", "holm (default) or bh."),
    cluster=setting(bool, None, "Allow for a group's tasks moving together.", "--cluster"),
    k=setting(list[int], "K", "For pass@k and pass^k. Repeatable."),
    slices=setting(list[str], "COLUMN", "Slice by this column only. Repeatable.", panel=PAIR),
    detect_pp=setting(list[float], "PP", "Give the tasks needed for this. Repeatable.", panel=PAIR),
    bootstrap=setting(bool, None, "Use the paired bootstrap.", "--bootstrap", panel=PAIR),
    pairs=setting(str, "WHICH", "The pairs to list: adjacent (default), all or none.", panel=TABLE),
    min_completeness=setting(float, "SHARE", "Default 0.95.", panel=TABLE),
    systems=setting(list[str], "NAME", "Keep only this one. Repeatable.", "--system", panel=TABLE),
)
def command(
    inputs: Inputs,
    settings: Settings,
    markdown: MarkdownFile = None,
    audit: AuditFile = None,
    config_file: ConfigFile = None,
    as_json: JsonFlag = False,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
) -> None:
    """Is one system really better than another? Without two names, the whole leaderboard."""

    class Unchecked(Options, extra="allow", frozen=True):
        """The settings, until they show which kind they are."""

    settings["prices"] = price_table(settings["prices"], server)
    given = load_config(Unchecked, config_file, **settings).model_dump()
    only_for_two = CompareConfig.model_fields.keys() - LeaderboardConfig.model_fields.keys()
    if two := bool(audit or given.keys() & only_for_two):
        if not {"candidate", "baseline"} <= given.keys():
            raise InputError("Give both --candidate and --baseline to compare two systems.")
        if for_table := [name for name in ("pairs", "systems") if name in given]:
            raise InputError(
                f"{for_table[0]}: this is for the whole table. Remove it, or the two names."
            )
    config = CompareConfig.parse(given) if two else LeaderboardConfig.parse(given)

    result: Comparison | Standings
    if server:
        with on_server(server, inputs, dataset) as (client, dataset_id):
            ask = client.comparisons.compare if two else client.comparisons.leaderboard
            result = ask(dataset_id, **given)
    else:
        attempts = read_here(inputs, dataset)
        if isinstance(config, CompareConfig):
            result = compare(attempts, config)
        else:
            result = leaderboard(attempts, config)
    if markdown:
        write_file(markdown, summary_markdown(result))
    if audit and isinstance(result, Comparison):
        write_audit(audit, result)
    emit(result, as_json, summary_blocks)
