"""The embedded Postgres: a child process that is reached only through a private socket."""

import shutil
import signal
import subprocess
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from suffice.errors import UnavailableError
from suffice.server.account import hand_over, reachable_binaries, reachable_folder, run_as
from suffice.server.children import Child
from suffice.server.data_folder import (
    claim,
    has_database,
    removed_on_failure,
    runtime_folder,
    socket_folder,
)

START_SECONDS = 120

_TUNING = ["timezone=UTC", "max_wal_size=4GB", "max_connections=200", "log_error_verbosity=terse"]
# A failed statement may quote users' data.
_QUIET = ["log_min_error_statement=panic", "log_checkpoints=off"]


@dataclass
class Postgres:
    url: str
    child: Child


@contextmanager
def embedded_postgres(data_dir: Path, *, tentative: bool = False) -> Generator[Postgres]:
    """Run Postgres on a data folder, which is made if need be.

    If the block fails, a `tentative` start removes the database that it made. (A start that
    itself fails leaves its log.)
    """
    with ExitStack() as stack:
        try:
            had_folder = data_dir.exists()
            lock = claim(data_dir, stack)
            is_new = not has_database(data_dir)
            undo = stack.enter_context(ExitStack())
            postgres = _start(data_dir.absolute(), lock, stack)
        except OSError as error:
            raise UnavailableError(
                f"The database can't start in {data_dir}: {error}. Choose another --data-dir, or"
                " set SUFFICE_DATABASE_URL."
            ) from None
        if tentative and is_new:
            undo.enter_context(removed_on_failure(data_dir, had_folder))
        yield postgres


def running_url(data_dir: Path) -> str | None:
    """The URL of the Postgres that another process is running on this folder, if one is."""
    folder = socket_folder(data_dir)
    return _url(folder) if folder else None


def _start(data_dir: Path, lock: int, stack: ExitStack) -> Postgres:
    runtime = runtime_folder(data_dir, stack)
    binaries = reachable_binaries(runtime)
    hand_over(runtime)
    cluster, log_path = data_dir / "postgres", data_dir / "postgres.log"
    log_file = stack.enter_context(log_path.open("w"))
    options = {"stdout": log_file, "stderr": log_file, "cwd": "/", "env": {}, **run_as()}

    if not cluster.exists():
        # Made under another name, so that an interrupted first start leaves nothing half done.
        draft = data_dir / "postgres.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        hand_over(draft)
        path, descriptor = reachable_folder(draft, stack)
        flags = ["--username=suffice", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        command = [f"{binaries}/initdb", "-D", path, *flags]
        if subprocess.run(command, pass_fds=[descriptor], **options).returncode:
            raise _failure(log_path)
        draft.rename(cluster)

    # Postgres inherits the lock, so holding it proves that this file is stale.
    (cluster / "postmaster.pid").unlink(missing_ok=True)
    path, descriptor = reachable_folder(cluster, stack)
    flags = [f"--{setting}" for setting in _TUNING + _QUIET]
    command = [f"{binaries}/postgres", "-D", path, "-h", "", "-k", str(runtime), *flags]
    child = Child("postgres", command, signal.SIGINT, pass_fds=[descriptor, lock], **options)
    stack.callback(child.stop)

    deadline = time.monotonic() + START_SECONDS
    while not _is_ready(cluster):
        if not child.alive or time.monotonic() > deadline:
            raise _failure(log_path)
        time.sleep(0.01)
    return Postgres(_url(runtime), child)


def _url(folder: Path) -> str:
    return f"postgresql://suffice@/postgres?host={quote(str(folder))}&port=5432"


def _is_ready(cluster: Path) -> bool:
    with suppress(FileNotFoundError):
        return (cluster / "postmaster.pid").read_text().split()[-1:] == ["ready"]
    return False


def _failure(log_path: Path) -> UnavailableError:
    lines = log_path.read_text(errors="replace").splitlines()
    cause = next((line for line in lines if "FATAL" in line or "error" in line), "")
    return UnavailableError(f"The embedded Postgres did not start; see {log_path}. {cause}")
