"""How a route is declared, and what happens around each one."""

from asyncio import Lock
from collections.abc import Callable, Coroutine, Hashable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, get_args
from weakref import WeakValueDictionary

from fastapi import APIRouter, Depends, Request, Response, params
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.routing import Match
from starlette.types import Scope

from suffice.api import problems
from suffice.api.checks import Accepted, complete, limited, refuse_stray_input
from suffice.api.guard import READS
from suffice.api.ledger import Ledger
from suffice.errors import AccessError
from suffice.models.access import Caller, Role
from suffice.models.stored import ACTIVE
from suffice.store.cache import Cache
from suffice.store.tables.base import JobRecord

type Handler = Callable[[Request], Coroutine[Any, Any, Response]]

MAX_JSON_BYTES = 32 * 2**20
MAX_UPLOAD_FILES = 50_000

_replies: Cache[bytes] = Cache(64 * 2**20, entries=10_000)
_making: WeakValueDictionary[Hashable, Lock] = WeakValueDictionary()


def api_router(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=Route,
        responses=problems.RESPONSES,
        dependencies=[Depends(refuse_stray_input)],
        generate_unique_id_function=lambda route: route.name,
    )


def allow[Endpoint: Callable[..., Any]](*roles: Role) -> Callable[[Endpoint], Endpoint]:
    """Name the roles that may call a route. "viewer" admits any key, and admins may call all."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["roles"] = roles
        return endpoint

    return mark


def follows[Endpoint: Callable[..., Any]](table: type[JobRecord]) -> Callable[[Endpoint], Endpoint]:
    """Mark a GET whose JSON, the same for all callers, changes only as its `{id}` progresses."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["follows"] = table
        return endpoint

    return mark


def followed(request: Request) -> Any:
    """The state of the job that this request's route `follows`, if that has just been read."""
    return getattr(request.state, "job", None)


class Route(APIRoute):
    """Checks the role before reading the body, and keeps all of a request in one transaction."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        if "roles" not in vars(endpoint):
            raise TypeError(f"{path} needs @allow(...) under its route decorator")
        wanted = vars(endpoint)["roles"]
        self.roles = [role for role in get_args(Role) if Caller(name="", role=role).has(*wanted)]
        options["openapi_extra"] = {"x-roles": self.roles, **(options.get("openapi_extra") or {})}
        self._follows: type[JobRecord] | None = vars(endpoint).get("follows")
        if not iscoroutinefunction(endpoint):
            endpoint = _in_thread(endpoint)
        super().__init__(path, endpoint, **options)

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        # Each request is offered to most routes, and FastAPI takes long to say no for a subclass.
        return super().matches(scope) if self.path_regex.match(scope["path"]) else (Match.NONE, {})

    def get_route_handler(self) -> Handler:
        respond = super().get_route_handler()
        is_upload = bool(self.body_field and isinstance(self.body_field.field_info, params.Form))
        self.accepted = Accepted.by(self)

        async def handle(request: Request) -> Response:
            async with Ledger(request, is_upload) as ledger:
                try:
                    self._check_role(request.state.caller.role)
                    if earlier := await ledger.earlier_reply():
                        return earlier
                    response = await answer(request)
                except AccessError:
                    await ledger.record_refusal()
                    raise
                is_plain_read = request.method in READS and "viewer" in self.roles
                return response if is_plain_read else await ledger.record(response)

        async def answer(request: Request) -> Response:
            if self._follows:
                return await _kept_reply(request, self._follows, respond)
            if not is_upload:
                return await respond(limited(request, MAX_JSON_BYTES))
            return await respond(
                complete(limited(request, request.app.state.settings.max_upload_bytes))
            )

        return handle

    def _check_role(self, role: Role) -> None:
        if role not in self.roles:
            needed = " or ".join(self.roles)
            raise AccessError(f"This key's role is {role}. Use one with the role {needed}.")


def _in_thread(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """FastAPI would hand over to a thread twice: to call it, and to check its reply."""

    @wraps(endpoint)
    async def run(**arguments: Any) -> Any:
        return await run_in_threadpool(endpoint, **arguments)

    return run


async def _kept_reply(request: Request, table: type[JobRecord], respond: Handler) -> Response:
    """The reply from memory, if the record is just as far as it was when that was made."""
    job = await request.app.state.watcher.state(table, request.path_params["id"])
    if job is None or (job.status in ACTIVE and "wait" in request.query_params):
        return await respond(request)
    url = str(request.url)
    request.state.job, key = job, (url, job.status, job.progress)
    # When a report ends, all who poll it ask for the same large reply, and one makes it.
    async with _making.setdefault(key, Lock()):
        if body := _replies.peek(key):
            return Response(body, media_type="application/json")
        response = await respond(request)
        _replies.get(key, lambda: bytes(response.body), len(url) + len(response.body))
        return response
