"""Starts `lore ui` and `lore worker` as real processes, for the slow tests."""

import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from tests.cluster.servers import find_free_ports

LOCATION = {"repositoryLocationName": "lore", "repositoryName": "__repository__"}


@contextmanager
def start(home, *arguments):
    """Starts a command, and yields its process and the `data` of the first JSON line that it prints."""
    command = [Path(sys.executable).with_name("lore"), "--home", home.root, "-J", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())["data"]
        finally:
            process.terminate()


def start_ui(home):
    return start(home, "ui", "--port", str(*find_free_ports(1)))


def ask(ui, query, **variables):
    body = {"query": query, "variables": variables}
    answer = httpx2.post(f"{ui['url']}/graphql", json=body, timeout=300, trust_env=False).json()
    assert "errors" not in answer, answer
    return answer["data"]


def start_sensor(ui, name):
    query = "mutation($sensor: SensorSelector!) { startSensor(sensorSelector: $sensor) { __typename } }"
    assert ask(ui, query, sensor={**LOCATION, "sensorName": name})["startSensor"]["__typename"] == "Sensor"


def list_family(process):
    root = psutil.Process(process.pid)
    return [root, *root.children(recursive=True)]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
