"""The routes that every kind of stored record shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, signature
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from suffice.api.deps import Db, Paging
from suffice.api.routing import allow
from suffice.api.waiting import waits_for
from suffice.models.access import Role
from suffice.models.base import Page
from suffice.store import records
from suffice.store.tables.base import JobRecord, Record


@dataclass
class Collection[AnyModel: BaseModel]:
    """A table's records under a path. Each `add_` method adds one route."""

    router: APIRouter
    path: str
    table: type[Record]
    model: type[AnyModel]

    def created(self, response: Response, row: Record) -> AnyModel:
        """The reply to the POST that made a record."""
        response.headers["Location"] = f"{self.router.prefix}{self.path}/{row.id}"
        return records.as_model(self.model, row)

    def add_list(self, item: type[BaseModel], role: Role = "viewer", **filters: Any) -> None:
        """Each filter names a column, and gives the type of the parameter that matches it."""

        @allow(role)
        def list_records(db: Db, paging: Paging, **given: Any) -> Any:
            rows = records.newest_first(self.table, **given)
            return paging.query(db, rows, partial(records.as_model, item))

        declared = signature(list_records)
        *fixed, _ = declared.parameters.values()
        optional = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind | None)
            for name, kind in filters.items()
        ]
        vars(list_records)["__signature__"] = declared.replace(parameters=fixed + optional)
        self.router.get(
            self.path,
            name=f"list_{self._noun}s",
            description="Newest first.",
            response_model=Page[item],  # type: ignore[valid-type]
        )(list_records)

    def add_get(self, role: Role = "viewer") -> None:
        @self.router.get(
            f"{self.path}/{{id}}",
            name=f"get_{self._noun}",
            response_model=self.model,
            dependencies=[waits_for(self.table)] if issubclass(self.table, JobRecord) else None,
        )
        @allow(role)
        def get_record(id: str, db: Db) -> Any:
            return records.read(db, self.model, self.table, id)

    def add_cancel(self, *roles: Role) -> None:
        table = self.table
        assert issubclass(table, JobRecord)

        @self.router.post(
            f"{self.path}/{{id}}/cancel", name=f"cancel_{self._noun}", response_model=self.model
        )
        @allow(*roles)
        def cancel_record(id: str, db: Db) -> Any:
            """Stop it, if it is queued or running."""
            return records.as_model(self.model, records.cancel(db, table, id))

    def add_delete(
        self, description: str, remove: Callable[[Session, str], None] | None = None
    ) -> None:
        @self.router.delete(
            f"{self.path}/{{id}}",
            name=f"delete_{self._noun}",
            description=description,
            status_code=204,
        )
        @allow("runner")
        def delete_record(id: str, db: Db) -> None:
            return remove(db, id) if remove else records.remove(db, self.table, id)

    @property
    def _noun(self) -> str:
        return self.table.noun.replace(" ", "_")
