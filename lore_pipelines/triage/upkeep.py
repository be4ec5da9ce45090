"""Tells upkeep, such as an editorial fix, CI, a dependency bump or a refactoring, from bugs and features.

It needs no model, so it gives the same answer with every backend, and already after `lore sync`.
"""

import re

from lore_pipelines.tracker.records import TrackerItem
from lore_pipelines.triage.boilerplate import strip_boilerplate
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.labels import LabelMeanings, LabelReader
from lore_pipelines.triage.model.passages import find_first, parse_sentences

_MAX_TITLE_CHARS = 300
_MAX_BODY_CHARS = 600
_OPENING_SENTENCES = 2
_GRAVE = frozenset({"security", "critical"})
_HARM = _GRAVE | {"high"}
# The tags that open a title: `[docs]`, `ci, gha:`, `chore(deps)!:` or `Editorial -`.
_TAG = re.compile(
    r"\s*(?:[\[【(]([^\]】)]{1,30})[\]】)]:?|([\w ,/+&.-]{1,30}?)(?:\(([^)]{1,30})\))?!?(?::(?!:)|：| - ))"
)
_VERSION_BUMP = re.compile(
    r"(?:bump|update|upgrade|updating|upgrading|pin|升级)\b.{1,80}\b(?:to|from) [v^~<>= ]{0,3}\d+\.\d",
    re.IGNORECASE,
)
_SUPPORTING_PATH = re.compile(
    r"(?:^|/)(?:\.[\w.-]+|docs?|tests?|__tests__|ci)/|(?:^|/)(?:\.[\w.-]+|test_[^/]+|[^/]+[_.]test\.\w+)$"
    r"|(?:^|/)(?:README|CONTRIBUTING|CHANGELOG|AUTHORS|LICENSE)[^/]*$|[.-]lock(?:\.json|\.yaml)?$|go\.sum$"
)


def find_upkeep(item: TrackerItem, labels: LabelReader, cues: Cues) -> str | None:
    """Returns the label, the words or the path that show an item to be upkeep, or None if it is not."""
    meanings = labels.read(item.labels)
    if meanings.upkeep:
        return f"label: {meanings.upkeep}"
    title = item.title[:_MAX_TITLE_CHARS]
    found = cues.find(title)
    if meanings.security or found & _GRAVE:
        return None
    tags, rest = _split_tags(title)
    if any(labels.read((tag,)).upkeep for tag in tags) or _VERSION_BUMP.match(rest):
        return title
    if found & _HARM:
        return None
    if "upkeep" in found:
        return title
    if item.files and all(map(_SUPPORTING_PATH.search, item.files)):
        return item.files[0]
    # The remaining signs are weaker than a label or a tag that calls the item a bug or a feature.
    if _is_typed(meanings) or any(_is_typed(labels.read((tag,))) for tag in tags):
        return None
    if any("upkeep_verb" in cues.find_at_start(each) for each in (title, rest)):
        return title
    opening = parse_sentences(strip_boilerplate(item.body[:_MAX_BODY_CHARS], ()), cues)[:_OPENING_SENTENCES]
    stated = find_first(opening, "upkeep_remark")
    return stated.quote if stated and not find_first(opening, *_HARM) else None


def _split_tags(title: str) -> tuple[list[str], str]:
    """Returns the tags that open a title, and the rest of it."""
    tags = []
    while tag := _TAG.match(title):
        tags += [part.strip() for group in tag.groups() if group for part in re.split("[,/+&]", group)]
        title = title[tag.end() :]
    return tags, title.strip()


def _is_typed(meanings: LabelMeanings) -> bool:
    return meanings.item_type is not None
