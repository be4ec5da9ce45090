import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lore_pipelines.pipeline.workspace import SpanWatch, locate_definitions
from tests.automation.processes import ask, start
from tests.cluster.servers import find_free_ports, wait_for
from tests.mail.compose import compose, deliver

NODES = "{ assetNodes { assetKey { path } partitionKeys repository { location { name } } } }"
REPORT = "import dagster as dg\n\n@dg.asset\ndef report(): ...\n"


def read_nodes(ui):
    return {node["assetKey"]["path"][0]: node for node in ask(ui, NODES)["assetNodes"]}


def test_the_ui_loads_lore_and_the_users_workspace_from_any_folder_and_stops_when_told(
    home, lore, tmp_path, add, monkeypatch
):
    add("mail", deliver(tmp_path / "inbox"))
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets" / "__init__.py").write_text("raise SystemExit('the wrong assets')")
    (tmp_path / "mine.py").write_text(REPORT)
    port, closed_port = find_free_ports(2)
    left_by_an_older_lore = {
        "grpc_server": {"host": "127.0.0.1", "port": closed_port, "location_name": "lore"}
    }
    workspace = json.dumps({"load_from": [left_by_an_older_lore, {"python_file": str(tmp_path / "mine.py")}]})
    (home.dagster_path / "workspace.yaml").write_text(workspace)
    command = [Path(sys.executable).with_name("lore"), "--home", home.root, "-J", "ui", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            ui = json.loads(process.stdout.readline())["data"]
            nodes = read_nodes(ui)
            wait_for(lambda: lore.call("health", "--url", ui["url"]).status == 0, "the daemon's heartbeats")
            with monkeypatch.context() as clock:
                later = time.time() + 3600
                clock.setattr(time, "time", lambda: later)
                silent = lore.call("-J", "health", "--url", ui["url"])
        finally:
            process.terminate()

    assert ui["url"] == f"http://127.0.0.1:{port}"
    assert nodes["mail_inventory"]["partitionKeys"] == ["inbox"]
    assert "report" in nodes
    assert (home.dagster_path / "workspace.yaml").read_text() == workspace
    assert silent.status == 19
    assert "no heartbeat" in silent.error["message"]
    assert process.returncode == 0
    stopped = lore.call("-J", "health", "--url", ui["url"])
    assert stopped.status == 19
    assert "does not answer" in stopped.error["message"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="systemd's socket is a Unix one")
def test_definitions_with_lores_assets_replace_its_own_and_health_is_reported(home, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "from lore_pipelines.definitions import build_definitions\n"
        f"{REPORT}\ndefs = dg.Definitions.merge(build_definitions(), dg.Definitions([report]))\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "s"))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "s"))
        systemd.settimeout(600)
        with start(home, "ui", "--port", str(*find_free_ports(1)), "--definitions", "mine") as (_, ui):
            nodes = read_nodes(ui)
            assert systemd.recv(100).split() == [b"READY=1", b"WATCHDOG=1"]
    assert nodes.keys() > {"report", "mail_archive"}
    assert {node["repository"]["location"]["name"] for node in nodes.values()} == {"lore"}


@pytest.mark.slow
def test_definitions_that_do_not_load_stop_the_start_with_the_cause(home, tmp_path):
    (tmp_path / "mine.py").write_text("import no_such_library\n")
    command = [Path(sys.executable).with_name("lore"), "--home", home.root, "-J", "ui"]
    options = ["--port", str(*find_free_ports(1)), "--definitions", tmp_path / "mine.py"]
    result = subprocess.run([*command, *options], capture_output=True, timeout=600)
    assert result.returncode == 3
    assert "no_such_library" in json.loads(result.stderr.splitlines()[-1])["error"]["message"]


def test_missing_definitions_or_a_taken_port_are_refused_before_anything_starts(lore, tmp_path):
    assert "nothing.py does not exist" in lore.call("ui", "--definitions", tmp_path / "nothing.py").err
    assert "definitions.py does not exist" in lore.call("ui", "--definitions", tmp_path).err
    assert "neither a file nor" in lore.call("ui", "--definitions", "no such").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in lore.call("ui", "--port", taken.getsockname()[1]).err


def test_a_location_is_named_after_its_project_and_never_lore(tmp_path):
    for name in ("sales", "lore"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "definitions.py").touch()
    given = [str(tmp_path / "sales"), str(tmp_path / "lore" / "definitions.py"), "reports.definitions"]
    assert [location.name for location in locate_definitions(given)] == ["sales", "lore_", "reports"]


def test_the_code_is_reloaded_only_for_a_new_first_month_and_again_after_a_failure(
    home, add, build, tmp_path
):
    watch, calls = SpanWatch(home), []

    def reload():
        calls.append(len(calls))
        if len(calls) == 2:
            raise OSError("The web server is busy")

    def count_reloads(name, day):
        deliver(tmp_path / "inbox", **{name: compose(name, day)})
        build("mail_inventory")
        for _ in range(3):
            watch.follow(reload)
        return len(calls)

    add("mail", deliver(tmp_path / "inbox"))
    assert count_reloads("first", "02 Mar 2026") == 1
    assert count_reloads("later", "02 Apr 2026") == 1
    assert count_reloads("older", "02 Jan 2026") == 3
