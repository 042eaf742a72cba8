"""The shell examples of docs/operations.md, which need a server of their own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures.service import address_of, environment, process
from tests.service.processes import connect

ROOT = Path(__file__).parents[2]
SERVE, DOCKER, *OTHERS = re.findall(
    r"^```sh\n(.*?)^```", (ROOT / "docs/operations.md").read_text(), re.M | re.S
)


def shell_environment(**settings):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return environment(**settings) | {"PATH": path}


def test_the_examples_serve_manage_keys_back_up_and_restore(tmp_path):
    options = {"cwd": tmp_path, "env": shell_environment(port=0, data_dir=tmp_path / "data")}
    with process(command=["sh", "-c", f"exec {SERVE}"], popen=options) as server:
        server.url = address_of(server)
        for example in OTHERS:
            subprocess.run(["sh", "-ec", example], check=True, **options)
        with connect(server) as http:
            assert http.get("/v1/keys").json()["items"][0]["revoked_at"]
    with process("keys", "list", "--data-dir", tmp_path / "restored") as keys:
        assert "revoked" in keys.stdout.read()


def test_the_docker_example_gives_compose_all_that_it_needs():
    """`config` stands in for `up`, so no engine is needed."""
    if subprocess.run("docker compose version", shell=True, capture_output=True).returncode:
        pytest.skip("needs docker compose")
    example = re.sub(r"compose up .*", "compose config --services", DOCKER)
    services = subprocess.check_output(["sh", "-ec", example], cwd=ROOT, env=shell_environment())
    assert sorted(services.split()) == [b"api", b"postgres", b"worker"]
