"""A folder that lets an interrupted run go on, with nothing paid for twice."""

import fcntl
import hashlib
import json
import os
import re
from collections.abc import Generator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any

from suffice.errors import InputError
from suffice.models.tasks import TaskResult

RESULTS_FILE = "results.jsonl"


class Journal:
    """`results.jsonl` is a plain table that any command reads, and `run.json` says whose it is."""

    def __init__(self, folder: Path, file: IO[bytes]) -> None:
        self.folder, self._file = folder, file
        file.seek(0)
        # A crash can leave half a line.
        content = file.read()
        self._content = content[: content.rfind(b"\n") + 1]
        file.truncate(len(self._content))
        self.results = [TaskResult.parse(line) for line in self._content.splitlines()]
        path = folder / "run.json"
        self._notes: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}

    def belong_to(self, identity: dict[str, Any]) -> None:
        """`identity` is all that must be unchanged for earlier results to count."""
        saved = self._notes.get("identity", {})
        changed = [name for name, value in identity.items() if saved.get(name) != value]
        if changed and self.results:
            remedy = "To start afresh, delete it, or choose another system name or state folder."
            if changed == ["command"]:
                remedy += " To go on with the new command, add --same-system."
            raise InputError(
                f"{self.folder} holds results from a run that had another {', '.join(changed)}."
                f" {remedy}"
            )
        if changed:
            self._notes = {"identity": identity}

    def set_aside(self) -> None:
        """Keep the results under another name, and begin again."""
        names = (self.folder / f"results-{number}.jsonl" for number in count(1))
        next(name for name in names if not name.exists()).write_bytes(self._content)
        self._file.truncate(0)
        self.results, self._notes = [], {}

    def recall(self, name: str) -> Any:
        return self._notes.get(name)

    def note(self, **notes: Any) -> None:
        self._notes |= notes
        draft = self.folder / "run.json.new"
        draft.write_text(json.dumps(self._notes))
        draft.replace(self.folder / "run.json")

    def append(self, result: TaskResult) -> None:
        self._file.write(result.model_dump_json(exclude_none=True).encode() + b"\n")
        self._file.flush()
        os.fsync(self._file.fileno())


def default_folder(system: str) -> Path:
    name = re.sub(r"^\.|[^\w.-]", "_", system, flags=re.ASCII)[:100]
    if name != system:
        name += "-" + hashlib.sha256(system.encode()).hexdigest()[:8]
    return Path(".suffice", name)


@contextmanager
def open_journal(folder: Path | None) -> Generator[Journal | None]:
    if folder is None:
        yield None
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / RESULTS_FILE).open("a+b")
    except OSError as error:
        raise InputError(f"Can't keep the run's state in {folder}: {error.strerror}.") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            journal = Journal(folder, file)
        except BlockingIOError:
            raise InputError(f"Another runner is using {folder}. Give each its own.") from None
        except (ValueError, InputError) as error:
            raise InputError(f"The run's state in {folder} is damaged: {error}") from None
        yield journal
