"""Trying one task, with a command or with a Python function."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any, Protocol, Self

from suffice.errors import InputError
from suffice.models.tasks import TaskInfo, TaskResult
from suffice.runner.call import TimedOut, call

# How long a command has to clean up after SIGTERM.
GRACE_SECONDS = 3
_TAIL_BYTES = 2**20
_WHOLE_PLACEHOLDER = re.compile(r"(--?\w[\w-]*=)?\{(task|benchmark)\}")


class TaskFailed(Exception):
    """A try ended with no score."""


class Stopped(Exception):
    """The runner ended the try, so its outcome says nothing."""


class Worker(Protocol):
    def __call__(self, task: TaskInfo, timeout: float | None) -> Any:
        """A score, or a mapping with `score` and other columns. Threads may call it at once."""

    def stop(self) -> None:
        """End the tries that are under way, if that can be done."""


class CommandWorker:
    """Runs a program with no shell. Its last line of output is the score, or a JSON object."""

    def __init__(self, command: str | Sequence[str], exit_code: bool = False) -> None:
        try:
            self.arguments = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise InputError(f"The command can't be split into words: {error}.") from None
        if not self.arguments or not shutil.which(self.arguments[0]):
            raise InputError(f"The command's program was not found: {self.arguments[:1]}.")
        for argument in self.arguments:
            # Inside a longer argument, such as the script of `sh -c`, an id could become code.
            if re.search(r"(?<!\$)\{task\}", argument) and not _WHOLE_PLACEHOLDER.fullmatch(
                argument
            ):
                raise InputError(
                    f"{{task}} must be an argument of its own, or follow --flag=, and {argument!r}"
                    ' is neither. In a script, use the environment variable "$SUFFICE_TASK".'
                )
        self._exit_code = exit_code
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    @classmethod
    def calling(cls, function: str) -> Self:
        """Calls MODULE:FUNCTION in a process of its own."""
        if not re.fullmatch(r"[\w.]+", function.replace(":", ".", 1)):
            raise InputError(
                f"--call takes MODULE:FUNCTION, such as my.agent:solve, not {function!r}."
            )
        return cls([sys.executable, "-m", "suffice.runner.call", function])

    def __call__(self, task: TaskInfo, timeout: float | None) -> Any:
        with TemporaryFile() as out, TemporaryFile() as err:
            process = self._start(task, out, err)
            try:
                _within(timeout, process.wait)
            except TimedOut:
                _end([process])
                raise
            finally:
                with self._lock:
                    self._running.discard(process)
            if self._stopped:
                raise Stopped
            if self._exit_code and process.returncode in (0, 1):
                return 1 - process.returncode
            if process.returncode:
                raise TaskFailed(f"exit code {process.returncode}: {_last_line(err)}")
            return _parse(_last_line(out))

    def stop(self) -> None:
        with self._lock:
            self._stopped, running = True, list(self._running)
        _end(running)

    def _start(self, task: TaskInfo, out: IO[bytes], err: IO[bytes]) -> subprocess.Popen[bytes]:
        values = {"task": task.task, "benchmark": task.benchmark, "group": task.group}
        arguments = [
            (match[1] or "") + values[match[2]]
            if (match := _WHOLE_PLACEHOLDER.fullmatch(argument))
            else argument
            for argument in self.arguments
        ]
        variables = {f"SUFFICE_{name.upper()}": value for name, value in values.items()}
        # The program is often an agent that runs what a model writes. It has no use for our key.
        inherited = {name: value for name, value in os.environ.items() if name != "SUFFICE_API_KEY"}
        with self._lock:
            if self._stopped:
                raise Stopped
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=inherited | variables,
                # A group of its own, so that its children end with it.
                process_group=0,
            )
            self._running.add(process)
        return process


class FunctionWorker:
    """Calls `function(task_id)`, and passes `benchmark` too if the function names it.

    Python can't end a thread: a plain function that times out is left to finish unheard. An
    async one is cancelled.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, task: TaskInfo, timeout: float | None) -> Any:
        return _within(timeout, lambda: call(self._function, task.task, task.benchmark, timeout))

    def stop(self) -> None:
        """Calls that are under way finish, and their results are kept."""


def in_background(function: Callable[[], Any]) -> Future[Any]:
    """Unlike an executor's thread, this one doesn't keep an interrupted process alive."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def _within(timeout: float | None, function: Callable[[], Any]) -> Any:
    if timeout is None:
        return function()
    future = in_background(function)
    if not wait([future], timeout).done:
        raise TimedOut
    return future.result()


def _end(processes: list[subprocess.Popen[bytes]]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
        wait([in_background(process.wait) for process in processes], GRACE_SECONDS)


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return file.read().decode(errors="replace").strip().rpartition("\n")[2].strip()


def _parse(line: str) -> Any:
    try:
        if line.startswith("{"):
            return json.loads(line)
        return TaskResult.parse({"task": "", "score": line.strip('"')}).score
    except ValueError, InputError:
        raise TaskFailed(
            "the last line of output must be a score from 0 to 1, or a JSON object,"
            f" not {line[:200]!r}"
        ) from None
