"""Starts Dagster's long-running processes for a home, and stops them along with their child processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec

import psutil

from lore_pipelines.errors import ConfigError, LoreError, UsageError
from lore_pipelines.home import Home

_HOST = "127.0.0.1"
_STOP_SECONDS = 3

_Services = list[subprocess.Popen[bytes]]


def run_services(home: Home, port: int, announce: Callable[[str], None]) -> None:
    """Runs the code server, the web server, the daemon and, in a cluster, the serving host's worker.

    Calls `announce` with the UI's URL once it responds, and returns when interrupted or terminated.
    """
    if _is_listening(port):
        raise UsageError(f"Port {port} is in use", "Choose another with --port.")
    # The web server and the daemon share a code server. Otherwise the daemon starts a new one every minute.
    code_port = _find_free_port()
    workspace = {"load_from": [{"grpc_server": {"host": _HOST, "port": code_port, "location_name": "lore"}}]}
    (home.dagster_path / "workspace.yaml").write_text(json.dumps(workspace), encoding="utf-8")
    code = ["--module-name", "lore_pipelines.definitions", "--attribute", "defs", "--location-name", "lore"]
    quiet = ["--log-level", "warning"]
    with _supervise() as services:
        if home.cluster and home.cluster.broker:
            services.append(_start_worker(home, "serving"))
        services.append(_start(home, ["dagster", "api", "grpc", *code, *_listen_on(code_port), *quiet]))
        _wait(services, until=lambda: _is_listening(code_port))
        for command in (["dagster_webserver", *_listen_on(port)], ["dagster._daemon", "run"]):
            services.append(_start(home, [*command, "--workspace", "workspace.yaml", *quiet]))
        _wait(services, until=lambda: _is_listening(port))
        announce(f"http://{_HOST}:{port}")
        _wait(services, until=lambda: False)


def run_worker(home: Home, announce: Callable[[str], None]) -> None:
    """Runs a cluster worker until interrupted or terminated. Calls `announce` with the broker's URL."""
    if not (home.cluster and home.cluster.broker):
        raise ConfigError(
            f"A worker needs cluster.broker in {home.config_path}", "docs/cluster.md shows the settings."
        )
    home.check_stores()
    with _supervise() as services:
        services.append(_start_worker(home, "dagster"))
        announce(home.cluster.broker)
        _wait(services, until=lambda: False)


@contextmanager
def _supervise() -> Iterator[_Services]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    services: _Services = []
    try:
        with suppress(KeyboardInterrupt):
            yield services
    finally:
        # A second signal would interrupt this cleanup and leave some services running.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        # The daemon stops first, as it would fill the terminal with errors once the code server is gone.
        for service in reversed(services):
            stop_service(service)


def _start_worker(home: Home, queue: str) -> subprocess.Popen[bytes]:
    if not find_spec("dagster_celery"):
        raise ConfigError("Workers need the extra `cluster`", "docs/cluster.md shows how to install it.")
    return _start(home, ["resources.workers", queue])


def _start(home: Home, command: Sequence[str]) -> subprocess.Popen[bytes]:
    settings = {
        "DAGSTER_HOME": str(home.dagster_path),
        "LORE_HOME": str(home.root),
        "DAGSTER_DISABLE_TELEMETRY": "1",
    }
    return subprocess.Popen(
        [sys.executable, "-m", *command],
        # The user's current folder may have an `assets` package that would shadow Lore's.
        cwd=home.dagster_path,
        # The default of one minute is too short to scan a large source, or to start a run on a busy machine.
        env={"DAGSTER_GRPC_TIMEOUT_SECONDS": "600", **os.environ, **settings},
        stdout=sys.stderr,
    )


def _listen_on(port: int) -> list[str]:
    return ["--host", _HOST, "--port", str(port)]


def _find_free_port() -> int:
    with socket.create_server((_HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _wait(services: _Services, until: Callable[[], bool]) -> None:
    while not until():
        if any(service.poll() is not None for service in services):
            raise LoreError("Dagster stopped by itself", "Its messages above say why.")
        time.sleep(0.2)


def stop_service(service: subprocess.Popen[bytes]) -> None:
    """Terminates a service and its children, and kills any that are still running after a few seconds.

    Killing a run loses no data, and the next start marks that run as failed.
    """
    processes = [psutil.Process(service.pid)] if service.poll() is None else []
    for send_signal in (psutil.Process.terminate, psutil.Process.kill):
        for process in list(processes):
            with suppress(psutil.NoSuchProcess):
                processes += (child for child in process.children(recursive=True) if child not in processes)
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                send_signal(process)
        _, processes = psutil.wait_procs(processes, _STOP_SECONDS)
