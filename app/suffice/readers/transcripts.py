"""The harnesses whose files keep what the agent did, for graders that want to read it."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

from suffice.models.reading import ReadOptions
from suffice.readers.files import File
from suffice.readers.problems import expected_shape
lazy from suffice.readers.harnesses import HARNESSES
lazy from suffice.readers.part import Row, Run


def has_transcripts(file: File) -> bool:
    record = file.json[0] if isinstance(file.json, list) and file.json else file.json
    # A first look, so that other files are told without loading the harnesses and pandas.
    may_be = isinstance(record, dict) and not {"eval", "info", "reward_info"}.isdisjoint(record)
    return (may_be or file.kind == "eval") and any(_harnesses(file))


def transcripts(file: File, options: ReadOptions) -> Iterator[tuple[Run, Row, Any]]:
    """Each attempt's run, its row, and the harness's own record of it.

    Once every file is read, `name_systems` settles each run's `system` and each row's `trial`.
    """
    harness = next(_harnesses(file))
    with expected_shape(file.name, harness.FORMAT):
        yield from harness.transcripts(file, options)


def _harnesses(file: File) -> Iterator[ModuleType]:
    return (one for one in HARNESSES if hasattr(one, "transcripts") and one.matches(file))
