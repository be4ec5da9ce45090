"""Recognises version numbers, which change without any decision."""

import re

_MANIFEST = re.compile(
    r"(?i)\.(?:toml|json|ya?ml|cfg|ini|txt|in|mod|gradle|gemspec|xml)$|(?:setup\.py|file)$"
)
_OWN_VERSION = re.compile(r"(?i)(?:\w+ ){0,3}(?>(?:\w*?_)??version)\w* (?:: \w+ = |[=:] )?v?\d")
_DOTTED = re.compile(r"(?<!\S)v?\d+(?:\.[\d*]+)+(?!\S)")
_VERSION = re.compile(r"(?<!\S)(?:v?\d+(?:\.[\d*]+){2,}|v\d+(?:\.\d+)?)(?!\S)")


def lists_versions(path: str) -> bool:
    """Tells whether a file is of a kind in which dependencies and their versions are written."""
    return bool(_MANIFEST.search(path))


def is_release_line(line: str) -> bool:
    """Tells whether a line's tokens give the project's own version, which changes with each release."""
    return bool(_OWN_VERSION.match(line) and _DOTTED.search(line))


def list_versions(path: str, line: str) -> list[str]:
    """Returns the version numbers among a line's tokens. In code, `0.5` is an ordinary value."""
    is_about_versions = lists_versions(path) or is_release_line(line)
    return [*_VERSION.findall(line), *(_DOTTED.findall(line) if is_about_versions else ())]


def drop_versions(path: str, line: str) -> str:
    versions = set(list_versions(path, line))
    return " ".join(token for token in line.split() if token not in versions)
