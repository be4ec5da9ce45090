"""Stand-ins for GitHub and GitLab on loopback, which behave as the vendors' documentation describes."""

import hashlib
import json
import re
import threading
from datetime import UTC, datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGE = 2


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        host, url = self.server.host, urlsplit(self.path)
        host.tokens.add(self.headers.get("Authorization"))
        path = url.path.removeprefix(host.root).lstrip("/")
        status, headers, value = host.fault(path) or host.answer(path, dict(parse_qsl(url.query)))
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        etag = f'W/"{hashlib.sha256(body).hexdigest()}"'
        if status == 200 and self.headers.get("If-None-Match") == etag:
            status, headers, body = 304, {}, b""
        host.requests.append((status, path, url.query))
        self.send_response_only(status)
        usual = {"Date": format_datetime(host.now, usegmt=True), "ETag": etag, "Content-Length": len(body)}
        for name, text in (usual | headers).items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(body)


class _Host:
    """A server. `fault` gets each request's path, and may return a status, headers and body to send."""

    def __init__(self):
        self.requests, self.tokens = [], set()
        self.fault = lambda path: None
        self.now = datetime(2026, 5, 1, tzinfo=UTC)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.host = self
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    @property
    def fetched(self):
        """Returns the numbers of the items that were requested since the last call."""
        found = {int(number[0]) for _, path, _ in self.requests if (number := re.search(r"\d+", path))}
        self.requests.clear()
        return found


class GitHub(_Host):
    root = "/api/v3/repos/acme/pump"

    def __init__(self):
        super().__init__()
        self.items, self.comments, self.inline, self.parts = {}, {}, {}, {}

    def answer(self, path, query):
        if "page" in query:
            return 422, {}, {"message": "Pagination with the page parameter is not supported"}
        value = self._find(path, query)
        if not isinstance(value, list):
            return (200, {}, value) if value else (404, {}, {"message": "Not Found"})
        listed = [each for each in value if each.get("updated_at", "9") >= query.get("since", "")]
        start = int(query.get("after", 0))
        following = f"{self.origin}{self.root}/{path}?{urlencode({**query, 'after': start + PAGE})}"
        headers = {"Link": f'<{following}>; rel="next"'} if listed[start + PAGE :] else {}
        return 200, headers, listed[start : start + PAGE]

    def _find(self, path, query):
        kind, name, part = [*path.split("/"), "", ""][:3]
        if not path:
            return {"full_name": "acme/pump"}
        if path == "issues":
            wanted = query.get("state", "open")
            return [self._show(n) for n, item in self.items.items() if wanted in ("all", item["state"])]
        if name == "comments":
            return [each for number in self.items for each in self._list_comments(kind, number)]
        if not name.isdigit() or int(name) not in self.items:
            return None
        number = int(name)
        if part:
            return self._list_comments(kind, number) if part == "comments" else self.parts.get(path, [])
        if kind == "pulls":
            return {**self.items[number], "review_comments": len(self.inline.get(number, []))}
        return self._show(number)

    def _show(self, number):
        item = {name: value for name, value in self.items[number].items() if "merge" not in name}
        mark = {"pull_request": {"url": "…"}} if item.pop("head", None) else {}
        return {**item, **mark, "comments": len(self.comments.get(number, []))}

    def _list_comments(self, kind, number):
        key, held = ("issue_url", self.comments) if kind == "issues" else ("pull_request_url", self.inline)
        return [{**each, key: f"{self.origin}{self.root}/{kind}/{number}"} for each in held.get(number, [])]


class GitLab(_Host):
    """Gives no totals, as GitLab does above 10,000 records, and links to a host behind a proxy."""

    root = "/api/v4/projects/acme%2Ffluids%2Fpump"

    def __init__(self):
        super().__init__()
        self.items, self.parts = {}, {}

    def answer(self, path, query):
        if path in self.items:
            return 200, {}, self.items[path]
        if path in ("issues", "merge_requests"):
            after = query.get("updated_after", "")
            listed = [e for key, e in self.items.items() if key.startswith(path) and e["updated_at"] >= after]
        elif path.rpartition("/")[0] in self.items and (path in self.parts or path.endswith("discussions")):
            listed = self.parts.get(path, [])
        else:
            return 404, {}, {"message": "404 Not found"}
        if isinstance(listed, dict):
            return 200, {}, listed
        page = int(query.get("page", 1))
        # As behind a proxy, the link names another host and path.
        inner = f"http://localhost:{self.server.server_port}/inner/{path}?page={page + 1}"
        more = {"x-next-page": page + 1, "Link": f'<{inner}>; rel="next"'}
        return 200, more if listed[page * PAGE :] else {"x-next-page": ""}, listed[(page - 1) * PAGE :][:PAGE]
