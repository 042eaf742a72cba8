"""API keys. Only their hashes are stored."""

import hashlib
import secrets

from sqlalchemy import any_, bindparam, select
from sqlalchemy.orm import Session

from suffice.models.access import Caller, Key, KeyRequest, NewKey
from suffice.store.database import Database
from suffice.store.records import add, as_model, fetch
from suffice.store.tables.access import KeyRow
from suffice.store.tables.base import now

FIRST_ADMIN = Caller(name="SUFFICE_API_KEY", role="admin")

_HOLDERS = select(KeyRow.secret_hash, KeyRow.id, KeyRow.name, KeyRow.role).where(
    KeyRow.secret_hash == any_(bindparam("hashes")), KeyRow.revoked_at.is_(None)
)


def hash_secret(secret: str) -> str:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_key(db: Session, request: KeyRequest) -> NewKey:
    secret = f"suffice_{secrets.token_urlsafe(32)}"
    row = add(db, KeyRow(name=request.name, role=request.role, secret_hash=hash_secret(secret)))
    return as_model(NewKey, row, key=secret)


def revoke_key(db: Session, id: str) -> Key:
    row = fetch(db, KeyRow, id, lock=True)
    row.revoked_at = row.revoked_at or now()
    return as_model(Key, row)


def find_callers(database: Database, hashes: list[str]) -> dict[str, Caller]:
    """The holder of each key that is known and not revoked, by the key's hash."""
    return {
        row.secret_hash: Caller(name=row.name, role=row.role, key_id=row.id)
        for row in database.glance(_HOLDERS, hashes=hashes)
    }
