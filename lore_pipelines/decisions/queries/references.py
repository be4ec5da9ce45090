"""Finds the issues and pull requests that a commit message names, and links them without a tracker."""

import re
from dataclasses import dataclass

from lore_pipelines.decisions.git.remotes import is_gitlab, make_item_url

_REFERENCE = re.compile(
    r"(?P<closes>\b(?:close[sd]?|closing|fix(?:e[sd]|ing)?|resolve[sd]?|resolving):? +(?:issue )?)?"
    r"(?P<pull>\b(?:pull request|merge request|PR|Merge) +)?"
    r"(?<![\w&/.-])(?P<label>"
    r"(?:(?P<project>[\w.-]{1,99}(?:/[\w.-]{1,99}){1,9})?(?P<sign>[#!])|GH-)(?P<number>[1-9]\d{0,8})\b"
    r"|(?P<url>https?://[\w./:-]{1,200}?/(?P<folder>issues|pulls?|merge_requests)/(?P<last>\d{1,9})\b))",
    re.I,
)
_MOST = 20


@dataclass(frozen=True)
class Reference:
    """An issue or a pull request that a commit's message names."""

    label: str
    """`#7`, `!7` or `acme/shop#7`."""
    kind: str
    """`issue` or `pr`. On GitHub, an issue's address also opens a pull request with that number."""
    number: int
    is_closed_by_commit: bool
    url: str | None

    @property
    def ref(self) -> str | None:
        """Its key in the repository's own tracker. None if it belongs to another project."""
        return f"{self.kind}:{self.number}" if self.label[0] in "#!" else None


def find_references(message: str, site: str | None) -> tuple[Reference, ...]:
    """`site` is the repository's home page. Without one, only a reference that is a URL has an address."""
    found: dict[str, Reference] = {}
    subject = message.partition("\n")[0].rstrip()
    for each in _REFERENCE.finditer(message):
        is_suffix = each.end() == len(subject) - 1 and subject.endswith(f"({each['label']})")
        reference = _read_reference(each, site, is_suffix)
        if reference.label not in found or reference.is_closed_by_commit:
            found[reference.label] = reference
    return tuple(found.values())[:_MOST]


def _read_reference(found: re.Match[str], site: str | None, is_suffix: bool) -> Reference:
    number, is_closed = int(found["number"] or found["last"]), bool(found["closes"])
    if url := found["url"]:
        home = url[: found.start("folder") - found.start("url")].removesuffix("/").removesuffix("/-")
        project = "" if home.lower() == (site or "").lower() else home.split("/", 3)[-1]
        sign = "!" if found["folder"] == "merge_requests" else "#"
        kind = "issue" if found["folder"] == "issues" else "pr"
        return Reference(f"{project}{sign}{number}", kind, number, is_closed, url)
    project, sign = found["project"] or "", found["sign"] or "#"
    # GitHub adds `(#7)` to the subject of a squashed pull request. On GitLab, `#7` is always an issue.
    is_pull = sign == "!" or (bool(found["pull"] or is_suffix) and not is_gitlab(site or ""))
    kind = "pr" if is_pull else "issue"
    if site and project:
        is_own = site.lower().endswith(f"/{project.lower()}")
        site, project = (site, "") if is_own else ("/".join([*site.split("/")[:3], project]), project)
    address = site and make_item_url(site, kind, number, is_on_gitlab=sign == "!")
    return Reference(f"{project}{sign}{number}", kind, number, is_closed, address)
