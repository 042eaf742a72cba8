"""The `suffice` command. It imports only the command that was asked for."""

import atexit
import gc
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, cast
lazy from importlib.metadata import version

import typer

from suffice.errors import SufficeError
from suffice.words import printable

BAD_INPUT = 2

# Each is a module of this package, with a function or a Typer group named `command`.
COMMANDS = (
    "serve",
    "worker",
    "report",
    "check",
    "plan",
    "verdict",
    "run",
    "backtest",
    "compare",
    "gate",
    "grade",
    "calibrate",
    "datasets",
    "keys",
    "backup",
    "restore",
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"suffice {version('suffice')}")
        raise typer.Exit


VersionFlag = Annotated[
    bool, typer.Option("--version", callback=_show_version, help="Print the version.")
]


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def suffice(version: VersionFlag = False) -> None:
        """How few benchmark tasks reach the same decisions as the full run."""

    for name in names:
        command = import_module(f"suffice.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # Importing and exiting would each spend a noticeable share of a command on collecting
        # modules that are not garbage. A server or worker lowers this once it has started.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    asked = tuple(name for name in arguments[:1] if name in COMMANDS)
    try:
        build_app(asked or COMMANDS)(arguments, prog_name="suffice")
    except SufficeError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
