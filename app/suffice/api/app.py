"""The API, put together."""

import asyncio
import warnings
from asyncio import Semaphore
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from importlib.metadata import version
from types import ModuleType
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from pydantic.warnings import UnsupportedFieldAttributeWarning

from suffice.api import problems, routes
from suffice.api.guard import Guard
from suffice.api.observer import Observer
from suffice.api.routing import MAX_JSON_BYTES, MAX_UPLOAD_FILES
from suffice.api.waiting import Watcher
from suffice.discovery import modules_of
from suffice.models.problem import Problem
from suffice.settings import Settings
from suffice.store.database import POOL_SIZE, Database

# Each upload being read holds its table in memory. Others wait their turn, on disk.
UPLOADS_AT_ONCE = 4


def create_api(settings: Settings, database: Database) -> FastAPI:
    # FastAPI silences this while it builds a validator, but ours are built later, on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app = FastAPIOffline(
        title="Suffice",
        summary="How few benchmark tasks reach the same decisions as the full run.",
        version=version("suffice"),
        # ReDoc calls a CDN.
        redoc_url=None,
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
    _complete_openapi(app)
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


def _complete_openapi(app: FastAPI) -> None:
    """Add what the middleware does, which FastAPI can't see."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}] + ([] if app.state.settings.api_key else [{}])
        schema["paths"]["/healthz"]["get"]["security"] = []
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
