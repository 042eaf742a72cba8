import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import suffice
from suffice.models.config import ReportConfig

HEAVY = {"pandas", "scipy", "fastapi", "sqlalchemy", "psycopg", "procrastinate", "httpx"}


def loaded_by(code):
    report = "import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules))"
    output = subprocess.check_output([sys.executable, "-c", f"{report}\n{code}"], text=True)
    return HEAVY & set(output.splitlines()[-1].split())


@pytest.mark.parametrize("name", suffice.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(suffice, name).__doc__


def test_the_version_is_the_changelogs_latest(cli):
    latest = re.search(r"^## (.*)", Path("CHANGELOG.md").read_text(), re.M)[1]
    assert cli("--version").out == f"suffice {latest}\n"


def test_output_is_utf_8_whatever_the_locale(tmp_path):
    (file := tmp_path / "results.csv").write_bytes("system,task,score\n千问,t,1\n".encode())
    command = [sys.executable, "-m", "suffice", "check", file]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "千问" in output.decode()


def test_help_loads_nothing_heavy():
    assert not loaded_by("from suffice.cli.main import main; main(['--help'])")


def test_a_report_loads_no_web_or_database_code():
    code = "import suffice; suffice.report('examples/results.csv', replays=2)"
    assert loaded_by(code) == {"pandas"}


def test_a_fields_docstring_describes_it_in_the_schema():
    fields = ReportConfig.model_json_schema()["properties"]
    assert fields["pairs"]["description"] == "The scopes of pairs to answer for."
    assert fields["systems"]["description"] == "The systems to keep. By default, all."
    assert "description" not in fields["seed"]
