"""The one place that decides who is calling. Every request passes through it."""

import hmac
from functools import partial
from urllib.parse import urlencode, urlsplit

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from suffice.api.lookup import Lookup
from suffice.errors import AccessError
from suffice.models.access import Caller
from suffice.settings import Settings, is_loopback
from suffice.store.database import Database
from suffice.store.keys import FIRST_ADMIN, find_callers, hash_secret
from suffice.store.sessions import COOKIE, find_session

OPEN_PATHS = ("/healthz", "/sign-in", "/assets/suffice.css", "/assets/suffice.js")
READS = ("GET", "HEAD", "OPTIONS")

_ANONYMOUS = Caller(name="anonymous", role="viewer")
_LOCAL = Caller(name="local", role="admin")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, database: Database) -> None:
        self.app, self.settings, self.database = app, settings, database
        self._callers = Lookup(partial(find_callers, database))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope)
            if not self.settings.api_key:
                _refuse_foreign_host(request)
            if request.method not in READS:
                self._refuse_cross_site(request)
            is_open = scope["path"] in OPEN_PATHS
            request.state.caller = _ANONYMOUS if is_open else await self._identify(request)
        await self.app(scope, receive, send)

    def _refuse_cross_site(self, request: Request) -> None:
        """Browsers say where a request comes from, and other clients send neither header."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if site:
            same_site = site in ("same-origin", "none")
        else:
            same_site = origin is None or origin.partition("://")[2] == request.headers.get("host")
        if not same_site and origin not in self.settings.cors_origins:
            raise AccessError(
                "A page on another site may not change anything here. To allow that site, add it"
                " to SUFFICE_CORS_ORIGINS."
            )

    async def _identify(self, request: Request) -> Caller:
        if secret := _presented_key(request):
            if _is_first_admin(secret, self.settings):
                return FIRST_ADMIN
            if caller := await self._callers.get(hash_secret(secret)):
                return caller
            raise _unauthorized("This API key is unknown or revoked.")
        if not self.settings.api_key:
            return _LOCAL
        if token := request.cookies.get(COOKIE):
            admin_key = self.settings.api_key.get_secret_value()
            if caller := await run_in_threadpool(find_session, self.database, token, admin_key):
                return caller
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            here = f"{request.url.path}?{request.url.query}".removesuffix("?")
            raise HTTPException(
                303, "Sign in.", {"Location": f"/sign-in?{urlencode({'next': here})}"}
            )
        raise _unauthorized("Send an API key, as Authorization: Bearer KEY.")


def caller_with(secret: str, settings: Settings, database: Database) -> Caller | None:
    """Whoever holds this key, if it is a valid one."""
    if _is_first_admin(secret, settings):
        return FIRST_ADMIN
    return next(iter(find_callers(database, [hash_secret(secret)]).values()), None)


def _is_first_admin(secret: str, settings: Settings) -> bool:
    admin_hash = hash_secret(settings.api_key.get_secret_value()) if settings.api_key else ""
    return hmac.compare_digest(hash_secret(secret), admin_hash)


def _refuse_foreign_host(request: Request) -> None:
    """With no key to ask for, this is what stops a web page that points its own name here."""
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        host = ""
    if not is_loopback(host):
        raise AccessError(
            "This server has no API key, so it answers only to localhost. To serve another name,"
            " set SUFFICE_API_KEY."
        )


def _presented_key(request: Request) -> str:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    # Basic is for a proxy in front, and a browser would go on sending it after a sign-out.
    return value.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")


def _unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
