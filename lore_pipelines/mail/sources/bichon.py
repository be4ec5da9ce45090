"""Fetches mail from a Bichon archive, through version 0.2 or 1.x of its HTTP API."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, TypeAdapter, ValidationError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_chain, wait_fixed

from lore_pipelines import errors
from lore_pipelines.mail.message import Original, ReadFailure, SourceItem
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.dates import YEARS
from lore_pipelines.mail.sources import interface
from lore_pipelines.mail.sources.interface import Batch, ServerLocation
from lore_pipelines.mail.sources.logins import Login
from lore_pipelines.text.reasons import phrase

Shape = TypeVar("Shape")

_PAGE_SIZE = 500
_PAUSES_SECONDS = (0.5, 2, 8, 30)
_FIRST_WITH_ID_IN_PATH = (0, 2, 2)
_FIRST_WITH_INGEST_FILTER = (1, 3)
_OVERLAP_MILLISECONDS = 3_600_000
"""How far each listing overlaps the last, as a message can become searchable well after its ingestion."""
_LIST_ALL_EVERY = timedelta(hours=20)
"""How often all mail is listed, to catch what the overlap missed. Under a day, so it is due every night."""


class _Status(BaseModel):
    version: str


class _Account(BaseModel):
    id: int
    email: str


class _Envelope(BaseModel):
    id: int | str
    mailbox_id: int | str | None = None
    mailbox_name: str | None = None
    date: int | None = None
    thread_id: int | str | None = None
    ingest_at: int | None = None

    @property
    def key(self) -> str:
        return sha256(f"{self.mailbox_id}/{self.id}".encode()).hexdigest()[:16]


class _Page(BaseModel):
    total_items: int
    total_pages: int | None = None
    items: list[_Envelope]


class _Progress(BaseModel):
    """What has been fetched from one account.

    The key of every message is kept, because older versions of Bichon can filter only by a message's own
    date, which would miss old mail that was added late.
    """

    seen: set[str] = set()
    ingested_to: int = 0
    listed_all_at: datetime = datetime.min.replace(tzinfo=UTC)


class _Cursor(BaseModel):
    accounts: dict[int, _Progress] = {}


class _DownloadRefusedError(errors.AuthenticationError):
    """The token may not download one account's mail. The other accounts are still fetched."""


class BichonMailbox:
    def __init__(self, location: ServerLocation, login: Login) -> None:
        self._location = location
        self._login = login

    def check(self) -> None:
        self.probe()

    def probe(self) -> str | None:
        with self._connect() as api:
            pages = [(account.id, api.search(account, page=1, size=1)) for account in api.list_accounts()]
        states = [(account, page.total_items, [one.key for one in page.items]) for account, page in pages]
        return sha256(repr(states).encode()).hexdigest()

    def fetch(self, cursor: str | None) -> Iterator[Batch]:
        try:
            state = _Cursor.model_validate_json(cursor or "{}")
        except ValidationError:
            state = _Cursor()
        refusal = None
        with self._connect() as api:
            for account in api.list_accounts():
                progress = state.accounts.setdefault(account.id, _Progress())
                try:
                    for items in _read_account(api, account, progress):
                        yield Batch(items, state.model_dump_json())
                except _DownloadRefusedError as error:
                    refusal = error
        if refusal:
            raise refusal

    @contextmanager
    def _connect(self) -> Iterator["_Api"]:
        where = self._location
        path = "/" + re.sub(r"(?:^|/)api(?:/v1)?$", "", where.path)
        with httpx2.Client(
            base_url=httpx2.URL(scheme=where.scheme, host=where.host, port=where.port, path=path),
            headers={b"Authorization": b"Bearer " + self._login.read_secret().strip().encode()},
            timeout=interface.TIMEOUT_SECONDS,
            trust_env=not where.is_loopback,
        ) as client:
            yield _Api(client, self._login)


class _Api:
    def __init__(self, client: httpx2.Client, login: Login) -> None:
        self._client = client
        self._login = login
        self._token = f"the token in {login.variable}" if login.variable else "the token"
        self._name = phrase("Bichon at {address}", address=str(client.base_url).rstrip("/"))
        self._version = tuple(map(int, re.findall(r"\d+", self._call(_Status, "api/status").version)[:3]))

    @property
    def filters_by_ingestion(self) -> bool:
        return self._version >= _FIRST_WITH_INGEST_FILTER

    def list_accounts(self) -> list[_Account]:
        return sorted(self._call(list[_Account], "api/v1/minimal-account-list"), key=lambda one: one.id)

    def search(self, account: _Account, *, page: int, size: int, ingested_since: int = 0) -> _Page:
        """Returns one page of an account's envelopes, newest first."""
        filters: dict[str, object] = {"account_id": account.id}
        order: dict[str, object] = {}
        if self._version >= (1, 0):
            filters, order = {"account_ids": [account.id]}, {"sort_by": "DATE", "desc": True}
        if self.filters_by_ingestion:
            filters["ingest_since"], order["sort_by"] = ingested_since, "INGEST_AT"
        body = {"filter": filters, "page": page, "page_size": size, **order}
        return self._call(_Page, "api/v1/search-messages", body)

    def download(self, account: _Account, envelope: _Envelope) -> SourceItem:
        separator = "/" if self._version >= _FIRST_WITH_ID_IN_PATH else "?message_id="
        name = f"{account.id}{separator}{quote(str(envelope.id), safe='')}"
        location = f"{account.id}/{envelope.mailbox_id}/{envelope.id}"
        try:
            status, content = self._send(f"api/v1/download-message/{name}")
        except errors.NetworkError as error:
            if not isinstance(error.__cause__, httpx2.RemoteProtocolError | httpx2.ReadError):
                raise
            # If the server still answers, only this message breaks the connection.
            self._call(_Status, "api/status")
            return ReadFailure(location, "Bichon broke off the download", retry=True)
        if status == 403:
            raise _DownloadRefusedError(
                f"{self._name} lets this token list the mail of {account.email}, but not download it",
                f"Give {self._token} permission to download raw messages.",
            )
        if len(content) > limits.MESSAGE_BYTES:
            return ReadFailure(location, limits.TOO_LARGE)
        if status != 200 or not content:
            return ReadFailure(location, f"Bichon answered {status}: {_shorten(content)}", retry=True)
        folder = f"{account.email}/{envelope.mailbox_name or envelope.mailbox_id}"
        thread = str(envelope.thread_id) if envelope.thread_id else None
        return Original(folder, location, content, _convert_date(envelope.date), thread)

    def _call(self, shape: type[Shape], path: str, body: object = None) -> Shape:
        status, content = self._send(path, body)
        message = f"{self._name} answered {status} for {path}: {_shorten(content)}"
        if status == 403:
            advice = f"Give {self._token} permission to read mail."
            raise errors.AuthenticationError(message, advice)
        if status >= 500:
            raise errors.NetworkError(message, interface.RETRY_LATER)
        try:
            if status == 200:
                return TypeAdapter(shape).validate_json(content)
        except ValidationError:
            message = f"{self._name} did not answer {path} as Bichon does"
        advice = "Check the scheme, the port (usually 15630) and any sub-path."
        raise errors.RemoteNotFoundError(message, advice)

    @retry(
        retry=retry_if_exception_type(errors.RateLimitedError),
        wait=wait_chain(*map(wait_fixed, _PAUSES_SECONDS)),
        stop=stop_after_attempt(len(_PAUSES_SECONDS) + 1),
        reraise=True,
    )
    def _send(self, path: str, body: object = None) -> tuple[int, bytes]:
        """Returns the status and content of the response, pausing and trying again while rate-limited."""
        content = bytearray()
        try:
            with self._client.stream("POST" if body else "GET", path, json=body) as response:
                for piece in response.iter_bytes():
                    content += piece
                    if len(content) > limits.MESSAGE_BYTES:
                        break
        except httpx2.HTTPError as error:
            raise errors.NetworkError(
                phrase("Cannot reach {server}: {cause}", server=self._name, cause=str(error)),
                phrase("Check that it runs. Fetching resumes where it stopped."),
            ) from error
        if response.status_code == 401:
            message = phrase("{server} refused the token", server=self._name)
            raise errors.AuthenticationError(message, self._login.advice)
        if response.status_code == 429:
            message = phrase("{server} is limiting requests", server=self._name)
            raise errors.RateLimitedError(message, interface.RETRY_LATER)
        if response.status_code != 200:
            # An error's text is shown and stored, and a proxy's may repeat the request.
            content = content.replace(self._login.read_secret().strip().encode(), b"***")
        return response.status_code, bytes(content)


def _read_account(api: _Api, account: _Account, progress: _Progress) -> Iterator[list[SourceItem]]:
    now = datetime.now(UTC)
    lists_all = now - progress.listed_all_at > _LIST_ALL_EVERY
    since = 0 if lists_all else max(0, progress.ingested_to - _OVERLAP_MILLISECONDS)
    envelopes, is_complete = _list_envelopes(api, account, since)
    items: list[SourceItem] = []
    size = 0
    for envelope in reversed(envelopes):
        if envelope.key in progress.seen:
            continue
        if len(items) >= interface.BATCH_MESSAGES or size >= interface.BATCH_BYTES:
            yield items
            items, size = [], 0
        try:
            item = api.download(account, envelope)
        except errors.LoreError:
            if items:
                yield items
            raise
        items.append(item)
        size += len(item.content) if isinstance(item, Original) else 0
        if isinstance(item, ReadFailure) and item.retry:
            is_complete = False
        else:
            progress.seen.add(envelope.key)
    if is_complete:
        progress.ingested_to = max([progress.ingested_to, *(one.ingest_at or 0 for one in envelopes)])
        progress.listed_all_at = now if lists_all else progress.listed_all_at
    if items or lists_all:
        yield items


def _list_envelopes(api: _Api, account: _Account, since: int) -> tuple[list[_Envelope], bool]:
    """Returns the envelopes ingested since a time, and whether the list is complete.

    Paging is by offset, so a change on the server during the listing can repeat or hide envelopes.
    """
    found: dict[str, _Envelope] = {}
    number, totals = 1, set()
    while True:
        page = api.search(account, page=number, size=_PAGE_SIZE, ingested_since=since)
        found.update((envelope.key, envelope) for envelope in page.items)
        totals.add(page.total_items)
        if not page.items or number >= (page.total_pages or page.total_items / _PAGE_SIZE):
            return list(found.values()), totals == {len(found)}
        number += 1


def _convert_date(milliseconds: int | None) -> datetime | None:
    try:
        date = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds or 0)
    except OverflowError:
        return None
    return date if date.year in YEARS else None


def _shorten(content: bytes) -> str:
    return " ".join(content[:200].decode("utf-8", "replace").split())
