"""Tests of the built wheel and of a git URL, installed and run outside the checkout."""

import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from uv import find_uv_bin

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def uv(*arguments, env=None):
    done = subprocess.run(
        [find_uv_bin(), "--quiet", *arguments], cwd=ROOT, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The user's working folder. Like most vaults it has an `assets/`, which must not shadow Lore's."""
    folder = tmp_path_factory.mktemp("release")
    (folder / "assets").mkdir()
    (folder / "assets" / "__init__.py").write_text("raise SystemExit('the wrong assets')")
    return folder


@pytest.fixture(scope="module")
def wheel(folder):
    # Without --wheel, uv builds the wheel from the source distribution, so that is tested too.
    uv("build", "--out-dir", folder / "dist")
    return next(folder.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def command(folder, wheel):
    uv("export", "--locked", "--no-emit-project", "--no-hashes", "--output-file", folder / "locked.txt")
    uv("venv", folder / "venv")
    uv("pip", "install", "--python", folder / "venv", "--constraints", folder / "locked.txt", wheel)
    return [folder / "venv" / ("Scripts" if os.name == "nt" else "bin") / "lore", "--home", "home", "-J"]


@pytest.fixture(scope="module")
def environment():
    # The new environment has no bytecode yet, and each command would compile Dagster again.
    left_out = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if name not in left_out}


@pytest.fixture(scope="module")
def answers(folder, command, environment):
    done = subprocess.run([*command, "demo"], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["data"]["answers"]


@pytest.fixture
def start(folder, command, environment, answers):
    @contextmanager
    def start_server(name):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            arguments = [*command, name, "--port", str(free.getsockname()[1])]
        with subprocess.Popen(arguments, cwd=folder, env=environment, stdout=subprocess.PIPE) as server:
            try:
                yield json.loads(server.stdout.readline())["data"]["url"].rstrip("/")
            finally:
                server.terminate()

    return start_server


def test_the_wheel_has_every_file_of_the_packages(wheel):
    files = (path for name in ("lore_pipelines", "assets", "resources") for path in (ROOT / name).rglob("*"))
    expected = {f.relative_to(ROOT).as_posix() for f in files if f.is_file() and "__pycache__" not in f.parts}
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_the_last_commit_installs_as_a_tool_from_a_git_url(folder, environment):
    """Its dependencies are the newest that pyproject.toml allows, as a user would get them."""
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    uv("tool", "install", "--python", sys.executable, f"git+{ROOT.as_uri()}", env=os.environ | places)
    command = [shutil.which("lore", path=folder / "bin"), "--home", "tool-home", "-J", "demo"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["data"]["answers"]["review"]["items"]


def test_the_demo_gives_its_answers(answers):
    assert answers["why"]["decisions"][0]["source"].startswith("doc:docs/adr/0004")
    assert answers["review"]["items"]


def test_the_ui_shows_the_demos_runs(start):
    with start("ui") as url:
        query = {"query": "{ assetNodes { assetKey { path } assetMaterializations(limit: 1) { runId } } }"}
        nodes = httpx2.post(f"{url}/graphql", json=query, timeout=300).json()["data"]["assetNodes"]
    assert "mail_archive" in {node["assetKey"]["path"][-1] for node in nodes if node["assetMaterializations"]}


def test_the_web_app_finds_the_demos_mail(start):
    with start("serve") as url:
        page = httpx2.get(f"{url}/search", params={"q": "温升"}, timeout=300)
    assert page.status_code == 200
    assert "<mark>温升</mark>" in page.text
