"""Fetches mail from an IMAP account, with EXAMINE and BODY.PEEK so that nothing in the account changes."""

import re
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError
from pydantic import BaseModel, ValidationError

from lore_pipelines.errors import (
    AuthenticationError,
    LoreError,
    NetworkError,
    RateLimitedError,
    RemoteNotFoundError,
)
from lore_pipelines.mail.sources.imap_folders import FolderProgress, FolderReader, is_throttled
from lore_pipelines.mail.sources.interface import TIMEOUT_SECONDS, Batch, ServerLocation

_NOT_A_FOLDER = {b"\\noselect", b"\\nonexistent"}


class _Cursor(BaseModel):
    folders: dict[str, FolderProgress] = {}


class ImapMailbox:
    def __init__(self, location: ServerLocation, secret: str, variable: str) -> None:
        """The secret is an OAuth token if the name of its variable ends in TOKEN, or else a password."""
        self._location = location
        self._secret = secret
        self._variable = variable

    def probe(self) -> str | None:
        with self._connect() as client:
            states = []
            for folder in self._list_folders(client):
                try:
                    status = client.folder_status(folder, ["UIDVALIDITY", "UIDNEXT"])
                    states.append((folder, status[b"UIDVALIDITY"], status[b"UIDNEXT"]))
                except IMAPClientAbortError:
                    raise
                except (IMAPClientError, KeyError):
                    return None
        return sha256(ascii(states).encode()).hexdigest()

    def fetch(self, cursor: str | None) -> Iterator[Batch]:
        try:
            state = _Cursor.model_validate_json(cursor or "{}")
        except ValidationError:
            state = _Cursor()
        with ExitStack() as connection:

            def reconnect() -> Any:
                connection.close()
                return connection.enter_context(self._connect())

            reader = FolderReader(reconnect)
            for folder in self._list_folders(reader.client):
                for items in reader.read(folder, state.folders.setdefault(folder, FolderProgress())):
                    yield Batch(items, state.model_dump_json())

    @contextmanager
    def _connect(self) -> Iterator[Any]:
        where, client = self._location, None
        try:
            context = ssl.create_default_context()
            client = IMAPClient(
                where.host,
                where.port,
                ssl=where.scheme == "imaps",
                ssl_context=context,
                timeout=TIMEOUT_SECONDS,
            )
            client.normalise_times = False
            if where.scheme == "imap" and not where.is_loopback:
                if not client.has_capability("STARTTLS"):
                    raise NetworkError(
                        f"{where.host} offers no STARTTLS, and a secret is never sent in clear text",
                        "Use an imaps:// location.",
                    )
                client.starttls(context)
            self._sign_in(client)
            yield client
        except (OSError, IMAPClientError, UnicodeError) as error:
            raise self._to_lore_error(error) from error
        finally:
            if client:
                with suppress(OSError, IMAPClientError):
                    client.logout()
                with suppress(OSError):
                    client.shutdown()

    def _sign_in(self, client: Any) -> None:
        user = self._location.user
        try:
            if self._variable.upper().endswith("TOKEN"):
                client.oauth2_login(user, self._secret)
            elif (user + self._secret).isascii():
                client.login(user, self._secret)
            else:
                client.plain_login(user, self._secret)
        except IMAPClientError as error:
            answer = self._extract_answer(error)
            is_broken = isinstance(error.__context__, IMAPClientAbortError) or "[UNAVAILABLE]" in answer
            if is_broken or is_throttled(answer):
                raise
            raise AuthenticationError(
                f"{self._location.host} refused to sign {user} in: {answer}",
                f"Check {self._variable}. Gmail, QQ and 163 want an app password or authorisation code, and "
                "Microsoft 365 an OAuth token in LORE_IMAP_TOKEN.",
            ) from None
        # 163.com and 126.com refuse to open a folder until the client has sent its ID.
        if client.has_capability("ID"):
            with suppress(IMAPClientError):
                client.id_({"name": "Lore", "version": "1"})

    def _list_folders(self, client: Any) -> list[str]:
        """Returns the folder named in the URL and its subfolders, or all folders if the URL names none."""
        requested = self._location.path
        names, chosen = [], []
        for flags, delimiter, name in client.list_folders():
            if _NOT_A_FOLDER.isdisjoint(flag.lower() for flag in flags):
                names.append(name)
                path = name.replace((delimiter or b"/").decode(), "/")
                if (
                    not requested
                    or requested == name
                    or f"{path}/".casefold().startswith(f"{requested}/".casefold())
                ):
                    chosen.append(name)
        if not chosen:
            raise RemoteNotFoundError(
                f'{self._location.host} has no folder "{requested}"',
                f"Its folders are: {', '.join(sorted(names)[:40]) or 'none'}.",
            )
        return sorted(chosen)

    def _extract_answer(self, error: Exception) -> str:
        """Returns the server's answer from an error as one short line, with the secret masked."""
        # imaplib puts the server's answer into its errors as a bytes literal.
        answer = re.sub(r"""\bb(['"])(.*)\1$""", r"\2", str(error).replace(self._secret, "***"))
        return " ".join(answer.split())[:300]

    def _to_lore_error(self, error: Exception) -> LoreError:
        host, answer = self._location.host, self._extract_answer(error)
        if is_throttled(answer):
            return RateLimitedError(
                f"{host} is limiting requests: {answer}", "Sync again later; it will resume."
            )
        if isinstance(error, ssl.SSLCertVerificationError):
            return NetworkError(
                f"The certificate of {host} is not trusted: {error.verify_message}",
                "If your organisation has its own authority, set SSL_CERT_FILE to its certificate.",
            )
        return NetworkError(
            f"Cannot read mail from {host}: {answer}",
            "Check the host and port (imaps:// is usually 993, imap:// 143) and sync again; it will resume.",
        )
