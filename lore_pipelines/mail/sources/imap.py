"""Fetches mail from an IMAP account, with EXAMINE and BODY.PEEK so that nothing in the account changes."""

import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC
from hashlib import sha256
from itertools import islice
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError
from pydantic import BaseModel, ValidationError

from lore_pipelines import errors
from lore_pipelines.mail.message import Original, ReadFailure, SourceItem
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.parsers.dates import YEARS
from lore_pipelines.mail.sources import interface
from lore_pipelines.mail.sources.interface import Batch, ServerLocation

_NOT_A_FOLDER = {b"\\noselect", b"\\nonexistent"}
_THROTTLING_SIGNS = ("[throttled]", "[limit]", "[overquota]", "too many", "maximum number of connections")


class _FolderProgress(BaseModel):
    validity: int = 0
    last_uid: int = 0
    failed: set[int] = set()


class _Cursor(BaseModel):
    folders: dict[str, _FolderProgress] = {}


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

            reader = _FolderReader(reconnect)
            for folder in self._list_folders(reader.client):
                for items in reader.read(folder, state.folders.setdefault(folder, _FolderProgress())):
                    yield Batch(items, state.model_dump_json())

    @contextmanager
    def _connect(self) -> Iterator[Any]:
        where, client = self._location, None
        try:
            context = ssl.create_default_context()
            is_tls, timeout = where.scheme == "imaps", interface.TIMEOUT_SECONDS
            client = IMAPClient(where.host, where.port, ssl=is_tls, ssl_context=context, timeout=timeout)
            client.normalise_times = False
            if where.scheme == "imap" and not where.is_loopback:
                if not client.has_capability("STARTTLS"):
                    raise errors.NetworkError(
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
            if is_broken or _is_throttled(answer):
                raise
            raise errors.AuthenticationError(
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
                is_inside = f"{path}/".casefold().startswith(f"{requested}/".casefold())
                if not requested or requested == name or is_inside:
                    chosen.append(name)
        if not chosen:
            raise errors.RemoteNotFoundError(
                f'{self._location.host} has no folder "{requested}"',
                f"Its folders are: {', '.join(sorted(names)[:40]) or 'none'}.",
            )
        return sorted(chosen)

    def _extract_answer(self, error: Exception) -> str:
        """Returns the server's answer from an error as one short line, with the secret masked."""
        # imaplib puts the server's answer into its errors as a bytes literal.
        answer = re.sub(r"""\bb(['"])(.*)\1$""", r"\2", str(error).replace(self._secret, "***"))
        return " ".join(answer.split())[:300]

    def _to_lore_error(self, error: Exception) -> errors.LoreError:
        host, answer = self._location.host, self._extract_answer(error)
        if _is_throttled(answer):
            return errors.RateLimitedError(f"{host} is limiting requests: {answer}", interface.RETRY_LATER)
        if isinstance(error, ssl.SSLCertVerificationError):
            return errors.NetworkError(
                f"The certificate of {host} is not trusted: {error.verify_message}",
                "If your organisation has its own authority, set SSL_CERT_FILE to its certificate.",
            )
        return errors.NetworkError(
            f"Cannot read mail from {host}: {answer}",
            "Check the host and port (imaps:// is usually 993, imap:// 143) and sync again; it will resume.",
        )


def _is_throttled(answer: str) -> bool:
    return any(sign in answer.lower() for sign in _THROTTLING_SIGNS)


class _FolderReader:
    """Downloads the new messages in a folder, skipping and reporting any that the server cannot send."""

    def __init__(self, reconnect: Callable[[], Any]) -> None:
        self._reconnect = reconnect
        self.client = reconnect()

    def read(self, folder: str, progress: _FolderProgress) -> Iterator[list[SourceItem]]:
        """Yields the folder's new messages in batches, and updates `progress` before yielding each batch."""
        try:
            selected = self.client.select_folder(folder, readonly=True)
        except IMAPClientError as error:
            if isinstance(error, IMAPClientAbortError) or _is_throttled(str(error)):
                raise
            yield [ReadFailure(folder, f"the server would not open this folder: {error}", retry=True)]
            return
        if (validity := selected.get(b"UIDVALIDITY", 0)) != progress.validity:
            progress.validity, progress.last_uid, progress.failed = validity, 0, set()
        if not selected.get(b"EXISTS", 1):
            return
        # "n:*" always matches the last message, even when its UID is below n.
        listed = self.client.search(["UID", f"{min(progress.failed, default=progress.last_uid + 1)}:*"])
        progress.failed &= set(listed)
        pending = iter(sorted(uid for uid in listed if uid > progress.last_uid or uid in progress.failed))
        while uids := list(islice(pending, interface.BATCH_MESSAGES)):
            described = self._request(folder, progress, uids, "RFC822.SIZE")
            for sizes in _split_by_size({uid: described.get(uid, {}).get(b"RFC822.SIZE", 0) for uid in uids}):
                yield self._download(folder, progress, sizes)

    def _download(self, folder: str, progress: _FolderProgress, sizes: dict[int, int]) -> list[SourceItem]:
        fitting = [uid for uid, size in sizes.items() if size <= limits.MESSAGE_BYTES]
        answers = self._request(folder, progress, fitting, "INTERNALDATE", "BODY.PEEK[]")
        items: list[SourceItem] = []
        for uid, size in sizes.items():
            location, answer = f"{folder}/{progress.validity}/{uid}", answers.get(uid, {})
            progress.last_uid = max(progress.last_uid, uid)
            progress.failed.discard(uid)
            if size > limits.MESSAGE_BYTES:
                items.append(ReadFailure(location, limits.TOO_LARGE))
            elif content := answer.get(b"BODY[]"):
                arrived = answer.get(b"INTERNALDATE")
                date = arrived.astimezone(UTC) if arrived and arrived.year in YEARS else None
                items.append(Original(folder, location, content, date))
            else:
                progress.failed.add(uid)
                items.append(ReadFailure(location, "the server did not hand this message over", retry=True))
        return items

    def _request(
        self, folder: str, progress: _FolderProgress, uids: list[int], *fields: str
    ) -> dict[int, dict[bytes, Any]]:
        """Fetches fields of the given messages, leaving out any message that the server cannot send.

        One damaged message fails a whole request, so a failed request is split in half to isolate it.
        """
        try:
            return dict(self.client.fetch(uids, fields))
        except IMAPClientAbortError as error:
            # Dovecot closes the connection when it cannot read a message.
            if "FETCH failed" not in str(error):
                raise
            self.client = self._reconnect()
            if self.client.select_folder(folder, readonly=True).get(b"UIDVALIDITY", 0) != progress.validity:
                raise
        except IMAPClientError as error:
            if _is_throttled(str(error)):
                raise
        if len(uids) < 2:
            return {}
        first, second = uids[: len(uids) // 2], uids[len(uids) // 2 :]
        answers = self._request(folder, progress, first, *fields)
        return answers | self._request(folder, progress, second, *fields)


def _split_by_size(sizes: dict[int, int]) -> Iterator[dict[int, int]]:
    group: dict[int, int] = {}
    for uid, size in sizes.items():
        if group and sum(group.values()) + size > interface.BATCH_BYTES:
            yield group
            group = {}
        group[uid] = size
    yield group
