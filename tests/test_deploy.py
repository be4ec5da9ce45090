"""The files in deploy/. Nothing here builds the image or runs systemd."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from lore_pipelines.cli.main import lore

ROOT = Path(__file__).parents[1]
DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    unit = (ROOT / "deploy" / "lore.service").read_text(encoding="utf-8")
    installed = tmp_path / "lore.service"
    installed.write_text(unit.replace("%h/.local/bin", str(Path(sys.executable).parent)), encoding="utf-8")
    verified = subprocess.run(["systemd-analyze", "verify", installed], capture_output=True, text=True)
    assert verified.returncode == 0, verified.stderr
    assert "lore.service" not in verified.stderr


def test_the_image_gets_all_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    copied = {
        name for line in re.findall(r"^COPY (.+) \S+$", DOCKERFILE, re.MULTILINE) for name in line.split()
    }
    assert copied >= {*wheel["packages"], *wheel["force-include"], project["project"]["readme"]}
    assert all((ROOT / name).exists() for name in copied)


def test_the_images_health_check_asks_the_port_that_its_command_serves():
    (_, *check), serve = map(json.loads, re.findall(r"CMD (\[.*\])", DOCKERFILE))
    health, ui = (
        lore.get_command(None, name).make_context(name, rest).params for name, *rest in (check, serve)
    )
    assert health["url"] == f"http://127.0.0.1:{ui['port']}"
    assert f"EXPOSE {ui['port']}" in DOCKERFILE
