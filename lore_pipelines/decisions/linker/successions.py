"""Finds the decisions that a later one ends uncited: by raising a minimum, or by removing a named thing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lore_pipelines.decisions.findings import Claim
from lore_pipelines.decisions.graph import Decision, Relation
from lore_pipelines.decisions.parsers.messages import to_keywords

_AREA = r"(?:\[[^\]]{1,20}\] |[\w/()!-]{2,20}: )?"
_PLATFORM = r"(?P<platform>[a-z][a-z.+#]{0,20}?)"
_VERSION = r"[ -]?(?:version )?(?:[<>]=? ?)?v?(?P<version>\d{1,4}(?:\.\d{1,3}){0,9})\b"
_DROPS = [
    re.compile(_AREA + pattern, re.I)
    for pattern in (
        r"(?:drop|remove|end)\w* (?:\w+ )?support (?:for|of) (?:running (?:\w+ )?(?:on|with|under) )?"
        rf"(?:eol )?{_PLATFORM}{_VERSION}",
        rf"(?:drop|stop supporting)\w* (?:eol )?{_PLATFORM}{_VERSION}(?:$|,| and | \(|.* support)",
        rf"remove\w* {_PLATFORM}{_VERSION} (?:\w+ )?support",
        rf"不再支持 ?{_PLATFORM}{_VERSION}",
    )
]
_REQUIRES = [
    re.compile(_AREA + pattern, re.I)
    for pattern in (
        rf"require\w* (?:at least )?{_PLATFORM}{_VERSION}(?:\+|$| or | and )",
        r"(?:\w+ ){1,2}?(?:min\.?|minimum|minimal) (?:(?:required|supported) )?(?:version of )?"
        rf"{_PLATFORM} (?:version )?to{_VERSION}",
        rf"\w+ {_PLATFORM} minimum (?:(?:required|supported) )?version (?:up )?to{_VERSION}",
        rf"(?:\w+ ){{1,2}}?(?P<platform>msrv) to (?:rust)?{_VERSION}",
    )
]
_PLATFORMS = {"msrv": "rust", "rustc": "rust", "py": "python", "node.js": "node", "nodejs": "node"}
_ADDS = rf"{_AREA}(?:add|introduce|implement)(?:s|e?d)? (?:an? |the )?(?:new )?"
_REMOVES = rf"{_AREA}(?:remove|drop|delete|get rid of|rip out)(?:s|p?e?d)? (?:the |our )?(?:old )?"
# The name must be all of the verb's object: "Remove `x` from the client" leaves `x` elsewhere.
_NAME = (
    r"(?P<name>`[^`]{2,60}`|--[\w-]+|(?=\w+_\w)\w++)(?:\(\))?"
    r"(?: (?:option|flag|function|method|class|module|macro|setting|feature|api))?"
)
_ADDED = re.compile(rf"{_ADDS}{_NAME}(?:$|[.,] ?| (?:to|for|which|that) )", re.I)
_REMOVED = re.compile(rf"{_REMOVES}{_NAME}(?:\.?$|, | (?:because|since|as|in favou?r of) )", re.I)
_HACK = re.compile(r"(?i)\b(?:hack|work[- ]?around|kludge|shim|monkey[- ]?patch)(?:s|es|ing)?\b")
_REMOVAL = re.compile(rf"{_REMOVES}(?P<object>.+?)(?:$|[,;(]| (?:because|since|as|now|and) )", re.I)
_HACKS = "hacks"
_MOST_STANDING = 100
"""How many earlier decisions about one subject a later one is compared with."""


def _read_minimum(title: str) -> tuple[str, tuple[float, ...]] | None:
    """Returns the platform and a rank of the oldest version that the title leaves supported."""
    for pattern in (*_DROPS, *_REQUIRES):
        if found := pattern.match(title):
            platform, version = found["platform"].lower(), tuple(map(float, found["version"].split(".")))
            return _PLATFORMS.get(platform, platform), (*version, float("inf") if pattern in _DROPS else 0)
    return None


def read_subject(title: str) -> str | None:
    """Returns what a title shares with any that it could end or be ended by. It ties their clusters."""
    if minimum := _read_minimum(title):
        return f"minimum:{minimum[0]}"
    if _HACK.search(title):
        return _HACKS
    named = _ADDED.match(title) or _REMOVED.match(title)
    return f"name:{named['name'].strip('`').removesuffix('()')}" if named else None


def list_successions(decisions: Iterable[Decision], positions: Mapping[str, int]) -> Iterator[Claim]:
    """Yields a claim for each mined decision that a later one ends. `positions` orders the commits."""
    by_subject = defaultdict(list)
    for decision in decisions:
        is_landed = decision.commits and decision.commits[-1] in positions
        if decision.is_mined and is_landed and (subject := read_subject(decision.title)):
            by_subject[subject].append(decision)
    for subject, found in by_subject.items():
        found.sort(key=lambda each: (positions[each.commits[-1]], each.id))
        for later, earlier in _pair(subject, found):
            yield Claim(later.id, Relation.SUPERSEDES, earlier.id, later.title)


def _pair(subject: str, ordered: Sequence[Decision]) -> Iterator[tuple[Decision, Decision]]:
    standing: list[Decision] = []
    for later in ordered:
        ended = [earlier for earlier in standing if _ends(subject, later, earlier)]
        yield from ((later, earlier) for earlier in ended)
        standing = [each for each in standing[-_MOST_STANDING:] if each not in ended] + [later]


def _ends(subject: str, later: Decision, earlier: Decision) -> bool:
    if (new := _read_minimum(later.title)) and (old := _read_minimum(earlier.title)):
        return new[1] > old[1]
    removal = _REMOVAL.match(later.title)
    if not removal or _REMOVAL.match(earlier.title):
        return False
    if subject != _HACKS:
        return True
    words = to_keywords(_HACK.sub("", removal["object"]))
    return bool(words and _HACK.search(removal["object"])) and words <= to_keywords(earlier.title)
