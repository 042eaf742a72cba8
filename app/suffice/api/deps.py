"""What a route can ask for by annotating a parameter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from sqlalchemy import Select
from sqlalchemy.orm import Session

from suffice.api.ledger import Ledger
from suffice.models.access import Caller
from suffice.models.base import Page
from suffice.settings import Settings
from suffice.store.database import Database

MAX_PAGE_ITEMS = 10_000


# These are async only because FastAPI would otherwise give each a thread.
async def _session(request: Request) -> Session:
    ledger: Ledger = request.state.ledger
    return await ledger.session()


async def _settings(request: Request) -> Any:
    return request.app.state.settings


async def _database(request: Request) -> Any:
    return request.app.state.database


async def _caller(request: Request) -> Any:
    return request.state.caller


@dataclass
class Pager:
    request: Request
    offset: int
    limit: int

    def page[Item](self, items: Sequence[Item]) -> Page[Item]:
        """A page, from up to `limit + 1` items that start at `offset`."""
        following = self.request.url.include_query_params(offset=self.offset + self.limit)
        return Page(
            items=list(items[: self.limit]),
            next=str(following) if len(items) > self.limit else None,
        )

    def of[Item](self, everything: Sequence[Item]) -> Page[Item]:
        return self.page(everything[self.offset : self.offset + self.limit + 1])

    def query[Item](
        self, db: Session, rows: Select[Any], show: Callable[[Any], Item]
    ) -> Page[Item]:
        found = db.scalars(rows.offset(self.offset).limit(self.limit + 1))
        return self.page([show(row) for row in found])


async def _pager(
    request: Request,
    offset: Annotated[int, Query(ge=0, le=10**12)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ITEMS)] = 100,
) -> Pager:
    return Pager(request, offset, limit)


Db = Annotated[Session, Depends(_session)]
"""The request's transaction. It commits before the reply is sent, and never for a plain GET."""
CurrentSettings = Annotated[Settings, Depends(_settings)]
CurrentDatabase = Annotated[Database, Depends(_database)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
Paging = Annotated[Pager, Depends(_pager)]
