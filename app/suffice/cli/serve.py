"""`suffice serve`."""

from pathlib import Path
from typing import Annotated

import typer

lazy from suffice.server.serve import serve
lazy from suffice.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(help="Where the embedded Postgres lives.", show_default="~/.local/share/suffice"),
]


def command(
    host: Annotated[
        str | None,
        typer.Option(help="Any but loopback needs SUFFICE_API_KEY.", show_default="127.0.0.1"),
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 picks one.", show_default="8000")] = None,
    data_dir: DataDir = None,
    worker: Annotated[bool, typer.Option(help="Run a worker too.")] = True,
) -> None:
    """Serve the API and the dashboard, with a worker and an embedded Postgres."""
    serve(Settings.load(host=host, port=port, data_dir=data_dir), with_worker=worker)
