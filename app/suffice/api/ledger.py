"""A request's transaction, with the audit entry and the receipt that commit along with it."""

from contextlib import AsyncExitStack
from typing import Self

from fastapi import Request, Response
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool

from suffice.store.keys import hash_secret
from suffice.store.tables.access import AuditRow, ReceiptRow


class Ledger:
    def __init__(self, request: Request, is_upload: bool) -> None:
        self._request = request
        self._slots = request.app.state.upload_slots if is_upload else request.app.state.slots
        self._cleanup = AsyncExitStack()
        self._db: Session | None = None
        self._receipt_id = _receipt_id(request)
        request.state.ledger = self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        # The cycle would leave the whole request to the garbage collector.
        del self._request.state.ledger
        async with self._cleanup:
            if self._db and self._db.in_transaction():
                await run_in_threadpool(self._db.close)

    async def session(self) -> Session:
        if self._db is None:
            # Waiting here, and not in a thread, leaves the threads to those who hold connections.
            await self._cleanup.enter_async_context(self._slots)
            self._db = self._request.app.state.database.session()
        assert self._db is not None
        return self._db

    async def earlier_reply(self) -> Response | None:
        """The reply that an earlier try of this request was given, or should have been."""
        return await run_in_threadpool(self._find_receipt) if self._receipt_id else None

    async def record(self, response: Response) -> Response:
        """Commit, unless another try of the same request has done so first."""
        db = await self.session()
        committed = await run_in_threadpool(self._commit, db, response)
        return response if committed else await self.earlier_reply() or response

    async def record_refusal(self) -> None:
        """Undo whatever the request did, and commit only its audit entry."""
        await run_in_threadpool((await self.session()).rollback)
        await self.record(Response(status_code=403))

    def _find_receipt(self) -> Response | None:
        with self._request.app.state.database.transaction() as db:
            row = db.get(ReceiptRow, self._receipt_id)
            return Response(row.body, row.status, row.headers) if row else None

    def _commit(self, db: Session, response: Response) -> bool:
        request, caller = self._request, self._request.state.caller
        if not self._keep_receipt(db, response):
            db.rollback()
            return False
        if request.method == "DELETE" and response.status_code < 400:
            for id in request.path_params.values():
                mentions = func.pg_catalog.position(ReceiptRow.body, str(id).encode()) > 0
                db.execute(delete(ReceiptRow).where(mentions))
        entry = AuditRow(
            caller=caller.name,
            role=caller.role,
            key_id=caller.key_id,
            method=request.method,
            path=request.scope["raw_path"].decode("latin-1"),
            status=response.status_code,
            location=response.headers.get("location"),
            request_id=request.state.request_id,
        )
        db.add(entry)
        db.commit()
        return True

    def _keep_receipt(self, db: Session, response: Response) -> bool:
        is_secret = response.headers.get("cache-control") == "no-store"
        body = getattr(response, "body", None)
        if not self._receipt_id or is_secret or body is None or response.status_code >= 400:
            return True
        db.flush()
        if db.scalar(select(func.pg_current_xact_id_if_assigned())) is None:
            # The request wrote nothing, so repeating it is harmless.
            return True
        receipt = insert(ReceiptRow).values(
            id=self._receipt_id,
            status=response.status_code,
            headers=dict(response.headers),
            body=body,
        )
        return db.scalar(receipt.on_conflict_do_nothing().returning(ReceiptRow.id)) is not None


def _receipt_id(request: Request) -> str | None:
    key = request.headers.get("idempotency-key")
    if request.method != "POST" or not key:
        return None
    # The body is unread as yet, but its length tells most other requests from a true repeat.
    target = request.scope["path"], request.url.query, request.headers.get("content-length")
    return hash_secret(repr((request.state.caller.key_id, key, target)))
