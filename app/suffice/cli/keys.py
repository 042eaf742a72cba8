"""`suffice keys`."""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from suffice.cli.output import JsonFlag, emit
from suffice.cli.remote import ServerFlag, connect
from suffice.cli.serve import DataDir
lazy from suffice.client.keys import Keys
lazy from suffice.models.access import KeyRequest
lazy from suffice.models.base import Page
lazy from suffice.render.stored import key_blocks
lazy from suffice.server.attach import attach
lazy from suffice.server.keys import LocalKeys
lazy from suffice.settings import Settings
lazy from suffice.store.migrate import migrate

command = typer.Typer(no_args_is_help=True, help="Create, list and revoke API keys.")


@command.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will hold it.")],
    role: Annotated[
        str, typer.Option(help="viewer, runner, annotator, auditor or admin.")
    ] = "viewer",
    server: ServerFlag = None,
    data_dir: DataDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a key and print it, this once."""
    request = KeyRequest.parse({"name": name, "role": role})
    with _keys(server, data_dir, create=True) as keys:
        key = keys.create(request.name, request.role)
    if not as_json:
        print(f"Key {key.id}, role {key.role}. Keep it: it is never shown again.", file=sys.stderr)
    print(key.model_dump_json() if as_json else key.key)


@command.command("list")
def list_keys(
    server: ServerFlag = None, data_dir: DataDir = None, as_json: JsonFlag = False
) -> None:
    """List the keys, without their secrets."""
    with _keys(server, data_dir) as keys:
        page: Page[Any] = Page(items=list(keys.list()))
    emit(page, as_json, lambda page: key_blocks(page.items))


@command.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, from `suffice keys list`.")],
    server: ServerFlag = None,
    data_dir: DataDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Stop a key from working, at once and for good."""
    with _keys(server, data_dir) as keys:
        key = keys.revoke(id)
    emit(key, as_json, lambda key: key_blocks([key]))


@contextmanager
def _keys(
    server: str | None, data_dir: Path | None, *, create: bool = False
) -> Generator[Keys | LocalKeys]:
    if server:
        with connect(server) as client:
            yield client.keys
        return
    with attach(Settings.load(data_dir=data_dir), create=create) as database:
        migrate(database)
        with database.transaction() as db:
            yield LocalKeys(db)
