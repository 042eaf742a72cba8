"""The package works away from the checkout, with the dependencies that are already installed."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures.service import serving
from tests.service.processes import connect, ended
from tests.service.samples import post_report

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


def wheel(source):
    run("uv", "build", "--wheel", cwd=source)
    return str(next(source.glob("dist/*.whl")))


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m.", cwd=source)
    return f"suffice @ git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [wheel, git_url])
def test_an_installed_copy_serves_a_report(requirement, new_database, tmp_path):
    source, venv = tmp_path / "source", tmp_path / "my venv"
    for folder in ("app", "migrations", "examples"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    run("uv", "venv", "--python", sys.executable, venv, cwd=tmp_path)
    run("uv", "pip", "install", "--python", venv, "--no-deps", requirement(source), cwd=tmp_path)
    shutil.rmtree(source)
    # A plain path in a .pth file brings the dependencies, but not the checkout's own .pth file.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))

    options = {"command": [venv / "bin/suffice"], "popen": {"cwd": tmp_path}}
    options["database_url"] = new_database(empty=True)
    with serving(**options) as server, connect(server) as http:
        assert ended(http, post_report(http).headers["location"])["status"] == "succeeded"
        assert http.get("/docs").status_code == 200
        assert "Synthetic example" in http.post("/example", follow_redirects=True).text
        assert http.get("/assets/suffice.css").raise_for_status().text
