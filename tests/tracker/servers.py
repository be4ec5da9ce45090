"""Stand-ins for GitHub and GitLab on loopback, which behave as the vendors' documentation describes."""

import hashlib
import json
import math
import re
import threading
from datetime import UTC, datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.tracker.github_graphql import answer_query

PAGE = 2
TOKEN = "invented-token"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        host, url = self.server.host, urlsplit(self.path)
        path, query = url.path.removeprefix(host.root).lstrip("/"), dict(parse_qsl(url.query))
        self._respond(path, url.query, host.refuse() or host.fault(path) or host.answer(path, query))

    def do_POST(self):
        host, body = self.server.host, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = host.fault("graphql") or host.answer_query(body)
        self._respond("graphql", "", answer if self.path == "/api/graphql" else (404, {}, {}))

    def _respond(self, path, query, answer):
        host, (status, headers, value) = self.server.host, answer
        host.tokens.add(self.headers.get("Authorization"))
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        etag = f'W/"{hashlib.sha256(body).hexdigest()}"'
        if status == 200 and self.headers.get("If-None-Match") == etag:
            status, headers, body = 304, {}, b""
        if status != 304 and path != "graphql" and host.quota > 0:
            host.quota -= 1
        host.requests.append((status, path, query))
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
        self.page = PAGE
        """The largest page that the server gives."""
        self.quota = math.inf
        """How many more requests the rate limit allows. It resets in 50 minutes."""
        self.now = datetime(2026, 5, 1, tzinfo=UTC)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.host = self
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def refuse(self):
        return None if self.quota else (403, self._describe_limit(), {"message": "API rate limit exceeded"})

    def _describe_limit(self):
        return {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(self.now.timestamp()) + 3000}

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
        self.mentions, self.discussions = {}, {}
        self.cap, self.cap_status = 30_000, 200
        """How far a repository-wide list of comments or events can be paged, and the status beyond that."""
        self.has_graphql, self.points = False, 5000
        self.has_discussions, self.lacking_fields = False, ()
        self.cache = None
        """A dictionary here keeps each sorted list, for a large project that does not change."""

    def answer(self, path, query):
        if "page" in query:
            return 422, {}, {"message": "Pagination with the page parameter is not supported"}
        value = self._list(path, query)
        if not isinstance(value, list):
            return (200, {}, value) if value else (404, {}, {"message": "Not Found"})
        listed = value
        if since := query.get("since"):
            listed = [each for each in value if each.get("updated_at", "9") >= since]
        start, size = int(query.get("after", 0)), min(int(query.get("per_page", 30)), self.page)
        if path in ("issues/comments", "pulls/comments", "issues/events"):
            if start >= self.cap:
                return 422, {}, {"message": "Pagination is limited for this resource"}
            listed = listed[: self.cap] if self.cap_status == 200 else listed
        following = f"{self.origin}{self.root}/{path}?{urlencode({**query, 'after': start + size})}"
        headers = {"Link": f'<{following}>; rel="next"'} if len(listed) > start + size else {}
        return 200, headers, listed[start : start + size]

    def answer_query(self, body):
        if not self.has_graphql:
            return 404, {}, {"message": "Not Found"}
        if self.points <= 0:
            error = {"type": "RATE_LIMITED", "message": "API rate limit exceeded"}
            return 200, self._describe_limit(), {"errors": [error]}
        result, points = answer_query(self, body)
        self.points -= points
        return 200, {}, result

    def _list(self, path, query):
        key, cache = (
            (path, *map(query.get, ("state", "sort", "direction"))),
            {} if self.cache is None else self.cache,
        )
        if re.search(r"\d", path) or not path:
            return self._find(path, query)
        if key not in cache:
            order, usual = f"{query.get('sort', 'created')}_at", "asc" if "comments" in path else "desc"
            ordered = sorted(self._find(path, query) or (), key=lambda each: (each[order], each.get("id", 0)))
            cache[key] = ordered[::-1] if query.get("direction", usual) == "desc" else ordered
        return cache[key]

    def _find(self, path, query):
        kind, name, part = [*path.split("/"), "", ""][:3]
        if not path:
            return {"full_name": "acme/pump", "has_discussions": self.has_discussions}
        if not name:
            wanted = query.get("state", "open")
            numbers = [n for n, item in self.items.items() if wanted in ("all", item["state"])]
            pulls = (self.items[n] for n in numbers if "head" in self.items[n])
            return list(map(self._show, numbers) if kind == "issues" else pulls)
        if name == "comments":
            return [each for number in self.items for each in self._list_comments(kind, number)]
        if name == "events":
            events = ((n, each) for n in self.items for each in self.parts.get(f"issues/{n}/events", []))
            return [{**each, "issue": self._show(number)} for number, each in events]
        if not name.isdigit() or int(name) not in self.items:
            return None
        number = int(name)
        if part == "timeline":
            return self._list_timeline(number)
        if part:
            return self._list_comments(kind, number) if part == "comments" else self.parts.get(path, [])
        if kind == "pulls":
            return {**self.items[number], "review_comments": len(self.inline.get(number, []))}
        return self._show(number)

    def _list_timeline(self, number):
        commits, reviews = (self.parts.get(f"pulls/{number}/{part}", []) for part in ("commits", "reviews"))
        return [
            *({"event": "committed", "sha": each["sha"], **each["commit"]} for each in commits),
            *({**each, "event": "commented"} for each in self.comments.get(number, [])),
            *({**each, "event": "reviewed", "state": each["state"].lower()} for each in reviews),
            *self.mentions.get(number, []),
            *self.parts.get(f"issues/{number}/events", []),
        ]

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
        self.fails_above = {"diffs": 30}
        """By a list's name, the size of a page above which the server answers 500."""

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
        page, size = int(query.get("page", 1)), int(query.get("per_page", 20))
        if size > self.fails_above.get(path.rpartition("/")[2], 100):
            return 500, {}, {"message": "500 Internal Server Error"}
        size = min(size, self.page)
        # As behind a proxy, the link names another host and path.
        inner = f"http://localhost:{self.server.server_port}/inner/{path}?page={page + 1}"
        more = {"x-next-page": page + 1, "Link": f'<{inner}>; rel="next"'}
        return 200, more if listed[page * size :] else {"x-next-page": ""}, listed[(page - 1) * size :][:size]
