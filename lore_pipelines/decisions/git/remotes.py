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
