"""Finds a project's API address from any of the usual ways to name the project."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from lore_pipelines.errors import UsageError

_PATH = re.compile(r"\w[\w.-]*(?:/\.?[\w-][\w.-]*)*")
_CLONE = re.compile(r"(?:ssh://)?git@([^:/]+)(?::\d+(?=/))?[:/](.+)")


@dataclass(frozen=True)
class Address:
    api: str
    """The URL of the project in the API."""
    project: str


def parse_address(kind: str, location: str) -> Address:
    """Parses `owner/name`, or the URL of the project's web page, git remote or API."""
    try:
        url = urlsplit(_to_url(kind, location.strip()))
        origin = f"{url.scheme}://{url.netloc.lower()}"
        is_web = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        raise _make_usage_error(kind, location) from None
    if "@" in url.netloc:
        raise UsageError(
            "The address holds a user name or a token, which would be stored",
            f"Leave it out, and put the token in {kind.upper()}_TOKEN.",
        )
    address = (_locate_github if kind == "github" else _locate_gitlab)(origin, url.path.strip("/"))
    if not (is_web and _PATH.fullmatch(address.project) and re.search(r"/|^\d+$", address.project)):
        raise _make_usage_error(kind, location)
    return address


def _to_url(kind: str, location: str) -> str:
    if clone := _CLONE.fullmatch(location):
        return f"https://{clone[1]}/{clone[2]}"
    if "://" in location:
        return location
    has_host = re.match(r"(?>[^/]+?[.:])[^/]+/[^/]+/[^/]", location)
    return f"https://{location}" if has_host else f"https://{kind}.com/{location}"


def _locate_github(origin: str, path: str) -> Address:
    if api := re.match(r"((?:.+/)?repos)/([^/]+/[^/]+)$", path):
        return Address(f"{origin}/{path}", api[2])
    project = "/".join(path.split("/")[:2]).removesuffix(".git")
    is_public = origin.endswith(("/github.com", "/www.github.com"))
    root = "https://api.github.com" if is_public else f"{origin}/api/v3"
    return Address(f"{root}/repos/{project}", project)


def _locate_gitlab(origin: str, path: str) -> Address:
    root, is_api, rest = f"/{path}".rpartition("/api/v4/projects/")
    project = unquote(rest) if is_api else path.split("/-/")[0].removesuffix(".git")
    return Address(f"{origin}{root}/api/v4/projects/{quote(project, safe='')}", project)


def _make_usage_error(kind: str, location: str) -> UsageError:
    return UsageError(
        f'"{location}" does not name a project',
        f"Give owner/name, or its address, such as https://{kind}.example.com/owner/name.",
    )
