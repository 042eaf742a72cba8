"""What commands share when they use a server."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import Annotated

import typer

from suffice.cli.inputs import Inputs
from suffice.errors import InputError
lazy from suffice.attempts import Attempts
lazy from suffice.client import Client

ServerFlag = Annotated[
    str | None,
    typer.Option(
        "--server",
        metavar="URL",
        help="Use this server, with the key in SUFFICE_API_KEY. Only the attempts are sent.",
        rich_help_panel="Server",
    ),
]
DatasetFlag = Annotated[
    str | None,
    typer.Option(
        "--dataset",
        metavar="ID",
        help="A dataset on the server, by id or by name, in place of PATH.",
        rich_help_panel="Server",
    ),
]


def connect(server: str | None) -> Client:
    return Client(server) if server else Client()


@contextmanager
def on_server(
    server: str, inputs: Inputs, dataset: str | None = None, attempts: Attempts | None = None
) -> Generator[tuple[Client, str]]:
    """A client, and the id of the dataset that was named, or else of the one read and sent now."""
    if dataset and inputs.paths:
        raise InputError("Give either PATH or --dataset, not both.")
    with connect(server) as client:
        if dataset:
            yield client, client.datasets.resolve(dataset)
        else:
            yield client, client.datasets.create(attempts or inputs.read(), name_for(inputs)).id


def read_here(inputs: Inputs, dataset: str | None) -> Attempts:
    """The attempts of a command that was given no server."""
    if dataset:
        raise InputError("--dataset names a dataset on a server. Add --server URL.")
    return inputs.read()


def name_for(inputs: Inputs) -> str | None:
    return inputs.name or (inputs.paths[0].resolve().stem if inputs.paths else None)
