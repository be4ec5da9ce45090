"""Tells upkeep, such as an editorial fix, CI, a dependency bump or a refactoring, from bugs and features.

It needs no model, so it gives the same answer with every backend, and already after `lore sync`.
"""

import re

from lore_pipelines.tracker.records import EntityType, TrackerItem
from lore_pipelines.triage.boilerplate import strip_boilerplate
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.model.passages import find_first, parse_sentences

_MAX_TITLE_CHARS = 300
_MAX_BODY_CHARS = 600
_OPENING_SENTENCES = 2
_GRAVE = frozenset({"security", "critical"})
_HARM = _GRAVE | {"high"}
# An issue with such a tag is often a user's broken build, and so only a merge request is upkeep by it.
_BUILD_TAGS = frozenset({"build", "cmake", "autotools", "configure", "release", "style", "bench", "examples"})
# The tags that open a title: `[docs]`, `ci, gha:`, `chore(deps)!:` or `Editorial -`.
_TAG = re.compile(
    r"\s*(?:[\[【(]([^\]】)]{1,30})[\]】)]:?|([\w ,/+&.-]{1,30}?)(?:\(([^)]{1,30})\))?!?(?::(?!:)|：| - ))"
)
_VERSION_BUMP = re.compile(
    r"(?:bump|update|upgrade|updating|upgrading|pin|升级)\b.{1,80}\b(?:to|from) [v^~<>= ]{0,3}\d+\.\d[\w.-]*",
    re.IGNORECASE,
)
_SUBSTITUTION = re.compile(r"s/[^/]+/")
# Cues ignore inflection, and so could not tell this from "Change logging" or "Change log level".
_CHANGE_LOG = re.compile(
    r"\bchange[ -]logs?\b(?! (?!(?:for|from|since|of|to|with|is|entry|entries|item|section)\b)[a-z])",
    re.IGNORECASE,
)
_SUPPORTING_PATH = re.compile(
    r"(?:^|/)(?:\.[\w.-]+|docs?|tests?|__tests__|ci)/|(?:^|/)(?:\.[\w.-]+|test_[^/]+|[^/]+[_.]test\.\w+)$"
    r"|(?:^|/)(?:README|CONTRIBUTING|CHANGELOG|AUTHORS|LICENSE)[^/]*$|[.-]lock(?:\.json|\.yaml)?$|go\.sum$"
)


def find_upkeep(item: TrackerItem, labels: LabelReader, cues: Cues) -> str | None:
    """Returns the label, the words or the path that show an item to be upkeep, or None if it is not."""
    meanings = labels.read(item.labels)
    # Projects put `refactor` beside `security` on a change that hardens the code, which is more than upkeep.
    if meanings.upkeep and not meanings.security:
        return f"label: {meanings.upkeep}"
    title = item.title[:_MAX_TITLE_CHARS]
    found = cues.find(title)
    if found & _GRAVE:
        return None
    tags, rest = _split_tags(title)
    tagged, is_change = labels.read(tags), item.entity_type is EntityType.MR
    # If an issue's title goes on after the version, it usually reports what the upgrade broke.
    if tagged.upkeep or (_VERSION_BUMP.match(rest) and (is_change or _VERSION_BUMP.fullmatch(rest))):
        return title
    if (
        meanings.security
        or found & _HARM
        or (tagged.item_type and tagged.item_type.value is ItemType.FEATURE)
    ):
        return None
    if "upkeep" in found or _SUBSTITUTION.match(rest) or _CHANGE_LOG.search(title):
        return title
    if item.files and all(map(_SUPPORTING_PATH.search, item.files)):
        return item.files[0]
    # The remaining signs are weaker than a label or a tag that gives the item a type.
    if meanings.item_type or tagged.item_type:
        return None
    leading = cues.find_at_start(title) | cues.find_at_start(rest)
    if "upkeep_verb" in leading or (is_change and ("upkeep_change" in leading or _BUILD_TAGS & set(tags))):
        return title
    opening = parse_sentences(strip_boilerplate(item.body[:_MAX_BODY_CHARS], ()), cues)[:_OPENING_SENTENCES]
    stated = find_first(opening, "upkeep_remark")
    return stated.quote if stated and not find_first(opening, *_HARM) else None


def _split_tags(title: str) -> tuple[tuple[str, ...], str]:
    """Returns the tags that open a title, in lower case, and the rest of it."""
    tags = []
    while tag := _TAG.match(title):
        tags += [
            part.strip().lower() for group in tag.groups() if group for part in re.split("[,/+&]", group)
        ]
        title = title[tag.end() :]
    return tuple(tags), title.strip()
