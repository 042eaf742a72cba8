"""One file: what kind it is, and its bytes, lines or JSON."""

import gc
import io
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from pydantic_core import from_json
lazy import numpy as np

from suffice.errors import InputError, LimitError
from suffice.readers import archives
from suffice.readers.problems import shown, size

MAX_FILE_BYTES = 2**30
"""The most that is held in memory at once."""
MAX_JSON_VALUES = 25_000_000
MAX_FILES = 500_000

BOM = b"\xef\xbb\xbf"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(rb"\s*(\{|\[\s*[\[\]{\"])")
_HALF_EMOJI = re.compile(
    rb"\\ud(?<!\\\\ud)([89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]..\\ud)[c-f]\w\w)"
)
"""An escaped surrogate with no partner, which is how text cut off in an emoji is saved."""
_HEAD_BYTES = 2**16
_ZIP_ENTRY_BYTES = 46

Kind = Literal["text", "json", "parquet", "xlsx", "eval", "archive", "empty", "other"]


@dataclass(eq=False)
class File:
    """One file of a walk. One from an archive can be read only until the walk moves on."""

    name: str
    """What messages call it."""
    path: PurePosixPath
    """All that is known of its path, since formats name the system by its folder."""
    content: IO[bytes] | Path | str | None
    """A stream, or where it is on disk. None if its name says that it holds no data."""
    allowance: archives.Allowance
    chosen: bool = False
    """Whether the user named this very file, and not a folder or archive around it."""
    is_local: bool = False
    """Whether it lies on the user's own disk, unpacked."""

    def __post_init__(self) -> None:
        with self._open() as stream:
            self.head = stream.read(_HEAD_BYTES)
            self.size = stream.seek(0, os.SEEK_END)
        self.kind = self._kind()

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return io.BytesIO(self.head) if self.size == len(self.head) else self._open()

    def read(self) -> bytes:
        check_length(self.name, self.size)
        with self.open() as stream:
            return stream.read()

    @cached_property
    def json(self) -> Any:
        """The document, or the first record of JSON Lines. None for any other kind of file."""
        if self.is_json_lines:
            return self._first_record[0]
        return parse_json(self.read().removeprefix(BOM), self.name) if self.kind == "json" else None

    @property
    def is_json_lines(self) -> bool:
        return self.kind == "json" and bool(self._first_record)

    def records(self) -> Iterator[tuple[int, Any]]:
        """Each line of JSON Lines, as a stream, or item of an array, with its number from 1."""
        if not self.is_json_lines:
            yield from enumerate(self.json if isinstance(self.json, list) else [self.json], 1)
            return
        for numbers, lines in self.line_blocks(2**16):
            for number, line in zip(numbers, lines, strict=True):
                yield number, parse_json(line, f"{self.name}, line {number}")

    def line_blocks(self, length: int) -> Iterator[tuple[list[int], list[bytes]]]:
        """The lines that aren't blank, with their numbers, in blocks of about that many bytes."""
        with self.open() as stream:
            stream.seek(len(BOM) if self.head.startswith(BOM) else 0)
            first = 1
            while block := stream.read(length) + stream.readline(MAX_FILE_BYTES):
                check_length(self.name, len(block))
                lines = block.split(b"\n")
                kept = [i for i, line in enumerate(lines) if line and not line.isspace()]
                if kept:
                    yield [first + i for i in kept], [lines[i] for i in kept]
                first += len(lines) - 1

    @cached_property
    def _first_record(self) -> list[Any]:
        """The first line, if it is a whole object and others follow it."""
        lines = (line for _, block in self.line_blocks(1) for line in block)
        first = next(lines, b"")
        if re.match(rb"\s*\{", first) and first.rstrip().endswith(b"}") and next(lines, None):
            # A document's first line may happen to end an inner object.
            with suppress(InputError):
                return [parse_json(first, self.name)]
        return []

    def _open(self) -> AbstractContextManager[IO[bytes]]:
        if isinstance(self.content, Path | str):
            return open_local(self.content)
        stream = self.content or io.BytesIO()
        stream.seek(0)
        return nullcontext(stream)

    def _kind(self) -> Kind:
        """What its first bytes say that it is."""
        start = self.head.removeprefix(BOM)
        if self.content is None:
            return "other"
        if start.startswith(b"PK\x03\x04"):
            return self._zip_kind()
        if archives.compression_of(start) or start[257:262] == b"ustar":
            return "archive"
        if start.startswith(b"PAR1"):
            return "parquet"
        if not start.strip() and self.size == len(self.head):
            return "empty"
        is_json = _JSON_START.match(start) or self.path.suffix.lower() in JSON_SUFFIXES
        return "json" if is_json else "text"

    def _zip_kind(self) -> Kind:
        with self.open() as stream:
            if not self.is_local and self.size > _ZIP_ENTRY_BYTES * MAX_FILES:
                # Opening a zip lists all of its members in memory.
                check_count(sum(one.count(b"PK\x01\x02") for one in archives.blocks_of(stream)))
            names = set(archives.open_zip(stream, self.name).namelist())
        if "xl/workbook.xml" in names:
            return "xlsx"
        logged = "_journal/start.json" in names or {"header.json", "summaries.json"} <= names
        return "eval" if logged else "archive"


def open_local(path: Path | str) -> IO[bytes]:
    try:
        return open(path, "rb", _HEAD_BYTES)  # noqa: PTH123
    except OSError as error:
        raise InputError(f"{shown(path)} can't be read: {error.strerror}.") from None


def check_count(files: int) -> None:
    if files > MAX_FILES:
        raise LimitError(
            f"There are more files than the limit of {MAX_FILES:,}. Give only results."
        )


def check_length(name: str, length: int) -> None:
    if length > MAX_FILE_BYTES:
        limit = size(MAX_FILE_BYTES)
        raise LimitError(f"{name} is past the limit of {limit} for one file, unpacked. Split it.")


def parse_json(text: bytes, place: str) -> Any:
    """JSON, with the NaN, Infinity and halves of emoji that harnesses write."""
    if len(text) > MAX_JSON_VALUES and sum(count_bytes(text, b",[{")) > MAX_JSON_VALUES:
        raise LimitError(
            f"{place} is past the limit of {MAX_JSON_VALUES:,} values in one JSON document."
            " Split it, or save it as JSON Lines or CSV."
        )
    # Parsing makes no garbage, and looking for some would take most of a large document's time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return from_json(_HALF_EMOJI.sub(rb"\\ufffd", text))
    except ValueError as error:
        cut = "It seems to be cut off: save or copy it again" if "EOF" in str(error) else None
        remedy = cut or "Save it as strict JSON in UTF-8, with no comments or trailing commas"
        raise InputError(f"{place} is not valid JSON ({error}). {remedy}.") from None
    finally:
        if collecting:
            gc.enable()


def count_bytes(data: Any, wanted: bytes) -> list[int]:
    """How often each wanted byte occurs. It is several times as fast as bytes.count."""
    cells, counts = np.frombuffer(data, np.uint8), [0] * len(wanted)
    for start in range(0, len(cells), 2**17):
        for i, byte in enumerate(wanted):
            counts[i] += int(np.count_nonzero(cells[start : start + 2**17] == byte))
    return counts
