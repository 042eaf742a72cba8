"""The first page, the lists, and the styles and scripts."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from suffice.api.deps import Db
from suffice.api.routing import allow
from suffice.dashboard.listings import KINDS, entries
from suffice.dashboard.replies import BUNDLES, page
from suffice.dashboard.routing import page_router

router = page_router()

RECENT, PAGE_ROWS = 5, 50


@router.get("/")
@allow("viewer")
def home_page(request: Request, db: Db) -> Response:
    recent = {kind: entries(db, kind, RECENT) for kind in ("reports", "datasets", "runs", "gates")}
    return page(request, "home.html", recent=recent)


@allow("viewer")
def list_page(
    request: Request, db: Db, offset: Annotated[int, Query(ge=0, le=10**9)] = 0
) -> Response:
    kind = request.url.path.rpartition("/")[2]
    rows = entries(db, kind, PAGE_ROWS + 1, offset)
    return page(request, "list.html", kind=kind, rows=rows, offset=offset, size=PAGE_ROWS)


for _kind in KINDS:
    router.get(f"/{_kind}")(list_page)


@router.get("/assets/suffice.{suffix}")
@allow("viewer")
async def asset(suffix: Literal["css", "js"]) -> Response:
    """Pages ask for it by its hash, so a browser may keep it."""
    media_type = "text/css" if suffix == "css" else "text/javascript"
    return Response(BUNDLES[suffix].text, 200, {"Cache-Control": "max-age=31536000"}, media_type)
