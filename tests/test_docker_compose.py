"""docker-compose.yml, as Compose itself reads it. No container is started."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PASSWORDS = {"POSTGRES_PASSWORD": "first-secret", "ELASTIC_PASSWORD": "second-secret"}

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not on PATH")


def config(variables: dict[str, str]) -> subprocess.CompletedProcess[str]:
    command = ["docker-compose", "--env-file", ".env.example", "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "password"), [("postgres", "POSTGRES_PASSWORD"), ("elasticsearch", "ELASTIC_PASSWORD")]
)
def test_service_is_durable_checked_and_closed_to_other_machines(name: str, password: str) -> None:
    result = config(PASSWORDS)
    assert result.returncode == 0, result.stderr
    service = json.loads(result.stdout)["services"][name]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
    assert [volume["type"] for volume in service["volumes"]] == ["volume"]
    assert service["environment"][password] == PASSWORDS[password]
    assert PASSWORDS[password] not in " ".join(service["healthcheck"]["test"])


@pytest.mark.parametrize("missing", PASSWORDS)
def test_password_is_required(missing: str) -> None:
    result = config({name: value for name, value in PASSWORDS.items() if name != missing})
    assert result.returncode != 0
    assert missing in result.stderr
