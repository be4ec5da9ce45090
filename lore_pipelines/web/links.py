"""Builds the URLs of pages, and checks the URLs that come from forms and sources."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlencode

_PAGES = {"issue": "issues", "mr": "issues", "decision": "decisions", "thread": "chat"}


def link(*parts: object, **query: object) -> str:
    """Builds a URL, as in `link("matters", code, page=2)`. Empty values are left out; a list is repeated."""
    path = "/" + "/".join(quote(str(part), safe="") for part in parts)
    return add_query(path, query.items())


def add_query(path: str, query: Iterable[tuple[str, object]]) -> str:
    given = urlencode([(name, value) for name, value in query if value], doseq=True)
    return f"{path}?{given}" if given else path


def link_entry(kind: str, id: str, project: str | None) -> str:
    """Returns the URL of the page for a search result."""
    if kind == "interview":
        return f"{link('interviews', name=project)}#answer-{id.rpartition('#')[2]}"
    return link(_PAGES.get(kind, kind), id, repo=project if kind == "decision" else None)


def to_local(address: str) -> str:
    """Returns the address that a form wants to return to, or `/` if it could lead to another site."""
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"


def to_external(address: str | None) -> str | None:
    """Returns a source's URL if it is HTTP or HTTPS. Another scheme could run a script."""
    return address if address and re.match(r"https?://", address, re.IGNORECASE) else None
