"""The dashboard, added to the API's app."""

from fastapi import FastAPI, Request, Response

from suffice.api import problems
from suffice.api.app import add_routes
from suffice.dashboard import pages
from suffice.dashboard.replies import compile_ahead, problem_page


def mount(app: FastAPI) -> None:
    add_routes(app, pages)
    app.add_exception_handler(404, _not_found)
    compile_ahead()


async def _not_found(request: Request, error: Exception) -> Response:
    problem = problems.problem_for(error)
    is_browser = "text/html" in request.headers.get("accept", "")
    is_api = request.url.path.startswith("/v1/")
    return problem_page(request, problem) if is_browser and not is_api else problem
