"""Runs the application with Uvicorn, and makes a token if other machines can reach it."""

import os
import re
import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import uvicorn

from lore_pipelines.ask import queries as ask
from lore_pipelines.errors import ConfigError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.web.app import create_app, warm_up
from lore_pipelines.web.guard import LOOPBACK, Guard
from lore_pipelines.web.request_limits import SERVER_HEADER_BYTES

_ALL_INTERFACES = ("0.0.0.0", "::", "")


@dataclass(frozen=True)
class Address:
    url: str
    token: str | None
    """The token, if Lore made one for this run. A token that the user set is never shown."""


def serve(
    home: Home,
    host: str,
    port: int,
    names: Sequence[str],
    dagster_url: str,
    announce: Callable[[Address], None],
) -> None:
    """Runs until it is interrupted. `announce` is called once connections are accepted."""
    given = read_token()
    generated = secrets.token_urlsafe(24) if not given and (names or host not in LOOPBACK) else None
    guard = Guard(given or generated, {name.lower() for name in (host, socket.gethostname(), *names)})
    app = create_app(home, guard, dagster_url)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise UsageError(
            f"Port {port} of {host} cannot be used: {getattr(error, 'strerror', error)}",
            "Choose another with --port, or with --host an address of this machine.",
        ) from error
    name = socket.gethostname() if host in _ALL_INTERFACES else f"[{host}]" if ":" in host else host
    with listener, suppress(KeyboardInterrupt):
        ask.warm_up(app.state.home)
        warm_up(app)
        announce(Address(f"http://{name}:{listener.getsockname()[1]}", generated))
        options = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, h11_max_incomplete_event_size=SERVER_HEADER_BYTES
        )
        uvicorn.Server(options).run([listener])


def read_token() -> str | None:
    token = os.environ.get("LORE_WEB_TOKEN", "").strip()
    if token and not re.fullmatch(r"[!-~]{16,}", token):
        raise ConfigError(
            "LORE_WEB_TOKEN must be 16 or more ASCII characters, without spaces",
            "Set a longer one, or unset it and Lore makes one.",
        )
    return token or None
