"""Turns each error into an HTTP status, with a page for a person or the commands' JSON for a script."""

import re
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from lore_pipelines import errors
from lore_pipelines.serialization import to_json
from lore_pipelines.text.reasons import phrase
from lore_pipelines.web.advice import word_error
from lore_pipelines.web.field_errors import explain_fields
from lore_pipelines.web.renderer import read_language, render

_STATUSES: dict[type[errors.LoreError], HTTPStatus] = {
    errors.UsageError: HTTPStatus.BAD_REQUEST,
    errors.InputError: HTTPStatus.BAD_REQUEST,
    errors.ForbiddenError: HTTPStatus.FORBIDDEN,
    errors.NotFoundError: HTTPStatus.NOT_FOUND,
    errors.ConflictError: HTTPStatus.CONFLICT,
    errors.AmbiguousError: HTTPStatus.CONFLICT,
    errors.StorageError: HTTPStatus.SERVICE_UNAVAILABLE,
}
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_WITHOUT_TOKEN = ("/static/", "/calendar/feed.ics")
"""The addresses that the guard may let through without the token."""
_MOST_FAULTS = 20
_TOO_MUCH = re.compile(r"exceeded|Too many")


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    suggestion: str


@dataclass(frozen=True)
class Failure:
    ok: Literal[False]
    error: Problem


class TooLargeError(HTTPException):
    """A request above a limit. While FastAPI reads a body, it lets only an `HTTPException` through."""

    def __init__(
        self, message: str, suggestion: str, status: int = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    ) -> None:
        super().__init__(status, message)
        self.suggestion = suggestion


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {"4XX": {"model": Failure}, "5XX": {"model": Failure}}


def make_failure(request: Request, status: int, code: str, message: str, suggestion: str) -> Response:
    """Answers a request that the guard refuses. Its page shows nothing of the home."""
    if wants_json(request):
        return _make_json(status, Problem(code, message, suggestion))
    return _make_page(request, status, errors.LoreError(message, suggestion), {})


def refuse_size(request: Request, error: TooLargeError) -> Response:
    problem = Problem("usage", error.detail, error.suggestion)
    return _answer(request, error.status_code, problem, errors.UsageError(error.detail, error.suggestion))


def _make_json(status: int, problem: Problem) -> Response:
    return Response(to_json(Failure(False, problem)), status, media_type="application/json")


def _make_page(request: Request, status: int, error: errors.LoreError, frame: dict[str, object]) -> Response:
    problem = word_error(error, read_language(request))
    return render(request, "failure.html", status, status=status, problem=problem, notice=None, **frame)


def _answer(request: Request, status: int, problem: Problem, for_page: errors.LoreError) -> Response:
    if wants_json(request):
        return _make_json(status, problem)
    return _make_page(request, status, for_page, {} if status in _REFUSALS else _read_frame(request))


def _read_frame(request: Request) -> dict[str, object]:
    """Returns the top bar and the warnings, unless the request may have come without the token."""
    # Importing any module of `pages` imports them all, and some of them import this one.
    from lore_pipelines.web.pages.alerts import read_alerts
    from lore_pipelines.web.pages.navigation import read_navigation

    frame: dict[str, object] = {}
    # A request has a router once the guard has let it through.
    if "router" in request.scope and not request.scope["path"].startswith(_WITHOUT_TOKEN):
        # The home may be what failed, and the page must still say so.
        with suppress(Exception):
            home = copy(request.app.state.home)
            frame |= read_alerts(home)
            frame |= read_navigation(home)
    return frame


def _explain_status(request: Request, error: HTTPException) -> errors.LoreError:
    if error.status_code == HTTPStatus.NOT_FOUND:
        message = phrase("There is no page at {path}", path=request.url.path)
        return errors.NotFoundError(message, phrase("Check the address, or search for what you need."))
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        message = phrase("This address cannot be opened in that way")
        return errors.UsageError(message, phrase("Go back, and use the page’s own links and buttons."))
    # Starlette reports a form that exceeds its limits as a bad request.
    if error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _TOO_MUCH.search(str(error.detail)):
        return errors.UsageError(
            phrase("That is too large"), phrase("Shorten the text, or send a smaller file.")
        )
    return errors.UsageError(
        phrase("The form did not arrive whole"), phrase("Go back, reload the page and try again.")
    )


def wants_json(request: Request) -> bool:
    is_api = request.url.path.startswith(("/api/", "/openapi.json"))
    return is_api or request.headers.get("accept", "").startswith("application/json")


def handle_failures(app: FastAPI) -> None:
    @app.exception_handler(errors.LoreError)
    def explain(request: Request, error: errors.LoreError) -> Response:
        known = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
        status = next(known, HTTPStatus.INTERNAL_SERVER_ERROR)
        return _answer(request, status, Problem(error.code, error.message, error.suggestion), error)

    @app.exception_handler(RequestValidationError)
    def explain_input(request: Request, error: RequestValidationError) -> Response:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:_MOST_FAULTS]
        )
        problem = Problem("usage", "; ".join(faults), "/openapi.json describes each request.")
        return _answer(request, HTTPStatus.BAD_REQUEST, problem, explain_fields(error.errors()))

    app.exception_handler(TooLargeError)(refuse_size)

    @app.exception_handler(HTTPException)
    def explain_route(request: Request, error: HTTPException) -> Response:
        code = "not_found" if error.status_code == HTTPStatus.NOT_FOUND else "usage"
        message = f"{request.method} {request.url.path}: {error.detail}"
        problem = Problem(code, message, "/openapi.json lists the routes.")
        return _answer(request, error.status_code, problem, _explain_status(request, error))

    @app.exception_handler(Exception)
    def explain_bug(request: Request, error: Exception) -> Response:
        name = type(error).__name__
        problem = Problem(
            "internal", name, "This is a bug in Lore. The server's terminal shows the traceback."
        )
        for_page = errors.LoreError(
            phrase("Lore met a fault of its own ({name})", name=name),
            phrase("Try again. If the fault stays, please report it, with the address of this page."),
        )
        return _answer(request, HTTPStatus.INTERNAL_SERVER_ERROR, problem, for_page)
