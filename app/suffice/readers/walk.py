"""Paths, uploads, folders and archives, as one stream of files."""

# Paths stay text, since a checkout has many files and a Path is slow to make.
# ruff: noqa: PTH100, PTH111, PTH112, PTH113

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from suffice.errors import InputError, LimitError
from suffice.readers.archives import Allowance, blocks_of, members, spooled
from suffice.readers.files import JSON_SUFFIXES, File, check_count, open_local
from suffice.readers.problems import shown

MAX_NESTING = 4
TASK_LIST_STEMS = ("tasks", "task_list", "task-list")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst")
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".xlsm", ".xls")
_DATA_SUFFIXES = (*JSON_SUFFIXES, *_TABLE_SUFFIXES, *_ARCHIVE_SUFFIXES, ".eval")
_CLUTTER = re.compile(r"(^|/)(\.[^./]|~\$|(__MACOSX|__pycache__|node_modules)(/|$))")


@dataclass(frozen=True)
class Upload:
    """A file that isn't at a path of its own. The name may be a relative path."""

    name: str
    content: bytes | IO[bytes] | Path


FileSource = str | os.PathLike[str] | Upload


def walk(sources: Iterable[FileSource], unwanted: re.Pattern[str] | None = None) -> Iterator[File]:
    """Every file, in a fixed order. Nothing is ever written under a name from an archive.

    A file in a folder or archive whose path matches `unwanted` is not opened.
    """
    for count, file in enumerate(_Walk(unwanted).files(sources), 1):
        check_count(count)
        yield file


class _Walk:
    def __init__(self, unwanted: re.Pattern[str] | None) -> None:
        self.unwanted, self.allowance, self.seen = unwanted, Allowance(), Counter[str]()

    def files(self, sources: Iterable[FileSource]) -> Iterator[File]:
        for source in sources:
            found = [self.uploaded(source)] if isinstance(source, Upload) else self.local(source)
            for file in found:
                self.allowance.packed += file.size
                yield from self.unpacked(file)

    def wants(self, path: str) -> bool:
        name = path.rpartition("/")[2].lower()
        is_data = name.endswith(_DATA_SUFFIXES) or name.rsplit(".", 1)[0] in TASK_LIST_STEMS
        return is_data and not self.shuns(path)

    def shuns(self, path: str) -> bool:
        return bool(self.unwanted and self.unwanted.search(f"/{path}"))

    def uploaded(self, upload: Upload) -> File:
        path = PurePosixPath(name := _relative(upload.name))
        # Browsers send no folders with single files, and many systems' are all results.json.
        self.seen[name] += 1
        if self.seen[name] > 1:
            path = path.with_name(f"{path.stem} ({self.seen[name]}){path.suffix}")
        content = io.BytesIO(given) if isinstance(given := upload.content, bytes) else given
        chosen = "/" not in name
        is_read = chosen or (self.wants(name) and not _CLUTTER.search(name))
        return File(str(path), path, content if is_read else None, self.allowance, chosen)

    def local(self, source: str | os.PathLike[str]) -> Iterator[File]:
        root = os.path.expanduser(Path(source))
        for local in self.paths_under(root) if os.path.isdir(root) else [root]:
            absolute = os.path.abspath(local).replace(os.sep, "/")
            self.seen[absolute] += 1
            if self.seen[absolute] > 1:
                continue
            name, path, chosen = shown(local), PurePosixPath(shown(absolute)), local == root
            if chosen and not os.path.isfile(local):  # A pipe can be read only once.
                with open_local(local) as pipe, spooled(blocks_of(pipe)) as copy:
                    yield File(name, path, copy, self.allowance, chosen)
            else:
                is_read = chosen or (self.wants(absolute) and os.path.isfile(local))
                yield File(name, path, local if is_read else None, self.allowance, chosen, True)

    def paths_under(self, folder: str) -> Iterator[str]:
        """An unwanted folder stands for all that it holds, which may be thousands of files."""
        try:
            entries = sorted(os.scandir(folder), key=lambda one: (one.is_dir(), one.name))
        except OSError as error:
            raise InputError(f"{shown(folder)} can't be read: {error.strerror}.") from None
        for entry in (entry for entry in entries if not _CLUTTER.search(entry.name)):
            if entry.is_dir(follow_symlinks=False) and not self.shuns(f"{entry.path}/"):
                yield from self.paths_under(entry.path)
            else:
                yield entry.path.removeprefix("./")

    def unpacked(self, file: File, depth: int = 0) -> Iterator[File]:
        if file.kind != "archive":
            yield file
            return
        if depth == MAX_NESTING:
            raise LimitError(f"{file.name} is past the limit of {MAX_NESTING} nested archives.")
        is_suffixed = file.path.suffix.lower() in _ARCHIVE_SUFFIXES
        bare = file.path.with_suffix("") if is_suffixed else file.path

        def wants(member: str) -> bool:
            return self.wants(f"{bare}/{_relative(member)}")

        with file.open() as stream:
            for member, content in members(stream, file.head, file.name, self.allowance, wants):
                if member is None:
                    inner = File(file.name, bare, content, self.allowance, file.chosen)
                elif _CLUTTER.search(path := _relative(member)):
                    continue
                else:
                    inner = File(f"{file.name}/{path}", bare / path, content, self.allowance)
                yield from self.unpacked(inner, depth + 1)


def _relative(name: str) -> str:
    parts = shown(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "upload"
