import asyncio
import zipfile
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from suffice.errors import ConflictError, InputError
from suffice.jobs.worker import drain
from suffice.server.app import create_app
from suffice.server.attach import attach
from suffice.settings import Settings
from suffice.store import datasets, reports
from suffice.store.backup import restore_backup, write_backup
from suffice.store.cache import Cache
from suffice.store.database import Database
from suffice.store.migrate import all_tables, migrate, upgrade
from tests.service.samples import count_rows, post_report, table


def test_a_restored_backup_gives_the_same_reports_and_goes_on(
    api, run_jobs, as_role, database, cli, monkeypatch, tmp_path
):
    done = post_report(api).headers["location"]
    run_jobs()
    queued = post_report(api, table(seed=1)).headers["location"]
    key, file = as_role("viewer"), tmp_path / "backup.zip"
    write_backup(database, file)
    assert file.stat().st_mode & 0o777 == 0o600
    before = [api.get(url).json() for url in (done, f"{done}/pairs", "/v1/datasets")]
    run_jobs()

    # Into the embedded database, out of it again, and into a second one.
    assert cli("restore", file, "--data-dir", tmp_path / "first").code == 0
    assert cli("backup", file, "--data-dir", tmp_path / "first").code == 0
    assert cli("restore", file, "--data-dir", tmp_path / "second").code == 0
    expected = api.get(queued).json()["result"]
    monkeypatch.setattr(reports, "opened", Cache(1))
    monkeypatch.setattr(datasets, "_loaded", Cache(1))

    settings = Settings(data_dir=tmp_path / "second")
    with (
        attach(settings) as restored,
        TestClient(create_app(settings, restored), base_url="http://localhost") as again,
    ):
        assert [again.get(url).json() for url in (done, f"{done}/pairs", "/v1/datasets")] == before
        assert again.get("/v1/me", headers=key).json()["role"] == "viewer"
        assert post_report(again, table(seed=2)).status_code == 202
        asyncio.run(drain(restored, settings))
        assert again.get(queued).json()["result"] == expected
        assert count_rows(restored, "attempts") == [480]


def test_every_features_rows_survive(stored, database, new_database, tmp_path):
    write_backup(database, tmp_path / "backup.zip")
    with closing(Database(new_database(empty=True))) as restored:
        restore_backup(restored, tmp_path / "backup.zip")
        with database.connect() as old, restored.connect() as new:
            for name in all_tables().tables.keys() - {"receipts"}:
                query = f"SELECT t::text FROM {name} AS t ORDER BY 1"
                assert new.execute(query).fetchall() == old.execute(query).fetchall(), name


def test_a_restore_overwrites_nothing(upload, database, tmp_path):
    write_backup(database, tmp_path / "empty.zip")
    upload(table())
    with pytest.raises(ConflictError, match="already in use"):
        restore_backup(database, tmp_path / "empty.zip")
    assert count_rows(database, "datasets") == [1]


def test_a_backup_from_an_older_version_is_migrated(new_database, database, tmp_path):
    with closing(Database(new_database(empty=True))) as old:
        with old.engine.begin() as connection:
            upgrade(connection, "0002")
        write_backup(old, tmp_path / "old.zip")
    with closing(Database(new_database(empty=True))) as restored:
        restore_backup(restored, tmp_path / "old.zip")
        with restored.connect() as ours, database.connect() as current:
            query = "TABLE alembic_version"
            assert ours.execute(query).fetchall() == current.execute(query).fetchall()


def test_a_damaged_backup_restores_nothing(upload, database, new_database, tmp_path):
    upload(table())
    whole, partial, cut = (tmp_path / name for name in ("whole.zip", "partial.zip", "cut.zip"))
    write_backup(database, whole)
    cut.write_bytes(whole.read_bytes()[:-100])
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(partial, "w") as copy:
        for name in source.namelist()[:-1]:
            copy.writestr(name, source.read(name))
    with closing(Database(new_database(empty=True))) as target:
        for file in (cut, partial, tmp_path / "absent.zip"):
            with pytest.raises(InputError, match=file.name):
                restore_backup(target, file)
        migrate(target)
        assert count_rows(target, "datasets") == [0]


def test_a_mistyped_folder_gives_no_empty_backup(cli, settings, tmp_path):
    outcome = cli("backup", tmp_path / "b.zip", "--data-dir", tmp_path / "typo")
    assert outcome.code == 2
    assert "no database" in outcome.err
    assert list(tmp_path.iterdir()) == []


def test_a_failed_restore_leaves_the_folder_as_it_was(cli, settings, tmp_path):
    (tmp_path / "notes.txt").write_text("not a backup")
    for folder in (tmp_path / "new", tmp_path):
        outcome = cli("restore", tmp_path / "notes.txt", "--data-dir", folder)
        assert (outcome.code, "damaged" in outcome.err) == (2, True)
        assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
