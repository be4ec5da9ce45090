"""Keeps other web sites, and other people on the network, from reading or changing the user's mail."""

import re
import secrets
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from hashlib import sha256
from http import HTTPStatus
from ipaddress import ip_address

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from lore_pipelines.text.reasons import phrase
from lore_pipelines.web.failures import fail
from lore_pipelines.web.links import to_local

LOOPBACK = ("127.0.0.1", "localhost", "::1")

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]+)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """Without a token, it answers only to the loopback address."""

    token: str | None = None
    names: Collection[str] = ()
    """By which it may be reached with the token, besides any IP address."""

    async def check(self, request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._intercept(request) or await call_next(request)
        if request.url.path.startswith("/static/") and response.status_code == HTTPStatus.OK:
            response.headers["Cache-Control"] = "max-age=31536000, immutable"
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _intercept(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_own(host):
            # A site can point its own name at this machine, and the browser then treats Lore as that site.
            way = phrase("Use the address that `lore serve` printed.")
            return fail(
                request, HTTPStatus.FORBIDDEN, "forbidden", phrase("The Host is not this machine"), way
            )
        if request.method not in ("GET", "HEAD") and _is_cross_site(request, host):
            message = phrase("Another site may not write here")
            return fail(request, HTTPStatus.FORBIDDEN, "forbidden", message, phrase("Use Lore itself."))
        if self.token and not request.url.path.startswith("/static/"):
            return _demand(request, self.token)
        return None

    def _is_own(self, host: str) -> bool:
        found = _HOST.fullmatch(host)
        name = found[1] or found[2] if found else ""
        return name in LOOPBACK or bool(self.token and (name in self.names or _is_address(name)))


def _is_address(name: str) -> bool:
    try:
        return bool(ip_address(name))
    except ValueError:
        return False


def _is_cross_site(request: Request, host: str) -> bool:
    """A browser sends one of these headers with every write; a script sends neither."""
    own = (f"http://{host}", f"https://{host}")
    return (
        request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        or request.headers.get("origin", own[0]) not in own
    )


def _demand(request: Request, token: str) -> Response | None:
    """A script sends the token each time. A browser brings it once in the address, and gets a cookie."""
    # A cookie goes to every port of a host, so two servers on one machine need two names.
    cookie, ticket = f"lore_pass_{request.scope['server'][1]}", sha256(token.encode()).hexdigest()
    if request.method == "GET" and _is_same(request.query_params.get("token", "").strip(), token):
        url = request.url.remove_query_params("token")
        response = RedirectResponse(to_local(f"{url.path}?{url.query}".rstrip("?")), HTTPStatus.SEE_OTHER)
        response.set_cookie(cookie, ticket, httponly=True, samesite="lax")
        return response
    bearer = request.headers.get("authorization", "")
    if _is_same(request.cookies.get(cookie, ""), ticket) or _is_same(bearer, f"Bearer {token}"):
        return None
    refusal = fail(
        request,
        HTTPStatus.UNAUTHORIZED,
        "unauthorized",
        phrase("The token is wrong")
        if bearer or "token" in request.query_params
        else phrase("This server needs its token"),
        phrase("It is in the address that `lore serve` printed, or in LORE_WEB_TOKEN."),
    )
    refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
