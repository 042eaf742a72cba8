"""The job queue, from the schema of procrastinate 3.10 to that of 3.12."""

from pathlib import Path

from alembic import op
from procrastinate.schema import SchemaManager

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    connection = op.get_bind()
    if connection.exec_driver_sql("SELECT to_regtype('procrastinate_lock_mode')").scalar():
        return  # The first revision made this queue with a later schema already.
    for script in sorted(Path(SchemaManager.get_migrations_path()).glob("03.1[12].*.sql")):
        # An upgrade is one transaction, and the queue is small enough to lock.
        statements = script.read_text().replace(" CONCURRENTLY", "")
        connection.exec_driver_sql(statements.replace("%", "%%"))
