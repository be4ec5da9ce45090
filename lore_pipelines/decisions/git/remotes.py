"""Makes the addresses of web pages from the URL of a remote."""

import re
from collections.abc import Iterable
from urllib.parse import quote

# A user name and a password are left out. A host without a dot is an alias that only SSH knows.
_WEB = re.compile(r"(https?://)(?:[^/]*@)?([^/@]+)/([^?#]+?)(?:\.git)?/*(?:[?#].*)?")
_SSH = re.compile(r"(?:(?:ssh|git)://)?(?:[^/]*@)?([\w-]+(?:\.[\w-]+)+)(?::\d+/|:/?|/)(.+?)(?:\.git)?/*")


def find_site(remotes: Iterable[str]) -> str | None:
    """Returns the repository's home page, from the first remote that is on a server."""
    for url in remotes:
        if found := _WEB.fullmatch(url):
            return f"{found[1]}{found[2]}/{found[3]}"
        if ":" in url and (found := _SSH.fullmatch(url)):
            return f"https://{found[1]}/{found[2]}"
    return None


def make_commit_url(site: str, sha: str) -> str:
    return f"{site}/{'commits' if _is_bitbucket(site) else 'commit'}/{sha}"


def make_file_url(site: str, path: str) -> str:
    return f"{site}/{'src' if _is_bitbucket(site) else 'blob'}/HEAD/{quote(path)}"


def _is_bitbucket(site: str) -> bool:
    return site.startswith("https://bitbucket.org/")


def make_item_url(site: str, kind: str, number: int, *, is_on_gitlab: bool = False) -> str:
    """Returns the address of an `issue` or a `pr`. A company's own GitLab may have any name."""
    if is_on_gitlab or is_gitlab(site):
        return f"{site}/-/{'merge_requests' if kind == 'pr' else 'issues'}/{number}"
    pulls = "pull-requests" if _is_bitbucket(site) else "pulls" if _is_forgejo(site) else "pull"
    return f"{site}/{pulls if kind == 'pr' else 'issues'}/{number}"


def is_gitlab(site: str) -> bool:
    return bool(re.match(r"\w+://(?:[^/]*gitlab|salsa\.debian\.org|invent\.kde\.org|framagit\.org)", site))


def _is_forgejo(site: str) -> bool:
    return bool(re.match(r"\w+://[^/]*(?:codeberg|gitea|forgejo)", site))
