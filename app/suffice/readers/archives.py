"""Zip, tar and compressed files, unpacked one member at a time and within a limit."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from tempfile import SpooledTemporaryFile
from typing import IO
lazy import tarfile
lazy import zipfile

from suffice import limits
from suffice.errors import InputError, LimitError, SufficeError
from suffice.readers.problems import size

MAX_GROWTH = 200
"""How many times its packed size an archive may unpack to, once past `FREE_BYTES`."""
FREE_BYTES = 128 * 2**20
_IN_MEMORY_BYTES = 32 * 2**20
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma", b"\x28\xb5/\xfd": "zstd"}

type Blocks = Iterator[bytes]


@dataclass
class Allowance:
    """How much one reading may still unpack."""

    packed: int = 0
    unpacked: int = 0

    def spend(self, count: int, name: str, unread: int = 0) -> None:
        """`unread` is how much of the packed input has not been unpacked yet."""
        self.unpacked += count
        if self.unpacked > limits.MAX_UNPACKED_BYTES:
            limit = size(limits.MAX_UNPACKED_BYTES)
        elif self.unpacked > max(FREE_BYTES, MAX_GROWTH * (self.packed - unread)):
            limit = f"{MAX_GROWTH} times its size"
        else:
            return
        raise LimitError(
            f"{name} unpacks to more than the limit of {limit}. Pack only the result files, or give"
            " the unpacked folder to the suffice command."
        )


def compression_of(head: bytes) -> str | None:
    return next((name for magic, name in _COMPRESSIONS.items() if head.startswith(magic)), None)


def members(
    stream: IO[bytes], head: bytes, name: str, allowance: Allowance, wanted: Callable[[str], bool]
) -> Iterator[tuple[str | None, IO[bytes] | None]]:
    """Each member's name and, if it is wanted, its content. A compressed file's has no name."""
    entries: Iterator[tuple[str | None, Blocks]]
    if module := compression_of(head):
        entries = iter([(None, _decompressed(stream, module, name, allowance))])
    else:
        entries = (_zip_entries if head.startswith(b"PK") else _tar_entries)(
            stream, name, allowance
        )
    with damaged(name):
        for member, blocks in entries:
            with spooled(blocks) if member is None or wanted(member) else nullcontext() as content:
                yield member, content


def open_zip(stream: IO[bytes], name: str) -> zipfile.ZipFile:
    with damaged(name):
        return zipfile.ZipFile(stream)


def zip_blocks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Blocks:
    """The zip reader stops at the declared size, but only after it has unpacked a whole chunk."""
    if entry.compress_type == zipfile.ZIP_BZIP2:
        raise InputError(f"{name} is a zip compressed with bzip2. Pack it as an ordinary zip.")
    is_bounded = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    with damaged(name):
        yield from blocks_of(archive.open(entry), 2**20 if is_bounded else 4096)


def blocks_of(stream: IO[bytes], length: int = 2**20) -> Blocks:
    while block := stream.read(length):
        yield block


@contextmanager
def spooled(blocks: Blocks) -> Generator[IO[bytes]]:
    """A seekable copy, in memory if it is small and otherwise in a file with no name."""
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as copy:
        for block in blocks:
            copy.write(block)
        yield copy


@contextmanager
def damaged(name: str) -> Generator[None]:
    """Around a library that parses a binary format: each has many errors for a broken file."""
    try:
        yield
    except BaseException as error:
        # A library written in Rust reports some broken files as a panic, which is no Exception.
        is_fault = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, SufficeError) or not is_fault:
            raise
        raise InputError(
            f"{name} can't be opened ({str(error)[:200]!a}). It may be cut off, damaged or"
            " locked with a password: save or copy it again."
        ) from None


def _decompressed(stream: IO[bytes], module: str, name: str, allowance: Allowance) -> Blocks:
    length = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    for block in blocks_of(import_module(f"compression.{module}").open(stream)):
        allowance.spend(len(block), name, unread=length - stream.tell())
        yield block


def _zip_entries(
    stream: IO[bytes], name: str, allowance: Allowance
) -> Iterator[tuple[str, Blocks]]:
    archive = open_zip(stream, name)
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    allowance.spend(sum(entry.file_size for entry in entries), name)
    for entry in sorted(entries, key=lambda entry: entry.filename):
        yield entry.filename, zip_blocks(archive, entry, name)


def _tar_entries(
    stream: IO[bytes], name: str, allowance: Allowance
) -> Iterator[tuple[str, Blocks]]:
    archive = tarfile.TarFile(fileobj=stream)
    for entry in filter(tarfile.TarInfo.isfile, archive):
        if entry.issparse():  # No other member is larger than the bytes that hold it.
            allowance.spend(entry.size, name)
        yield entry.name, blocks_of(tarfile.ExFileObject(archive, entry))
    # tarfile takes a cut between two members for the end.
    stream.seek(archive.offset)
    if stream.read(512) != bytes(512):
        raise InputError(f"{name} is cut off or damaged. Pack or copy it again.")
