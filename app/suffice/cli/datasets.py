"""`suffice datasets`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from suffice.cli.inputs import Inputs, with_inputs
from suffice.cli.output import JsonFlag, emit, write_file
from suffice.cli.remote import ServerFlag, connect, name_for
from suffice.errors import InputError
lazy from suffice.models.base import Page
lazy from suffice.models.stored import Dataset
lazy from suffice.render.stored import dataset_blocks, version_blocks
lazy from suffice.render.summary import diff_blocks

command = typer.Typer(
    no_args_is_help=True, help="Keep versions of results on a server, by default the local one."
)

Version = Annotated[
    str, typer.Argument(metavar="DATASET", help="A version's id, or a name for its newest.")
]


@command.command()
@with_inputs
def upload(inputs: Inputs, server: ServerFlag = None, as_json: JsonFlag = False) -> None:
    """Store results as a new dataset."""
    attempts = inputs.read()
    with connect(server) as client:
        _show(client.datasets.create(attempts, name_for(inputs)), as_json)


@command.command()
@with_inputs
def add(
    dataset: Version, inputs: Inputs, server: ServerFlag = None, as_json: JsonFlag = False
) -> None:
    """Make a new version, in which these systems are added or replaced."""
    with connect(server) as client:
        id = client.datasets.resolve(dataset)
        # The version supplies the task list that some formats lack.
        attempts = inputs.read(client.datasets.attempts(id))
        _show(client.datasets.add(id, attempts, inputs.name), as_json)


@command.command("list")
def list_versions(
    name: Annotated[str | None, typer.Argument(help="Only this dataset's versions.")] = None,
    server: ServerFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """List versions, newest first."""
    with connect(server) as client:
        page: Page[Any] = Page(items=list(client.datasets.list(name)))
    emit(page, as_json, lambda page: version_blocks(page.items))


@command.command()
def show(dataset: Version, server: ServerFlag = None, as_json: JsonFlag = False) -> None:
    """Show what a version holds."""
    with connect(server) as client:
        _show(client.datasets.get(client.datasets.resolve(dataset)), as_json)


@command.command()
def diff(
    dataset: Version,
    against: Annotated[str | None, typer.Option(show_default="its parent")] = None,
    server: ServerFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what a version changes."""
    with connect(server) as client:
        id = client.datasets.resolve(dataset)
        changes = client.datasets.diff(id, against and client.datasets.resolve(against))
    emit(changes, as_json, diff_blocks)


@command.command()
def export(
    dataset: Version,
    file: Annotated[
        Path | None, typer.Argument(help="A .csv or .parquet file.", show_default="CSV on stdout")
    ] = None,
    server: ServerFlag = None,
) -> None:
    """Save a version as a plain table."""
    suffix = file.suffix.lower() if file else ""
    if suffix not in ("", ".csv", ".parquet"):
        raise InputError(f"Can't export as {suffix}. Name a .csv or .parquet file.")
    with connect(server) as client:
        id = client.datasets.resolve(dataset)
        content = client.datasets.export(id, "parquet" if suffix == ".parquet" else "csv")
    if file:
        write_file(file, content)
    else:
        sys.stdout.buffer.write(content)


@command.command()
def delete(
    id: Annotated[str, typer.Argument(help="The version's id. A name is not accepted here.")],
    server: ServerFlag = None,
) -> None:
    """Remove a version, with its reports and runs."""
    with connect(server) as client:
        client.datasets.delete(id)


def _show(dataset: Dataset, as_json: bool) -> None:
    emit(dataset, as_json, dataset_blocks)
