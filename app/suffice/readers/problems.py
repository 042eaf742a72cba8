"""How the readers word what they can't use."""

import json
import re
from collections.abc import Generator, Iterable
from contextlib import contextmanager

from suffice.errors import InputError


class NotResultsError(InputError):
    """A file holds no results. Among other files it is skipped, where a broken one is refused."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name}: {reason}")
        self.name, self.reason = name, reason


@contextmanager
def expected_shape(name: str, format: str) -> Generator[None]:
    """Around code that trusts a harness's file to have the fields that the harness writes."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        fault = (
            f"the field {error} is missing" if isinstance(error, KeyError) else ascii(str(error))
        )
        raise InputError(
            f"{name} looks like {format} output, but is not as {format} writes it: {fault[:200]}."
            " Give the file unedited, or a plain table."
        ) from None


def quoted(value: object) -> str:
    """A user's value in a message: short, and with control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 120 else f"{text[:117]}...")


def some(values: Iterable[object], most: int = 5) -> str:
    listed = list(values)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(map(quoted, listed[:most])) + more


def shown(path: object) -> str:
    """A file's name without control characters or undecodable bytes."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", str(path))


def size(count: int) -> str:
    return f"{count / 2**30:g} GiB" if count >= 2**30 else f"{count / 2**20:.0f} MiB"


def option(name: str, value: object) -> str:
    """A read option in a remedy. Commands, uploads and Python all take its value as JSON."""
    return f"the `{name}` option to {json.dumps(value, ensure_ascii=False)}"
