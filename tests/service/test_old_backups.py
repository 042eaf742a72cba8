"""What an earlier version stored opens whole. `record_backup.py` made the files."""

import json
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from suffice.store.backup import restore_backup
from suffice.store.database import Database
from tests.service.record_backup import EXCHANGES, reply_to

# What a later version may word, or stamp, differently when it answers anew.
ANSWERED_ANEW = {"summary", "statement", "updated_at"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("backups/*.zip")), ids=lambda f: f.stem)
def backup(request):
    return request.param


@pytest.fixture
def database(new_database, backup):
    with closing(Database(new_database(empty=True))) as database:
        restore_backup(database, backup)
        yield database


def losses(then, now, place):
    """Each place where a value has changed or gone. A later version may add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            if not (name in ANSWERED_ANEW and name in now):
                yield from losses(value, now.get(name, "<absent>"), f"{place}.{name}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for position, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{place}[{position}]")
    elif now != (pytest.approx(then) if isinstance(then, float) else then):
        yield f"{place}: {then!r} is now {now!r}"


def test_every_kind_of_record_reads_back_and_a_run_goes_on(api, backup):
    with zipfile.ZipFile(backup) as archive:
        exchanges = json.loads(archive.read(EXCHANGES))
    for request, then in exchanges:
        assert list(losses(then, reply_to(api, request), request["url"])) == []
