"""Housekeeping, which each worker does when it starts and then every minute."""

import logging
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from suffice.models.stored import ACTIVE
from suffice.settings import Settings
from suffice.store.database import Database
from suffice.store.erasure import delete_trace_set
from suffice.store.tables.access import ReceiptRow
from suffice.store.tables.base import now
from suffice.store.tables.grading import TraceSetRow
from suffice.store.tables.reports import ReportRow, ShardRow

log = logging.getLogger(__name__)

RECEIPT_LIFETIME = timedelta(hours=1)


def run_chores(database: Database, settings: Settings) -> None:
    for chore in (expire_traces, expire_receipts, drop_abandoned_shards):
        try:
            with database.transaction() as db:
                chore(db, settings)
        except Exception:
            log.exception("chore failed", extra={"chore": chore.__name__})


def expire_traces(db: Session, settings: Settings) -> None:
    due = TraceSetRow.expires_at <= now()
    if settings.trace_retention_days:
        due |= TraceSetRow.created_at <= now() - timedelta(settings.trace_retention_days)
    for id in db.scalars(select(TraceSetRow.id).where(due).with_for_update(skip_locked=True)).all():
        delete_trace_set(db, id)


def expire_receipts(db: Session, settings: Settings) -> None:
    db.execute(delete(ReceiptRow).where(ReceiptRow.created_at < now() - RECEIPT_LIFETIME))


def drop_abandoned_shards(db: Session, settings: Settings) -> None:
    ended = select(ReportRow.id).where(ReportRow.status.not_in(ACTIVE))
    db.execute(delete(ShardRow).where(ShardRow.report_id.in_(ended)))
