"""API keys and the audit log."""

from functools import partial

from fastapi import Response

from suffice.api.collection import Collection
from suffice.api.deps import CurrentCaller, Db, Paging
from suffice.api.routing import allow, api_router
from suffice.models.access import AuditEntry, Caller, Key, KeyRequest, NewKey
from suffice.models.base import Page
from suffice.store import keys
from suffice.store.records import as_model, newest_first
from suffice.store.tables.access import AuditRow, KeyRow

router = api_router("access")
stored = Collection(router, "/keys", KeyRow, Key)
stored.add_list(Key, "admin")
stored.add_get("admin")


@router.get("/me")
@allow("viewer")
def get_caller(caller: CurrentCaller) -> Caller:
    """The name and role of the key that was sent."""
    return caller


@router.post("/keys", status_code=201)
@allow("admin")
def create_key(request: KeyRequest, db: Db, response: Response) -> NewKey:
    """Make a key. This is the only time that its secret is shown."""
    key = keys.create_key(db, request)
    response.headers.update({"Cache-Control": "no-store", "Location": f"/v1/keys/{key.id}"})
    return key


@router.post("/keys/{id}/revoke")
@allow("admin")
def revoke_key(id: str, db: Db) -> Key:
    """Stop a key from working, at once and for good."""
    return keys.revoke_key(db, id)


@router.get("/audit")
@allow("auditor")
def list_audit_log(
    db: Db, paging: Paging, key_id: str | None = None, method: str | None = None
) -> Page[AuditEntry]:
    """Every change, every read of something restricted and every refused role, newest first."""
    rows = newest_first(AuditRow, key_id=key_id, method=method)
    return paging.query(db, rows, partial(as_model, AuditEntry))
