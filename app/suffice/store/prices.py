"""Price tables by version. A version means the same prices for ever."""

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from suffice.errors import ConflictError, InputError
from suffice.models.prices import PriceTable
from suffice.models.standings import StatisticsOptions
from suffice.store.records import as_model, read
from suffice.store.tables.gates import PriceTableRow


def save_prices(db: Session, table: PriceTable) -> None:
    """Saving the same table again does nothing."""
    row = {"id": table.version, "content": table.model_dump(mode="json")}
    db.execute(insert(PriceTableRow).values(row).on_conflict_do_nothing())
    _check_same(table, read(db, PriceTable, PriceTableRow, table.version))


def with_prices[Config: StatisticsOptions](db: Session, config: Config) -> Config:
    """The config with a stored table in place of its version."""
    asked = config.prices
    if asked is None:
        return config
    row = db.get(PriceTableRow, asked if isinstance(asked, str) else asked.version)
    stored = as_model(PriceTable, row) if row else None
    if isinstance(asked, PriceTable):
        _check_same(asked, stored or asked)
        return config
    if stored is None:
        raise InputError(f"prices: no table has the version {asked!r}. POST it to /v1/prices.")
    return config.model_copy(update={"prices": stored})


def _check_same(table: PriceTable, stored: PriceTable) -> None:
    if table.model_dump() != stored.model_dump():
        raise ConflictError(
            f"Price table {table.version!r} is stored with other prices. Give these a new version."
        )
