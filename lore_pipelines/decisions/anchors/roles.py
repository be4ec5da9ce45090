"""Tells the lines that carry a decision out from those that only test, describe or release it."""

import re
from enum import IntEnum

from lore_pipelines.decisions.parsers.paths import lies_in, matches_kind

_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|bench\w*|conftest)[_.-][^/]*$|[_.]spec\.\w+$|(?:^|/)bench\w*/")
_PROSE = re.compile(
    r"(?i)\.(?:mdx?|markdown|rst|adoc|\d)$|(?:^|/)(?:docs?/|readme|authors|licen[cs]e|copying)"
)
_AUTOMATION = re.compile(r"(?:^|/)(?:\.(?!env)[^/]*|ci)/|(?:^|/)\.[^/]*ya?ml$")
_MANIFEST = re.compile(
    r"(?i)\.(?:toml|json|ya?ml|cfg|ini|txt|in|mod|gradle|gemspec|xml)$|(?:setup\.py|file)$"
)
_OWN_VERSION = re.compile(r"(?i)(?:\w+ ){0,3}(?:\w+_)?_*version\w* (?:: \w+ = |[=:] )?v?\d")
_DOTTED = re.compile(r"(?<!\S)v?\d+(?:\.[\d*]+)+(?!\S)")
_VERSION = re.compile(r"(?<!\S)(?:v?\d+(?:\.[\d*]+){2,}|v\d+(?:\.\d+)?)(?!\S)")


class Role(IntEnum):
    """What a file is for. A change is anchored in the files of the first role that it touches."""

    CODE = 0
    AUTOMATION = 1
    PROSE = 2
    TEST = 3
    INCIDENTAL = 4


def find_role(path: str) -> Role:
    if matches_kind("incidental", path.rpartition("/")[2]) or lies_in("foreign", path):
        return Role.INCIDENTAL
    if lies_in("fixtures", path):
        return Role.INCIDENTAL
    if lies_in("specimens", path) or _TEST.search(path):
        return Role.TEST
    return Role.PROSE if _PROSE.search(path) else Role.AUTOMATION if _AUTOMATION.search(path) else Role.CODE


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.search(path))


def is_release_line(line: str) -> bool:
    """Tells whether a line's tokens give the project's own version, which changes with each release."""
    return bool(_OWN_VERSION.match(line) and _DOTTED.search(line))


def list_versions(path: str, line: str) -> list[str]:
    """Returns the version numbers among a line's tokens. Outside a manifest, `0.5` is an ordinary value."""
    is_about_versions = is_manifest(path) or is_release_line(line)
    return [*_VERSION.findall(line), *(_DOTTED.findall(line) if is_about_versions else ())]


def drop_versions(path: str, line: str) -> str:
    versions = list_versions(path, line)
    return " ".join(token for token in line.split() if token not in versions)
