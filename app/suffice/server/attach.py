"""Reaching the service's database from another command."""

from collections.abc import Generator
from contextlib import ExitStack, closing, contextmanager

from suffice.errors import InputError
from suffice.server.data_folder import has_database
from suffice.server.postgres import embedded_postgres, running_url
from suffice.settings import Settings
from suffice.store.database import Database


def reachable_url(settings: Settings) -> str | None:
    """The outside database, or else the embedded one if a server is running it."""
    if settings.database_url:
        return settings.database_url.get_secret_value()
    return running_url(settings.data_dir)


@contextmanager
def attach(settings: Settings, *, create: bool = False) -> Generator[Database]:
    """The database. If it is embedded and no server is running, it runs for this block."""
    with ExitStack() as stack:
        url = reachable_url(settings)
        if not url and not create and not has_database(settings.data_dir):
            raise InputError(
                f"There is no database in {settings.data_dir}. Give the server's --data-dir, or"
                " set SUFFICE_DATABASE_URL."
            )
        url = url or stack.enter_context(embedded_postgres(settings.data_dir, tentative=True)).url
        database = stack.enter_context(closing(Database(url)))
        database.check()
        yield database
