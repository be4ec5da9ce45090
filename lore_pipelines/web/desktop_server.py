"""Runs the application for `lore open`: on the loopback address, with a token and a fetcher."""

import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import uvicorn

from lore_pipelines.ask import queries as ask
from lore_pipelines.desktop.address import FIRST_PORT, HOST, Ports, read_ports, save_ports
from lore_pipelines.desktop.door import Entrance, open_door
from lore_pipelines.home import Home
from lore_pipelines.pipeline.fetching.fetcher import Fetcher
from lore_pipelines.web.app import create_app, warm_up
from lore_pipelines.web.guard import Guard
from lore_pipelines.web.request_limits import SERVER_HEADER_BYTES
from lore_pipelines.web.server import read_token

_NEARBY_PORTS = 20
_CLOSING_SECONDS = 3
_ENDING_SIGNALS = [
    each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]


def serve_desktop(home: Home, port: int | None, announce: Callable[[Entrance, int | None], None]) -> None:
    """Runs until it is interrupted, terminated or quit from a page.

    `announce` is called once connections are accepted. Its second argument is the port that was wanted,
    if that was taken.
    """
    given, fetcher = read_token(), Fetcher(home)
    token = given or secrets.token_urlsafe(24)
    app = create_app(home, Guard(token), fetcher=fetcher)
    # Requests are not logged, as their addresses may hold the token.
    options = uvicorn.Config(
        app,
        h11_max_incomplete_event_size=SERVER_HEADER_BYTES,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_CLOSING_SECONDS,
    )
    server, usual = uvicorn.Server(options), read_ports(home).usual
    wanted = usual if port is None else port
    with _listen(FIRST_PORT if wanted is None else wanted) as listener:
        used = listener.getsockname()[1]
        entrance = Entrance(f"http://{HOST}:{used}", token, bool(given))
        app.state.taken_port = wanted if wanted and wanted != used else None
        app.state.quit = lambda: setattr(server, "should_exit", True)
        with _end_on_signals(app.state.quit):
            try:
                with open_door(home, entrance) as door:
                    # A port that only stands in for a taken one is not remembered.
                    save_ports(home, Ports(used if used == port or not usual else usual, door))
                    fetcher.start()
                    warm_up(app)
                    announce(entrance, app.state.taken_port)
                    # The encoders take seconds to load, and Today does not need them.
                    threading.Thread(target=ask.warm_up, args=(app.state.home,), name="warm-up").start()
                    server.run([listener])
            finally:
                fetcher.stop()


def _listen(port: int) -> socket.socket:
    """Takes the port or one of the next, so that the stand-in is usually the same one too."""
    for candidate in range(port, min(port + _NEARBY_PORTS, 2**16)):
        with suppress(OSError):
            return socket.create_server((HOST, candidate))
    return socket.create_server((HOST, 0))


@contextmanager
def _end_on_signals(end: Callable[[], None]) -> Iterator[None]:
    """Uvicorn raises a signal again once it has stopped, and that must not cut the cleanup short."""
    # Under nohup, SIGHUP is ignored and has to stay so.
    numbers = [
        each for each in _ENDING_SIGNALS if each.name != "SIGHUP" or signal.getsignal(each) != signal.SIG_IGN
    ]
    earlier = {number: signal.signal(number, lambda *_: end()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
