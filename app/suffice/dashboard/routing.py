"""Pages are the API's kind of route, with the same roles and transaction, and errors as HTML."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response

from suffice.api import problems
from suffice.api.routing import Route, api_router
from suffice.dashboard.replies import problem_page


class PageRoute(Route):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        respond = super().get_route_handler()

        async def handle(request: Request) -> Response:
            try:
                return await respond(request)
            except Exception as error:
                return problem_page(request, problems.problem_for(error))

        return handle


def page_router() -> APIRouter:
    router = api_router("dashboard", prefix="")
    router.route_class, router.include_in_schema = PageRoute, False
    return router
