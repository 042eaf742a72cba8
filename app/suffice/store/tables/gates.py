"""Gate decisions and price tables. The database refuses to change or delete either."""

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from suffice.models.gate import Outcome
from suffice.store.tables.base import SHOWN, Json, Record


class GateRow(Record):
    __tablename__ = "gates"
    noun = "gate"
    details = "result"

    dataset_id: Mapped[str] = mapped_column(index=True)
    """Not a foreign key: a decision outlives its dataset."""
    created_by: Mapped[str | None]
    candidate: Mapped[str]
    baseline: Mapped[str]
    outcome: Mapped[Outcome] = mapped_column(Text)
    result: Mapped[Json] = mapped_column(deferred_group=SHOWN)


class PriceTableRow(Record):
    """Its id is the table's version."""

    __tablename__ = "price_tables"
    noun = "price table"
    details = "content"

    content: Mapped[Json]
