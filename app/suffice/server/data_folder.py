"""The embedded database's folder, which one process holds at a time."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from suffice.errors import UnavailableError

LOCK = "suffice.lock"
LOCK_SECONDS = 5


def has_database(data_dir: Path) -> bool:
    return os.access(data_dir / "postgres", os.F_OK)


def socket_folder(data_dir: Path) -> Path | None:
    """Where Postgres listens, if some process is running it on this folder."""
    with suppress(OSError), (data_dir / LOCK).open() as lock:
        if not _try_lock(lock.fileno()):
            return (data_dir / "socket").readlink()
    return None


def claim(data_dir: Path, stack: ExitStack) -> int:
    """Lock the folder, and return the lock's descriptor."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The lock file comes first, so without it these names belong to something else.
    taken = [*data_dir.glob("postgres*"), *data_dir.glob("socket")]
    if taken and not (data_dir / LOCK).exists():
        raise UnavailableError(f"{taken[0]} is not Suffice's. Choose an empty --data-dir.")
    descriptor = stack.enter_context((data_dir / LOCK).open("a")).fileno()
    # The Postgres of a server that was just killed needs a moment to stop.
    deadline = time.monotonic() + LOCK_SECONDS
    while not _try_lock(descriptor):
        if time.monotonic() > deadline:
            raise UnavailableError(
                f"Another Suffice is using {data_dir}. Stop it, or choose another --data-dir."
            )
        time.sleep(0.05)
    return descriptor


def runtime_folder(data_dir: Path, stack: ExitStack) -> Path:
    """A private folder with a path short enough for a socket. `socket` links to it.

    It keeps its name from one start to the next, so that other workers find it again.
    """
    link = data_dir / "socket"
    try:
        folder = link.readlink()
        if folder.parent != Path("/tmp") or not folder.name.startswith("suffice-"):
            raise FileNotFoundError
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="suffice-", dir="/tmp"))
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    return folder


@contextmanager
def removed_on_failure(data_dir: Path, had_folder: bool) -> Generator[None]:
    try:
        yield
    except BaseException:
        shutil.rmtree(data_dir / "postgres")
        for name in ("postgres.log", "socket", LOCK):
            (data_dir / name).unlink(missing_ok=True)
        if not had_folder:
            data_dir.rmdir()
        raise


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
