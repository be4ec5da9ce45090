"""Validates the URL of a mail server, and chooses the `Mailbox` implementation for it."""

import os
from urllib.parse import unquote, urlsplit

from lore_pipelines.errors import MissingCredentialError, UsageError
from lore_pipelines.mail.sources.interface import Mailbox, ServerLocation

_FORMS = {
    "imap": (("imaps", "imap"), "imaps://USER@HOST[:PORT][/FOLDER]", "LORE_IMAP_PASSWORD"),
    "bichon": (("https", "http"), "https://HOST[:PORT][/PATH]", "LORE_BICHON_TOKEN"),
}


def check_location(kind: str, location: str) -> ServerLocation:
    """Parses and validates a server's URL without using the network.

    Error messages never repeat the URL, because it may contain a password.
    """
    if kind not in _FORMS:
        raise UsageError(f'"{kind}" is not a kind of mail server', "Use imap or bichon.")
    schemes, form, variable = _FORMS[kind]
    advice = f"Write it as {form}, and put the secret in the environment variable {variable}."
    try:
        url = urlsplit(location.strip())
        port = url.port
        (url.hostname or "").encode("idna")
    except ValueError:
        raise UsageError(f"The {kind} location has an unusable host or port", advice) from None
    user, path = unquote(url.username or ""), unquote(url.path).strip("/")
    has_secret = url.password is not None or (kind == "bichon" and user)
    for is_wrong, fault in (
        (url.scheme not in schemes, f"does not begin with {schemes[0]}:// or {schemes[1]}://"),
        (has_secret, "holds a password or token, which is never stored"),
        (not url.hostname or " " in url.hostname, "names no host"),
        (kind == "imap" and not user, "names no user"),
        (url.query or url.fragment, "has a ? or # part (in a name, write them as %3F and %23)"),
        (any(character < " " for character in location.strip() + user + path), "has a control character"),
    ):
        if is_wrong:
            raise UsageError(f"The {kind} location {fault}", advice)
    return ServerLocation(url.scheme, url.hostname or "", port, user, path)


def open_mailbox(kind: str, location: str, secret_env: str | None = None) -> Mailbox:
    """Returns a client for the server, with its secret from the environment. It does not connect yet."""
    where = check_location(kind, location)
    if kind == "bichon":
        from lore_pipelines.mail.sources.bichon import BichonMailbox

        variable = secret_env or "LORE_BICHON_TOKEN"
        return BichonMailbox(where, _read_secret(variable, where), variable)
    from lore_pipelines.mail.sources.imap import ImapMailbox

    usual = "LORE_IMAP_TOKEN" if os.environ.get("LORE_IMAP_TOKEN") else "LORE_IMAP_PASSWORD"
    variable = secret_env or usual
    return ImapMailbox(where, _read_secret(variable, where), variable)


def _read_secret(variable: str, where: ServerLocation) -> str:
    secret = os.environ.get(variable, "").strip("\r\n")
    if not secret or not secret.isprintable():
        other = " (or LORE_IMAP_TOKEN to an OAuth token)" if variable == "LORE_IMAP_PASSWORD" else ""
        fault = "holds a control character" if secret else "is not set"
        raise MissingCredentialError(
            f"{variable} {fault}, and {where.host} needs it", f"Set {variable} in the environment{other}."
        )
    return secret
