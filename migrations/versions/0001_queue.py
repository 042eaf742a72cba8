"""The job queue."""

from alembic import op
from procrastinate.schema import SchemaManager

revision = "0001"
down_revision = None


def upgrade() -> None:
    # This is the schema of the procrastinate that pyproject.toml pins. Moving the pin needs a
    # revision like 0007, for the databases that were made before.
    op.get_bind().exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))
