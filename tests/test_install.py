"""The README's first command, from a wheel, outside the checkout, in an empty home."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_demo_from_a_wheel(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", Path(__file__).parents[1]], check=True)
    environment = {**os.environ, "LITERALITY_HOME": str(tmp_path / "home")}

    def literality(*arguments):
        command = [tmp_path / "venv/bin/literality", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).splitlines()

    try:
        results = [json.loads(line) for line in literality("demo", "--json")]
        assert [json.loads(line) for line in literality("demo", "--json")] == results
    finally:
        literality("down")
    assert [result["reading"] for result in results if result["phrase"] == "hot water"] == ["literal", "idiomatic"]
    assert all(result["corpus"] == "starter" and 0 < result["score"] < 1 for result in results)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
