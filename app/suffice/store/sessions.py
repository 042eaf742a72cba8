"""A browser trades its key for a token, so that no cookie holds a key."""

import secrets
from datetime import timedelta

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from suffice.models.access import Caller
from suffice.store.database import Database
from suffice.store.keys import FIRST_ADMIN, hash_secret
from suffice.store.tables.access import KeyRow
from suffice.store.tables.base import now
from suffice.store.tables.sessions import SessionRow

COOKIE = "suffice_session"
LIFETIME = timedelta(days=7)

_HOLDER = (
    select(SessionRow.key_id, KeyRow.name, KeyRow.role)
    .outerjoin(KeyRow)
    .where(SessionRow.id == bindparam("id"), SessionRow.created_at > bindparam("since"))
    .where(KeyRow.revoked_at.is_(None))
)


def start_session(db: Session, caller: Caller, admin_key: str) -> str:
    """The token for the browser to keep."""
    db.execute(delete(SessionRow).where(SessionRow.created_at < now() - LIFETIME))
    token = secrets.token_urlsafe(32)
    db.add(SessionRow(id=_id_of(token, admin_key), key_id=caller.key_id))
    return token


def end_session(db: Session, token: str, admin_key: str) -> None:
    db.execute(delete(SessionRow).filter_by(id=_id_of(token, admin_key)))


def find_session(database: Database, token: str, admin_key: str) -> Caller | None:
    """Who signed in, unless the session has ended or its key has been revoked."""
    for row in database.glance(_HOLDER, id=_id_of(token, admin_key), since=now() - LIFETIME):
        return (
            Caller(name=row.name, role=row.role, key_id=row.key_id) if row.key_id else FIRST_ADMIN
        )
    return None


def _id_of(token: str, admin_key: str) -> str:
    # SUFFICE_API_KEY is revoked by changing it, which in this way ends every session.
    return hash_secret(f"{token} {admin_key}")
