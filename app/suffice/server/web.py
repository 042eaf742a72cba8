"""The web server, which also revives its sibling processes."""

import gc
import socket
import sys
from contextlib import closing
from threading import Thread

import uvicorn
from fastapi import FastAPI

from suffice.models.base import Model
from suffice.server.app import create_app
from suffice.server.children import Child
from suffice.settings import Settings
from suffice.store.database import Database
from suffice.store.migrate import migrate

DRAIN_SECONDS = 10
_TICKS_A_SECOND = 10


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI, children: list[Child]) -> None:
        config = uvicorn.Config(
            app, log_config=None, access_log=False, timeout_graceful_shutdown=DRAIN_SECONDS
        )
        super().__init__(config)
        self._app, self._children = app, children

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_A_SECOND == 0:
            for child in self._children:
                child.revive()
        self._app.state.watcher.closing = await super().on_tick(counter)
        return bool(self._app.state.watcher.closing)


def run_web(settings: Settings, url: str, listener: socket.socket, children: list[Child]) -> None:
    with closing(Database(url)) as database:
        migrate(database)
        app = create_app(settings, database)
        # A quick request takes the GIL several times, and by default waits 5 ms for it each time.
        sys.setswitchinterval(0.0005)
        # What is loaded by now stays for good, and walking it would pause requests.
        gc.freeze()
        # Every request waits for a collection, so each must be small.
        gc.set_threshold(10_000)
        Thread(target=_build_validators, args=[Model]).start()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"http://{host}:{listener.getsockname()[1]}"
        print(f"Suffice is at {address} (API reference: {address}/docs)", flush=True)
        _Server(app, children).run([listener])


def _build_validators(parent: type[Model]) -> None:
    """Models put this off until their first use, which a request would have to wait for."""
    for model in parent.__subclasses__():
        model.model_rebuild()
        _build_validators(model)
