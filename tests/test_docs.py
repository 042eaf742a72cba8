"""The README and the manual, followed as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from suffice.models.config import NAMED_POLICIES, ReportConfig
from suffice.settings import Settings
from tests.fixtures.service import environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a server of their own or a judge: service/test_manual.py and grading/test_commands.py
# run their examples.
NOT_RUN = {"operations.md", "judge.md"}


def text_of(page):
    return (ROOT / "docs" / page).read_text()


def examples(text):
    return re.findall(r"^```(sh|python|sql)\n(.*?)^```", text, re.M | re.S)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in NOT_RUN and examples(page.read_text())],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, server, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page.read_text().replace("http://127.0.0.1:8000", server)):
        runner = ["sh", "-ec"] if language == "sh" else [sys.executable, "-c"]
        output = subprocess.check_output([*runner, code], cwd=tmp_path, env=environment() | path)
        assert output
        assert b'"about:blank"' not in output


def test_the_sql_example_runs(upload, database):
    upload()
    (query,) = [code for language, code in examples(text_of("operations.md")) if language == "sql"]
    with database.connect() as connection:
        assert connection.execute(query).rowcount == 16


def test_the_readme_quotes_the_examples_real_answer(cli):
    quoted = " ".join(re.findall(r"^> (.*?)(?: …)?$", PAGES[0].read_text(), re.M))
    assert " ".join(cli("report", ROOT / "examples/results.csv").out.split()).startswith(quoted)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_every_setting_is_documented():
    rows = re.findall(r"^\| `SUFFICE_(\w+)` \|", text_of("operations.md"), re.M)
    assert sorted(rows) == sorted(name.upper() for name in Settings.model_fields)


def test_every_report_setting_and_policy_is_documented():
    rows = re.findall(r"^\| `(\w+)` \|", text_of("reports.md") + text_of("method.md"), re.M)
    assert set(rows) >= {*ReportConfig.model_fields, *NAMED_POLICIES}
