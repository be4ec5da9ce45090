"""Refuses a request that is too large before it is read whole, and one whose text cannot be stored."""

import re
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lore_pipelines.text.characters import check_storable
from lore_pipelines.text.limits import MAX_DOCUMENT_MEGABYTES
from lore_pipelines.text.reasons import phrase
from lore_pipelines.web.failures import TooLargeError, refuse_size

MAX_BODY_MEGABYTES = 32
MAX_ADDRESS = 100_000
SERVER_HEADER_BYTES = 2**21
"""For Uvicorn, whose own refusal gives no cause. A browser sends no longer address."""

_UPLOAD = re.compile(r"/api/documents/(?:[^/]+/)?upload|/matters/[^/]+/documents")
_FORM_OVERHEAD = 2**16
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")


@dataclass(frozen=True)
class SizeLimit:
    """Middleware that checks the length that a request states, and counts its bytes as they arrive."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, received = Request(scope), 0
        limit, refusal = _choose_limit(scope["path"])

        async def count() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        stated = request.headers.get("content-length", "")
        if len(scope["path"]) + len(scope["query_string"]) > MAX_ADDRESS:
            message = phrase("The address has more than {limit} characters", limit=format(MAX_ADDRESS, ","))
            too_long = TooLargeError(message, phrase("Shorten it."), HTTPStatus.REQUEST_URI_TOO_LONG)
            await refuse_size(request, too_long)(scope, receive, send)
        elif stated.isdecimal() and float(stated) > limit:
            await refuse_size(request, refusal)(scope, receive, send)
        else:
            await self.app(scope, count, send)


def _choose_limit(path: str) -> tuple[int, TooLargeError]:
    if _UPLOAD.fullmatch(path):
        message = phrase(
            "The file is too large. The limit is {limit} MB", limit=format(MAX_DOCUMENT_MEGABYTES, ",")
        )
        refusal = TooLargeError(message, phrase("Compress it, or split it."))
        return MAX_DOCUMENT_MEGABYTES * 2**20 + _FORM_OVERHEAD, refusal
    message = phrase("The request is too large. The limit is {limit} MB", limit=MAX_BODY_MEGABYTES)
    return MAX_BODY_MEGABYTES * 2**20, TooLargeError(message, phrase("Shorten it."))


async def check_characters(request: Request) -> None:
    """A dependency of every route. A search's words are left alone, as they are never stored."""
    parameters = [value for name, value in request.query_params.multi_items() if name != "q"]
    check_storable([*request.path_params.values(), *parameters])
    if request.method in ("GET", "HEAD") or _UPLOAD.fullmatch(request.scope["path"]):
        return
    if request.headers.get("content-type", "").lower().startswith(_FORMS):
        # A form also sends back a long text that an earlier release has stored.
        check_storable((await request.form(max_part_size=MAX_BODY_MEGABYTES * 2**20)).multi_items())
    elif "json" in request.headers.get("content-type", "json").lower():
        # A route that expects JSON has already refused what is not.
        with suppress(ValueError, RecursionError):
            check_storable(await request.json())
