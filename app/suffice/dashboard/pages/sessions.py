"""Signing in with an API key, and signing out."""

import re
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from suffice.api.checks import limited
from suffice.api.deps import CurrentDatabase, CurrentSettings, Db
from suffice.api.guard import caller_with
from suffice.api.routing import allow
from suffice.dashboard.replies import go_to, page
from suffice.dashboard.routing import page_router
from suffice.store.sessions import COOKIE, LIFETIME, end_session, start_session

router = page_router()

MAX_FORM_BYTES = 4096
# Browsers read //host and /\host as another site.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


async def _entered_key(request: Request) -> str:
    """Anyone may send this form, so little of it is read."""
    async with limited(request, MAX_FORM_BYTES).form(max_files=0) as form:
        return str(form.get("key", "")).strip()


@router.get("/sign-in")
@allow("viewer")
def sign_in_page(request: Request, settings: CurrentSettings) -> Response:
    return page(request, "sign_in.html") if settings.api_key else RedirectResponse("/", 303)


@router.post("/sign-in")
@allow("viewer")
def sign_in(
    request: Request,
    key: Annotated[str, Depends(_entered_key)],
    settings: CurrentSettings,
    database: CurrentDatabase,
    db: Db,
    next: str = "/",
) -> Response:
    caller = caller_with(key, settings, database)
    if not caller or not settings.api_key:
        raise HTTPException(401, "This key is unknown or revoked.")
    # For the audit log.
    request.state.caller = caller
    reply = RedirectResponse(next if _OWN_PATH.fullmatch(next) else "/", 303)
    # A reply that may be stored would be kept for retries, token and all.
    reply.headers["Cache-Control"] = "no-store"
    reply.set_cookie(
        COOKIE,
        start_session(db, caller, settings.api_key.get_secret_value()),
        max_age=int(LIFETIME.total_seconds()),
        httponly=True,
        samesite="lax",
        # Behind a proxy, only the browser knows that it uses HTTPS.
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
    )
    return reply


@router.post("/sign-out")
@allow("viewer")
def sign_out(request: Request, settings: CurrentSettings, db: Db) -> Response:
    if settings.api_key:
        end_session(db, request.cookies.get(COOKIE, ""), settings.api_key.get_secret_value())
    reply = go_to(request, "/sign-in")
    reply.delete_cookie(COOKIE)
    return reply
