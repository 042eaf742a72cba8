"""`suffice worker`."""

from typing import Annotated

import typer

from suffice.cli.serve import DataDir
lazy from suffice.server.worker import run_worker
lazy from suffice.settings import Settings


def command(
    data_dir: DataDir = None,
    threads: Annotated[
        int | None, typer.Option(help="Jobs to run at once.", show_default="one a core")
    ] = None,
) -> None:
    """Run one more worker, on any machine that reaches the database."""
    run_worker(Settings.load(data_dir=data_dir, worker_threads=threads))
