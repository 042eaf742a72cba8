"""`suffice check`."""

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import JsonFlag, emit
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here
lazy from suffice.analysis.summary import summarize
lazy from suffice.render.stored import dataset_blocks
lazy from suffice.render.summary import summary_blocks


@with_inputs
def command(
    inputs: Inputs,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what is read: systems, scores, tasks, groups, gaps and warnings."""
    if server:
        with on_server(server, inputs, dataset) as (client, dataset_id):
            emit(client.datasets.get(dataset_id), as_json, dataset_blocks)
    else:
        emit(summarize(read_here(inputs, dataset)), as_json, summary_blocks)
