"""PATH... and the flags that say how to read them, for every command that takes results."""

import functools
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from suffice.cli.output import flag
from suffice.cli.setting_flags import Command, with_flags
from suffice.errors import InputError
lazy from suffice.attempts import Attempts
lazy from suffice.models.reading import ReadOptions
lazy from suffice.readers import read_attempts

_PATHS = typer.Argument(
    metavar="PATH", help="Result files, folders or archives.", show_default=False
)


_flag = functools.partial(flag, panel="Reading")


@dataclass(frozen=True)
class Inputs:
    """What the user typed. Nothing is read until `read` is called."""

    paths: Annotated[list[Path] | None, _PATHS] = None
    tasks: Annotated[
        Path | None, _flag("--tasks", value="FILE", help="The benchmark's tasks and groups.")
    ] = None
    columns: Annotated[
        list[str] | None,
        _flag("--columns", value="OURS=YOURS", help="Which column is which. Repeatable."),
    ] = None
    scale: Annotated[
        str | None,
        _flag(
            "--scale", value="LOW:HIGH", help="The range of scores, as in 1:5, or 100 for 0:100."
        ),
    ] = None
    names: Annotated[
        list[str] | None,
        _flag("--names", value="OLD=NEW", help="Rename a system, or name a file's. Repeatable."),
    ] = None
    metric: Annotated[
        str | None, _flag("--metric", value="NAME", help="The scorer, metric or filter to use.")
    ] = None
    benchmark: Annotated[
        str | None,
        _flag("--benchmark", value="NAME", help="The benchmark to keep, or 'all' to pool them."),
    ] = None
    error_statuses: Annotated[
        list[str] | None,
        _flag("--error-statuses", value="A,B", help="Statuses that mean an attempt errored."),
    ] = None
    name: Annotated[
        str | None, _flag("--name", value="NAME", help="The dataset's name, on a server.")
    ] = None

    def options(self) -> ReadOptions:
        scale = self.scale.replace(",", ":").strip("[]").split(":") if self.scale else None
        statuses = ",".join(self.error_statuses or []).split(",")
        return ReadOptions.parse(
            {
                "columns": _pairs("--columns", self.columns, str.partition),
                "scale": ["0", *scale] if scale and len(scale) == 1 else scale,
                # Folders such as HELM's have "=" in their names.
                "names": _pairs("--names", self.names, str.rpartition),
                "metric": self.metric,
                "benchmark": self.benchmark,
                "error_statuses": [status for status in statuses if status],
            }
        )

    def read(self, base: Attempts | None = None) -> Attempts:
        if not self.paths:
            raise InputError("Give the PATH of a result file, folder or archive.")
        return read_attempts(self.paths, tasks=self.tasks, options=self.options(), base=base)


def with_inputs(command: Command) -> Command:
    """Replace a command's `inputs: Inputs` parameter with PATH... and every reading flag."""
    return with_flags(command, "inputs", Inputs, inspect.get_annotations(Inputs))


def _pairs(
    option: str, typed: list[str] | None, split: Callable[[str, str], tuple[str, str, str]]
) -> dict[str, Any]:
    """Each value is KEY=VALUE, or a JSON object as the API takes it."""
    pairs: dict[str, Any] = {}
    for text in typed or []:
        key, equals, value = split(text, "=")
        try:
            pairs |= {key: value} if equals and text[0] != "{" else dict(json.loads(text))
        except ValueError, TypeError:
            raise InputError(f"{option}: write {text!r} as KEY=VALUE.") from None
    return pairs
