"""Flags that each set one key of a config, declared once and gathered into one dict."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from suffice.cli.output import flag

type Command = Callable[..., None]
type Settings = dict[str, Any]
"""By the config's key. The value is None where the flag was not given."""


def setting(kind: Any, value: str | None, help: str, *names: str, panel: str | None = None) -> Any:
    """A flag that takes a `kind`, shown as `value`. Without `names`, it is named after its key."""
    return Annotated[kind | None, flag(*names, value=value, help=help, panel=panel)]


def with_settings(shared: str, **own: Any) -> Callable[[Command], Command]:
    """Replace a command's `settings` parameter with its own flags, and the shared ones named."""
    flags = {name: _SHARED[name] for name in shared.split()} | own
    return lambda command: with_flags(command, "settings", dict, flags)


def with_flags(
    command: Command, parameter: str, gather: Callable[..., Any], flags: dict[str, Any]
) -> Command:
    """Replace a parameter with optional flags, whose values `gather` makes its argument from."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(**{parameter: gather(**{name: values.pop(name) for name in flags})}, **values)

    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [inspect.Parameter(n, keyword, default=None, annotation=flags[n]) for n in flags]
    parameters = []
    for one in inspect.signature(command).parameters.values():
        parameters += added if one.name == parameter else [one.replace(kind=keyword)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run


def split_at_commas(values: list[str] | None) -> list[str]:
    return [part.strip() for value in values or [] for part in value.split(",")]


_SHARED = {
    "system": setting(str, "NAME", "The new system.", "--system", "--candidate"),
    "candidate": setting(str, "NAME", "The new system."),
    "baseline": setting(str, "NAME", "The system to compare it with."),
    "baselines": setting(
        list[str], "NAME", "A system to beat. Repeatable. By default, the best.", "--baseline"
    ),
    "threshold_pp": setting(float, "PP", "The lead that counts as better. Default 0."),
    "error_rate": setting(float, "RATE", "How often a verdict may be wrong. Default 0.05."),
    "confidence": setting(float, "LEVEL", "Of every interval. Default 0.95."),
    "group_by": setting(list[str], "COLUMN", "What groups the tasks. Repeatable."),
    "errors": setting(str, "HOW", "An error with no score: fail (default) or missing."),
    "missing": setting(str, "HOW", "A missing task: pairwise (default), fail or common."),
    "min_completeness": setting(float, "SHARE", "Of the tasks, to keep a system. Default 0.95."),
    "coverage_slack": setting(int, "N", "How many tasks a group may fall short of its share."),
    "prices": setting(str, "FILE", "A price table as JSON, or with --server a stored version."),
    "seed": setting(int, "N", "Fixes the random draws."),
}
