"""Browsers that have signed in."""

from sqlalchemy.orm import Mapped

from suffice.store.tables.base import Record, refers_to


class SessionRow(Record):
    """Its id is a hash of the token that the browser holds."""

    __tablename__ = "sessions"

    key_id: Mapped[str | None] = refers_to("api_keys", "CASCADE")
    """Null for SUFFICE_API_KEY."""
