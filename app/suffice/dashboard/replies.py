"""What the dashboard sends: pages, problems and redirects."""

import json
from functools import cache, partial
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from suffice.models.problem import Problem
from suffice.render.comparing import figures
from suffice.render.html.environment import Bundle, content_policy, create_environment
from suffice.store.sessions import COOKIE

_HERE = Path(__file__).parent
_ONE_LINE = 200
_OWN = "'self'"
_HEADERS = {
    "Content-Security-Policy": content_policy(
        _OWN, _OWN, f"connect-src {_OWN}", f"form-action {_OWN}"
    ),
    "Cache-Control": "no-store",
}

BUNDLES = {suffix: Bundle.of(suffix, _HERE) for suffix in ("css", "js")}
templates = create_environment(_HERE)
templates.globals["version"] = {kind: one.sha256.hex()[:12] for kind, one in BUNDLES.items()}
templates.globals["figures"] = figures


def _as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON: on one line, if it is short."""
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= _ONE_LINE else json.dumps(value, indent=2, ensure_ascii=False)


templates.filters.update(as_text=_as_text, query=partial(urlencode, doseq=True))


@cache
def compile_ahead() -> None:
    """Compiling takes longer than any page does, so it is not left to the first visitor."""
    names = sorted(templates.list_templates(), key=lambda name: "report" not in name)
    Thread(target=lambda: list(map(templates.get_template, names)), daemon=True).start()


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    is_signed_in = bool(request.app.state.settings.api_key) and COOKIE in request.cookies
    text = templates.get_template(template).render(
        path=request.url.path, user=request.state.caller, is_signed_in=is_signed_in, **values
    )
    # A trace may hold a lone surrogate, which UTF-8 can't carry.
    return HTMLResponse(text.encode(errors="replace"), status, _HEADERS)


def problem_page(request: Request, api_reply: Response) -> Response:
    problem = Problem.model_validate_json(bytes(api_reply.body))
    if _is_from_script(request):
        # The page shows the cause itself. An error status would be logged as a fault of the page.
        return Response(problem.detail, 200, {"X-Problem": str(problem.status)}, "text/plain")
    template = "sign_in.html" if problem.status == 401 else "problem.html"
    return page(request, template, problem.status, problem=problem)


def go_to(request: Request, path: str) -> Response:
    """The reply to a form. A script would follow a redirect unseen, so it is told instead."""
    return Response(None, 200 if _is_from_script(request) else 303, {"Location": path})


def _is_from_script(request: Request) -> bool:
    return "x-requested-with" in request.headers
