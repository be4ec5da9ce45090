"""The HTTP client for one tracker server: pagination, retries, and an error message for each failure."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from lore_pipelines import credentials, errors
from lore_pipelines.sources import Source
from lore_pipelines.text.characters import mend
from lore_pipelines.text.sentences import shorten
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.page_sizes import PAGE_SIZE, enlarge_page, read_size, shrink_page

_MAX_ATTEMPTS = 4
_MAX_WAIT_SECONDS = 65
_FIRST_PAUSE_SECONDS = 0.5
_TRANSIENT = retry_if_exception_type((errors.RateLimitedError, errors.NetworkError))
OVERLOADED = (500, 502, 504)
"""The statuses with which a server fails on a page that is too much work."""
_SMALL_PAGES_IN_A_ROW = 10
_SHRINKS_TO_LEARN = 3


class ForbiddenError(errors.AuthenticationError):
    """The token is valid, but lacks permission for this request."""


class ServerError(errors.NetworkError):
    """The server can be reached, but fails on this request."""

    status = 0


class LimitError(errors.RateLimitedError):
    seconds = 0.0
    """How long it is until the limit resets."""


FAILED_REQUEST = (errors.NetworkError, ForbiddenError, errors.RemoteNotFoundError)
"""The errors that may concern one request only, while the server answers others."""


@dataclass(frozen=True)
class Page:
    objects: list[Json] | None
    """None if the page has not changed since it had the given ETag."""
    etag: str | None
    next: str | None


def _give_up(state: RetryCallState) -> bool:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, ServerError) and error.status in (400, 405, 406, 415, 422, 451, 501):
        return True
    return state.attempt_number == _MAX_ATTEMPTS or state.idle_for + state.upcoming_sleep > _MAX_WAIT_SECONDS


def choose_variable(source: Source) -> str:
    """Returns the environment variable that, if it is set, has a tracker's token."""
    return source.secret_env or f"{source.kind.upper()}_TOKEN"


class Client:
    def __init__(self, source: Source, new_token: str = "") -> None:
        """`new_token` is one to try, instead of that in the environment or the keyring."""
        self.api = source.location
        self.server_time = datetime.now(UTC)
        """The time of the latest response by the server's clock, which may differ from the user's."""
        self.requests = 0
        self.remaining: int | None = None
        """How many requests the rate limit still allows, if the server says."""
        self.is_hasty = False
        """Whether to retry without a pause, because the request is expected to fail."""
        self._small_pages = 0
        self._shrunk: Counter[tuple[str, int]] = Counter()
        """How often a list of each name had to be read in pages of each smaller size."""
        self._ignores_size = False
        self._root = httpx2.URL(self.api)
        self._variable = choose_variable(source)
        self._locked: credentials.LockedKeyringError | None = None
        self._is_from_variable = not new_token and bool(os.environ.get(self._variable, "").strip())
        token = new_token or os.environ.get(self._variable, "").strip() or self._read_saved_token()
        if source.secret_env and not token:
            raise self._locked or errors.MissingCredentialError(
                f"{self._variable} is not set", f'Set it to a token that may read "{source.name}".'
            )
        if not (token.isascii() and token.isprintable()):
            message = f"{self._variable} has characters that no token has"
            raise errors.AuthenticationError(message, "Copy it again.")
        # In a renamed project every URL redirects, so a redirect does not mean that an item has moved.
        self._is_renamed = False
        self._token, self.has_token = token, bool(token)
        headers = {"Accept": "application/json", "User-Agent": "lore"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._http = httpx2.Client(headers=headers, timeout=60)

    def _read_saved_token(self) -> str:
        """A public project needs no token, so a locked keyring is reported only if the server refuses."""
        try:
            saved = credentials.read_credential(credentials.name_account(self.api))
        except credentials.NoKeyringError:
            return ""
        except credentials.LockedKeyringError as error:
            self._locked = error
            return ""
        return saved.secret if saved else ""

    def close(self) -> None:
        self._http.close()

    def probe(self) -> None:
        """Raises unless the project can be read."""
        self.get_project()

    def check_alive(self) -> None:
        """Raises if a failed request was a sign of an outage."""
        with suppress(ForbiddenError, errors.RemoteNotFoundError):
            self.probe()

    def get_project(self) -> Json:
        project: Json = self._parse(self._get(self.api), dict)
        return project

    def get_item(self, path: str) -> Json | None:
        """Returns an item, or None if it was deleted or moved to another project."""
        try:
            response = self._get(f"{self.api}/{path}")
        except errors.RemoteNotFoundError:
            return None
        if response.url != f"{self.api}/{path}" and not self._is_renamed:
            return None
        item: Json = self._parse(response, dict)
        return item

    def get_page(self, url: str, etag: str | None = None) -> Page:
        response, asked = self._get(url, etag), httpx2.URL(url)
        # An item that was transferred redirects too, with all of its lists.
        is_of_item = asked.path.rpartition("/")[0].rpartition("/")[2].isdecimal()
        self._is_renamed |= response.url.path != asked.path and not is_of_item
        if response.status_code == httpx2.codes.NOT_MODIFIED:
            return Page(None, etag, None)
        link, number = response.links.get("next", {}).get("url"), response.headers.get("x-next-page")
        following = response.url.join(link) if link else None
        # Behind a proxy, GitLab's links name its internal host, so the page number is used instead.
        if number and not (following and self._is_same_server(following)):
            following = response.url.copy_set_param("page", number)
        listed, size = self._parse(response, list), read_size(response.url)
        self._ignores_size |= bool(following) and len(listed) != size
        if size < read_size(asked):
            self._small_pages = 0
            self._shrunk[asked.path.rpartition("/")[2], size] += 1
        elif following and size < PAGE_SIZE and not (is_of_item or self._ignores_size):
            self._small_pages += 1
            if self._small_pages >= _SMALL_PAGES_IN_A_ROW:
                following = enlarge_page(following)
        objects = [each for each in listed if isinstance(each, dict)]
        return Page(objects, response.headers.get("etag"), str(following) if following else None)

    def list_all(self, path: str, size: int = PAGE_SIZE) -> list[Json]:
        """Returns every page of a list, in smaller pages if several such lists have needed them."""
        name = path.rpartition("/")[2]
        learnt = (at for (each, at), n in self._shrunk.items() if each == name and n >= _SHRINKS_TO_LEARN)
        return list(self.follow(f"{self.api}/{path}?per_page={max(learnt, default=size)}"))

    def post(self, url: str, query: Json) -> Json:
        """Sends a GraphQL query. It is a POST, but changes nothing."""
        response = self._get(url, query=query)
        answer: Json = self._parse(response, dict)
        # GraphQL reports a limit with status 200, and beside any data that it had got by then.
        if "'RATE_LIMIT" in str(answer.get("errors")):
            raise self._make_limit_error(response, f"{self._root.host} refused a GraphQL query")
        return answer

    def follow(self, url: str | None) -> Iterator[Json]:
        seen = set()
        while url and url not in seen:
            seen.add(url)
            page = self.get_page(url)
            yield from page.objects or ()
            url = page.next

    def _is_same_server(self, url: httpx2.URL) -> bool:
        return (url.scheme, url.netloc) == (self._root.scheme, self._root.netloc)

    def _get(self, url: str, etag: str | None = None, query: Json | None = None) -> httpx2.Response:
        """Sends a request, with retries. A redirect uses up an attempt, but is followed at once.

        A page of a list on which the server fails twice is asked for in a smaller size.
        """
        target, pause = httpx2.URL(url), 0.0
        # Its caller has another way to what a query asks for, or a smaller query.
        transient = retry_if_exception_type(LimitError if self.has_token else ()) if query else _TRANSIENT
        retrying = Retrying(sleep=sleep, retry=transient, wait=lambda _: pause, stop=_give_up, reraise=True)
        for attempt in retrying:
            if not self._is_same_server(target):
                raise errors.NetworkError(
                    f"{self._root.host} points to another server, {target.scheme}://{target.netloc.decode()}",
                    "If the project has moved there, add the source again with that address.",
                )
            number = attempt.retry_state.attempt_number
            pause = 0 if self.is_hasty else _FIRST_PAUSE_SECONDS * number
            with attempt:
                response = self._send(target, etag, query)
                if not (response.is_success or response.status_code == httpx2.codes.NOT_MODIFIED):
                    error = self._to_lore_error(response)
                    if response.has_redirect_location:
                        target, pause = target.join(response.headers["location"]), 0
                    elif isinstance(error, LimitError):
                        pause = error.seconds
                    elif response.status_code in OVERLOADED and number > 1:
                        target = shrink_page(target, can_renumber=not self._ignores_size)
                    raise error
        return response

    def _send(self, url: httpx2.URL, etag: str | None, query: Json | None) -> httpx2.Response:
        self.requests += 1
        headers = {"If-None-Match": etag} if etag else {}
        try:
            response = self._http.request("POST" if query else "GET", url, headers=headers, json=query)
        except httpx2.RequestError as error:
            raise errors.NetworkError(
                f"{self._root.host} cannot be reached: {error or type(error).__name__}",
                "Check the address and the connection, then run again. Finished work is kept.",
            ) from None
        with suppress(ValueError):
            self.server_time = parsedate_to_datetime(response.headers.get("date", "")).astimezone(UTC)
        if not query and (remaining := response.headers.get("x-ratelimit-remaining", "")).isdecimal():
            self.remaining = int(remaining)
        return response

    def _make_limit_error(self, response: httpx2.Response, summary: str) -> LimitError:
        seconds = self._read_retry_after(response)
        again = (datetime.now(UTC) + timedelta(seconds=seconds + 60)).astimezone()
        more = "" if self.has_token else f" A token in {self._variable} raises the limit."
        error = LimitError(
            f"{summary}: the rate limit is used up",
            f"Finished work is kept. Run again after {again:%H:%M %Z} to fetch the rest.{more}",
        )
        error.seconds = seconds
        return error

    def _to_lore_error(self, response: httpx2.Response) -> errors.LoreError:
        status, summary = response.status_code, f"{self._root.host} answered {response.status_code}"
        message = f"{summary} for {response.url.raw_path.decode().partition('?')[0]}"
        message += self._read_cause(response)
        has_limit = "retry-after" in response.headers or response.headers.get("x-ratelimit-remaining") == "0"
        if status == 429 or (status == 403 and (has_limit or "rate limit" in response.text.lower())):
            return self._make_limit_error(response, summary)
        if self._locked and (status == 401 or (status == 404 and response.url == self._root)):
            return self._locked
        if status == 401 and not self.has_token:
            advice = f"Sign in with `lore source sign-in`, or set {self._variable}."
            return errors.MissingCredentialError(f"{message}: it needs a token", advice)
        if status in (401, 403):
            advice = f"Check that {self._variable} holds a current token that may read the project."
            if self.has_token and not self._is_from_variable:
                advice = "Sign in again, with a current token that may read the project."
            return (errors.AuthenticationError if status == 401 else ForbiddenError)(message, advice)
        if status in (404, 410):
            advice = f"Check the address. A private project needs a token in {self._variable}."
            return errors.RemoteNotFoundError(message, advice)
        error = ServerError(message, "Run again later.")
        error.status = status
        return error

    def _read_cause(self, response: httpx2.Response) -> str:
        cause = response.reason_phrase if response.status_code > 404 else ""
        with suppress(ValueError, AttributeError):
            cause = str((body := response.json()).get("message") or body.get("error") or cause)
        cause = cause.replace(self._token, "[token]") if self._token else cause
        return f" ({shorten(mend(cause), 160)})" if cause else ""

    def _read_retry_after(self, response: httpx2.Response) -> float:
        headers = response.headers
        reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset") or ""
        if headers.get("retry-after", "").isdecimal():
            seconds = float(headers["retry-after"])
        elif reset.isdecimal() and headers.get("x-ratelimit-remaining", "0") == "0":
            seconds = float(reset) - self.server_time.timestamp()
        else:
            seconds = 60
        return min(max(seconds, 1), 24 * 3600)

    def _parse(self, response: httpx2.Response, expected: type) -> Any:
        with suppress(ValueError):
            if isinstance(value := response.json(), expected):
                return value
        raise errors.NetworkError(
            f"{response.url.copy_with(query=None)} did not answer as a tracker's API does",
            "Check the address, and that no sign-in page stands in front of it.",
        )
