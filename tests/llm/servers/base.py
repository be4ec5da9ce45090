"""The base of every stand-in server: HTTP handling, a record of calls, and injected faults."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "invented-key-5f0c1d9e7a"


@dataclass
class Error:
    status: int
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)
    code: str | None = None


@dataclass
class Says:
    """The model's output. `stop` is one of Anthropic's stop reasons."""

    text: str
    stop: str = "end_turn"


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = object()


class RefusedError(Exception):
    pass


def require(condition, message, status=400, code=None):
    if not condition:
        raise RefusedError(Error(status, message, code=code))


def walk_schema(schema):
    yield schema
    inner = [*schema.get("$defs", {}).values(), *schema.get("properties", {}).values()]
    for each in [*inner, *schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())]:
        yield from walk_schema(each)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self):
        try:
            super().handle_one_request()
        except ConnectionError:
            self.close_connection = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        response = self.server.serve(self, json.loads(content) if content else None)
        if response is HANG_UP:
            self.close_connection = True
            return
        body = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        self.send_response(response.status)
        headers = {"content-type": "application/json", "content-length": len(body), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`answer(text)` returns the JSON for a prompt. `inject(text, number)` may return another outcome."""

    request_queue_size = 256

    def __init__(self, answer, latency=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer, self.latency = answer, latency
        self.inject = lambda text, number: None
        self.key, self.tokens = KEY, (100, 50)
        self.requests, self.asked, self.times = [], [], []
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        with suppress(OSError):
            self.socket.close()

    def serve(self, request, body):
        self.requests.append((request.path, request.headers, body))
        try:
            outcome = self.route(request, body)
        except RefusedError as refusal:
            outcome = refusal.args[0]
        return self.format_error(outcome) if isinstance(outcome, Error) else outcome

    def think(self, text):
        with self._lock:
            self.asked.append(text)
            self.times.append(time.monotonic())
            number = len(self.asked)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        time.sleep(self.latency)
        outcome = self.inject(text, number) or Says(json.dumps(self.answer(text)))
        with self._lock:
            self.in_flight -= 1
        return outcome
