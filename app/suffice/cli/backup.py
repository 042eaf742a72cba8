"""`suffice backup`."""

from pathlib import Path
from typing import Annotated

import typer

from suffice.cli.serve import DataDir
lazy from suffice.server.attach import attach
lazy from suffice.settings import Settings
lazy from suffice.store.backup import write_backup


def command(
    file: Annotated[Path, typer.Argument(help="The zip file to write.")], data_dir: DataDir = None
) -> None:
    """Save everything that the service stores to one file. It may be running."""
    with attach(Settings.load(data_dir=data_dir)) as database:
        write_backup(database, file)
    print(f"Saved {file.stat().st_size:,} bytes to {file}.")
