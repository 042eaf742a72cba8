"""Browsers that have signed in."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from suffice.store.tables.base import Record


class SessionRow(Record):
    """Its id is a hash of the token that the browser holds."""

    __tablename__ = "sessions"

    key_id: Mapped[str | None] = mapped_column(ForeignKey("api_keys.id", ondelete="CASCADE"))
    """Null for SUFFICE_API_KEY."""
