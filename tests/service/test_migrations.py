from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from alembic import command
from alembic.script import ScriptDirectory
from procrastinate.schema import SchemaManager
from psycopg.conninfo import make_conninfo
from sqlalchemy import text

from suffice.errors import UnavailableError
from suffice.store.database import Database
from suffice.store.migrate import alembic_config, migrate
from tests.service.samples import count_rows


def test_the_migrations_equal_the_models(database):
    with database.engine.begin() as connection:
        command.check(alembic_config(connection))


def test_migrations_are_named_in_order_as_the_check_for_an_up_to_date_database_needs(database):
    with database.engine.begin() as connection:
        scripts = list(ScriptDirectory.from_config(alembic_config(connection)).walk_revisions())
    numbers = [f"{number:04}" for number in range(len(scripts), 0, -1)]
    assert [script.revision for script in scripts] == numbers
    assert [Path(script.path).name.partition("_")[0] for script in scripts] == numbers


def queue_schema(database):
    query = """
        SELECT oid::regprocedure::text FROM pg_proc WHERE proname LIKE 'procrastinate%'
        UNION SELECT indexdef FROM pg_indexes WHERE tablename LIKE 'procrastinate%'
        UNION SELECT column_name FROM information_schema.columns
            WHERE table_name LIKE 'procrastinate%'
    """
    with database.connect() as connection:
        return set(connection.execute(query))


def test_an_older_queue_becomes_like_a_new_one_and_keeps_its_jobs(database, new_database):
    with closing(Database(new_database(empty=True))) as old:
        with psycopg.connect(old.url, autocommit=True) as connection:
            for script in sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql")):
                if script.name < "03.11":
                    connection.execute(script.read_text())
            connection.execute(
                "INSERT INTO procrastinate_jobs (queue_name, task_name) VALUES ('compute', 'x')"
            )
        with old.engine.begin() as connection:
            command.stamp(alembic_config(connection), "0001")
        assert queue_schema(old) != queue_schema(database)
        migrate(old)
        assert queue_schema(old) == queue_schema(database)
        assert count_rows(old, "procrastinate_jobs") == [1]


def test_a_database_with_no_encoding_works(database):
    with psycopg.connect(database.url, autocommit=True) as admin:
        admin.execute("CREATE DATABASE ascii TEMPLATE template0 ENCODING 'SQL_ASCII'")
    with closing(Database(make_conninfo(database.url, dbname="ascii"))) as other:
        migrate(other)
        with other.transaction() as db:
            assert db.scalar(text("SELECT 'é'")) == "é"


def test_a_database_from_a_newer_version_is_refused(database):
    with database.transaction() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UnavailableError, match="newer Suffice"):
        migrate(database)


def test_a_database_with_other_tables_of_the_same_name_is_refused(new_database):
    with closing(Database(new_database(empty=True))) as database:
        with database.transaction() as db:
            db.execute(text("CREATE TABLE reports (id int)"))
        with pytest.raises(UnavailableError, match="a database of its own"):
            migrate(database)
