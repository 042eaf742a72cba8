"""What commands share: flags, --config, output and a progress bar."""

import json
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.console import Console
lazy from rich.progress import Progress

from suffice.errors import InputError
lazy from suffice.models.base import Model, Options
lazy from suffice.render.document import Block
lazy from suffice.render.terminal import show

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON, the same as the API's.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", help="A JSON file of settings. Flags override it.", metavar="FILE"),
]


def flag(*names: str, value: str | None = None, help: str, panel: str | None = None) -> Any:
    """An option whose value is shown as `value`, under a heading of the help."""
    return typer.Option(*names, metavar=value, help=help, rich_help_panel=panel)


def load_config[Settings: Options](
    model: type[Settings], file: Path | None, **flags: Any
) -> Settings:
    """The file's settings under the flags that were given. A dict flag merges key by key."""
    try:
        settings = json.loads(file.read_bytes()) if file else {}
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Can't read the config {file} as JSON: {error}") from None
    if not isinstance(settings, dict):
        raise InputError(f"The config {file} must hold one JSON object of settings.")
    return model.parse(_override(settings, flags))


def emit[Result: Model](
    result: Result, as_json: bool, blocks_of: Callable[[Result], Iterable[Block]]
) -> None:
    if as_json:
        print(result.model_dump_json())
    else:
        show(blocks_of(result))


def write_file(file: Path, content: str | bytes) -> None:
    try:
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}.") from None


@contextmanager
def progress_bar(label: str) -> Generator[Callable[[float], None]]:
    """Yield a function that takes the share done. The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=1)
        yield lambda done: progress.update(task, completed=done)


def _override(settings: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    for name, value in flags.items():
        if isinstance(value, dict):
            under = settings.get(name)
            value = _override(under if isinstance(under, dict) else {}, value) or None
        if value is not None and value != []:
            settings[name] = value
    return settings
