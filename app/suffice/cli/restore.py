"""`suffice restore`."""

from pathlib import Path
from typing import Annotated

import typer

from suffice.cli.serve import DataDir
lazy from suffice.server.attach import attach
lazy from suffice.settings import Settings
lazy from suffice.store.backup import restore_backup


def command(
    file: Annotated[Path, typer.Argument(help="A file from `suffice backup`.")],
    data_dir: DataDir = None,
) -> None:
    """Load a backup into a new data folder or an empty database."""
    with attach(Settings.load(data_dir=data_dir), create=True) as database:
        restore_backup(database, file)
    print(f"Restored {file}.")
