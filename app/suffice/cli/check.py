"""`suffice check`."""

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import JsonFlag, emit
from suffice.cli.remote import DatasetFlag, ServerFlag, on_server, read_here


@with_inputs
def command(
    inputs: Inputs,
    server: ServerFlag = None,
    dataset: DatasetFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what is read: systems, scores, tasks, groups, gaps and warnings."""
    if server:
        from suffice.render.stored import dataset_blocks

        with on_server(server, inputs, dataset) as (client, dataset_id):
            emit(client.datasets.get(dataset_id), as_json, dataset_blocks)
    else:
        from suffice.analysis.summary import summarize
        from suffice.render.summary import summary_blocks

        emit(summarize(read_here(inputs, dataset)), as_json, summary_blocks)
