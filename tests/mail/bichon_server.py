"""A stand-in for Bichon's HTTP API on loopback. The `bichon` fixture runs a test once for each dialect."""

import json
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TOKEN = "bichon-token"
HANG_UP = -1
_PREFIX = "/archive/api/"


@dataclass
class Bichon:
    version: str
    url: str = ""
    envelopes: list = field(default_factory=list)
    contents: dict = field(default_factory=dict)
    failures: dict = field(default_factory=dict)
    """The HTTP status with which a download fails, by envelope ID."""
    downloads: list = field(default_factory=list)

    @property
    def is_old(self):
        return self.version.startswith("0.")

    def add(self, content, *, account=1, folder="INBOX", date=1_700_000_000_000, thread=None):
        """Adds a message and returns the ID of its envelope."""
        number = len(self.contents) + 1
        thread = thread or 1000 + number
        envelope = {
            "id": number if self.is_old else str(uuid.UUID(int=number)),
            "message_id": f"{number}@example.com",
            "account_id": account,
            "mailbox_id": sum(folder.encode()),
            "mailbox_name": folder,
            "subject": "",
            "from": "",
            "to": [],
            "date": date,
            "thread_id": thread if self.is_old else f"{thread:032x}",
        }
        if not self.is_old:
            envelope["ingest_at"] = 1_750_000_000_000 + number * 1_000_000
        self.envelopes.append(envelope)
        self.contents[f"{account}/{envelope['id']}"] = content
        return envelope["id"]

    def answer(self, path, token, request):
        if not path.startswith(_PREFIX):
            return 404, {"code": 404, "message": "not found"}
        path = path.removeprefix(_PREFIX)
        if path == "status":
            return 200, {"version": self.version}
        if token != f"Bearer {TOKEN}":
            return 401, {"code": 401, "message": "invalid token"}
        if path == "v1/minimal-account-list":
            accounts = {1} | {one["account_id"] for one in self.envelopes}
            return 200, [{"id": number, "email": f"account{number}@example.com"} for number in accounts]
        if path == "v1/search-messages" and request:
            return self._search(request)
        name = path.removeprefix("v1/download-message/")
        if self.version in ("0.2.0", "0.2.1"):
            if "/" in name:
                return 404, {"code": 404, "message": "not found"}
            name = name.replace("?message_id=", "/")
        self.downloads.append(name)
        status = {str(key): value for key, value in self.failures.items()}.get(name.partition("/")[2])
        if status or name not in self.contents:
            return status or 404, {"code": status or 404, "message": "cannot download"}
        return 200, self.contents[name]

    def _search(self, request):
        wanted, page, size = request["filter"], request["page"], request["page_size"]
        by_ingestion = self.version > "1.2.99"
        known = {"since", "account_id" if self.is_old else "account_ids", *(["ingest_since"] * by_ingestion)}
        order = request.get("sort_by", "DATE")
        if wanted.keys() - known or page < 1 or size > 500 or (order == "INGEST_AT" and not by_ingestion):
            return 400, {"code": 400, "message": "invalid parameter"}
        found = [
            one
            for one in self.envelopes
            if one["account_id"] in wanted.get("account_ids", [wanted.get("account_id")])
            and one["date"] >= wanted.get("since", 0)
            and one.get("ingest_at", 0) >= wanted.get("ingest_since", 0)
        ]
        found.sort(key=lambda one: one[order.lower()], reverse=request.get("desc", True))
        return 200, {
            "current_page": page,
            "page_size": size,
            "total_items": len(found),
            "total_pages": -(-len(found) // size),
            "items": found[(page - 1) * size : page * size],
        }


@contextmanager
def serve_bichon(version):
    archive = Bichon(version)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            status, answer = archive.answer(self.path, self.headers.get("Authorization"), request)
            if status == HANG_UP:
                self.close_connection = True
                return
            body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        archive.url = f"http://127.0.0.1:{server.server_port}/archive"
        try:
            yield archive
        finally:
            server.shutdown()


@pytest.fixture(params=["0.2.1", "0.2.2", "1.0.0", "1.4.0"])
def bichon(request, monkeypatch):
    monkeypatch.setenv("LORE_BICHON_TOKEN", TOKEN)
    with serve_bichon(request.param) as archive:
        yield archive
