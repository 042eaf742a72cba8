"""The API, put together."""

import asyncio
import warnings
from asyncio import Semaphore
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from importlib.metadata import version
from types import ModuleType

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from pydantic.warnings import UnsupportedFieldAttributeWarning

from suffice.api import problems, routes
from suffice.api.guard import Guard
from suffice.api.observer import Observer
from suffice.api.reference import add_reference
from suffice.api.routing import MAX_JSON_BYTES, MAX_UPLOAD_FILES
from suffice.api.waiting import Watcher
from suffice.discovery import modules_of
from suffice.settings import Settings
from suffice.store.database import POOL_SIZE, Database

# Each upload being read holds its table in memory. Others wait their turn, on disk.
UPLOADS_AT_ONCE = 4


def create_api(settings: Settings, database: Database) -> FastAPI:
    # FastAPI silences this while it builds a validator, but ours are built later, on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app = FastAPI(
        title="Suffice",
        summary="How few benchmark tasks reach the same decisions as the full run.",
        version=version("suffice"),
        docs=None,
        lifespan=_lifespan,
        exception_handlers=dict.fromkeys(problems.EXPECTED, problems.handle),
        form_limits={"max_files": MAX_UPLOAD_FILES, "max_part_size": MAX_JSON_BYTES},
    )
    app.state.settings, app.state.database = settings, database
    app.state.slots, app.state.upload_slots = Semaphore(POOL_SIZE), Semaphore(UPLOADS_AT_ONCE)
    app.state.watcher = Watcher(database)
    add_routes(app, routes)

    app.add_middleware(Guard, settings=settings, database=database)
    app.add_middleware(Observer)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Location", "X-Request-ID"],
        )
    add_reference(app)
    return app


def add_routes(app: FastAPI, package: ModuleType) -> None:
    """`include_router` would build each route a second time, during its first request."""
    routers = [module.router for module in modules_of(package)]
    # Routes are tried in turn, and most requests poll a report or ask about one.
    routers.sort(key=lambda router: "reports" not in router.tags)
    app.routes.extend(route for router in routers for route in router.routes)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncGenerator[None]:
    listening = asyncio.create_task(app.state.watcher.listen())
    yield
    listening.cancel()
    await asyncio.wait([listening])
