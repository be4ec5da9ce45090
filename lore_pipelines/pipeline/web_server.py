"""Asks Dagster's running web server about its health, and has it load the definitions again."""

import logging
import os
import socket
import time
from typing import Any

import httpx2

from lore_pipelines.errors import CheckFailedError

_LOCATION = "lore"
_SILENT_SECONDS = 600
"""The daemon's heartbeats are 30 seconds apart, but pause while a sensor scans a large source."""
_REPORT_SECONDS = 30
_ADVICE = "The messages of `lore ui` say why. Start it, or start it again."
_HEALTH = """{
  instance { daemonHealth { allDaemonStatuses { daemonType required lastHeartbeatTime } } }
  workspaceOrError { ... on Workspace { locationEntries { name locationOrLoadError { __typename } } } }
}"""


def check_health(url: str) -> dict[str, int]:
    """Returns the age in seconds of each daemon's last heartbeat, or raises with all that is wrong."""
    data = _ask(url, _HEALTH, timeout=30)
    entries = data["workspaceOrError"].get("locationEntries", [])
    loaded = {"name": _LOCATION, "locationOrLoadError": {"__typename": "RepositoryLocation"}}
    problems = [] if loaded in entries else [f'the code location "{_LOCATION}" is not loaded']
    daemons = (each for each in data["instance"]["daemonHealth"]["allDaemonStatuses"] if each["required"])
    ages = {each["daemonType"]: round(time.time() - (each["lastHeartbeatTime"] or 0)) for each in daemons}
    if silent := [name for name, age in ages.items() if age > _SILENT_SECONDS]:
        problems.append(
            f"no heartbeat in {_SILENT_SECONDS // 60} minutes from the daemon's {', '.join(silent)}"
        )
    if problems:
        raise CheckFailedError(f"Dagster at {url} is unhealthy: {'; '.join(problems)}", _ADVICE)
    return ages


def reload_code(url: str) -> None:
    """Reloads every code location, as a user's may have Lore's months too. The daemon notices by itself."""
    _ask(url, "mutation { reloadWorkspace { __typename } }", timeout=300)


def _ask(url: str, query: str, timeout: float) -> Any:
    try:
        response = httpx2.post(f"{url}/graphql", json={"query": query}, timeout=timeout, trust_env=False)
        answer = response.raise_for_status().json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise CheckFailedError(f"Dagster's web server does not answer at {url}: {cause}", _ADVICE) from error
    if not isinstance(answer, dict) or answer.get("errors") or not answer.get("data"):
        raise CheckFailedError(f"The server at {url} cannot report on Dagster", _ADVICE)
    return answer["data"]


class Watchdog:
    """Tells systemd, if it started this process, each time that Dagster is found healthy."""

    def __init__(self, url: str) -> None:
        self._url, self._address = url, os.environ.get("NOTIFY_SOCKET", "")
        self._next_report = 0.0

    def report(self) -> None:
        if not self._address or time.monotonic() < self._next_report:
            return
        try:
            check_health(self._url)
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
                # A leading @ stands for Linux's abstract namespace.
                address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
                systemd.sendto(b"READY=1\nWATCHDOG=1", address)
        except (CheckFailedError, OSError) as error:
            logging.getLogger(__name__).warning("%s", error)
        self._next_report = time.monotonic() + _REPORT_SECONDS
