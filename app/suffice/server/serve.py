"""`suffice serve`: Postgres, a worker and the API, started and stopped together."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module

from suffice.errors import InputError, UnavailableError
from suffice.logs import configure_logs
from suffice.server.children import Child
from suffice.server.postgres import embedded_postgres
from suffice.settings import Settings, is_loopback
lazy from suffice.server.web import run_web
lazy from suffice.store.database import Database


def serve(settings: Settings, *, with_worker: bool = True) -> None:
    if not settings.api_key and not is_loopback(settings.host):
        raise InputError(
            f"Others can reach {settings.host}, so it needs an API key. Set SUFFICE_API_KEY to a"
            " long random text, such as the output of `openssl rand -hex 32`."
        )
    configure_logs(settings)
    # Leaving by an exception stops the children in order.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: sys.exit(0))

    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, settings.port))
        children = []
        url = _checked(settings.database_url.get_secret_value()) if settings.database_url else ""
        # The API loads while Postgres and the worker start, which only this thread may do.
        with ThreadPoolExecutor() as meanwhile:
            meanwhile.submit(import_module, "suffice.server.web")
            if not url:
                postgres = stack.enter_context(embedded_postgres(settings.data_dir))
                url, children = postgres.url, [postgres.child]
            if with_worker:
                children.append(_start_worker(url))
                stack.callback(children[-1].stop)

        run_web(settings, url, listener, children)


def _checked(url: str) -> str:
    """A bad URL is refused here, before the worker can say the same."""
    Database(url).check()
    return url


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise UnavailableError(
            f"Can't listen on {host}:{port}: {cause}. Choose another --host or --port."
        ) from None


def _start_worker(url: str) -> Child:
    # -P keeps the current folder off the import path.
    command = [sys.executable, "-P", "-m", "suffice", "worker"]
    return Child("worker", command, signal.SIGTERM, env={**os.environ, "SUFFICE_DATABASE_URL": url})
