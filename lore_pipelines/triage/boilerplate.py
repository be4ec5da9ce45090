"""Separates boilerplate, the lines that come from a project's issue templates, from what an author wrote."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from lore_pipelines.tracker.records import EntityType, TrackerItem
from lore_pipelines.triage.duplicates.signatures import find_signatures
from lore_pipelines.triage.records import BoilerplateLine

Group = tuple[str, EntityType]
"""A project and a kind of item. Each has its own boilerplate and its own duplicates."""

_MIN_ITEMS = 4
_MIN_AUTHORS = 3
_MIN_SHARE = 0.005
_MAX_LINES = 200
_INLINE_CODE = r"(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]+?(?<!`)(?P=ticks)(?!`)"
_HIDDEN = re.compile(rf"{_INLINE_CODE}|<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE = re.compile(r"```.*?(?:```|\Z)|\{(code|noformat)\b.*?(?:\{\1\}|\Z)", re.DOTALL)
_CHECKBOX = re.compile(r"\s*[-*] \[[ xX]?\]")
_TICKED = re.compile(r"\s*[-*] \[[xX]\]")
_HEADING = re.compile(r"(?:#{1,6}|h[1-6]\.) .+|\*\*[^*]+\*\*[:：]?")
_BULLET = re.compile(r"\A\s*- (?:\[[ xX]?\])?")
_MARKUP = str.maketrans(dict.fromkeys("#*_>`", " "))
_NO_ANSWER = re.compile(r"\s*(?:_No response_|N/?A|无)\s*", re.IGNORECASE)
_PROMPT = re.compile(r"\s*(?:#{1,6} |h[1-6]\. |\*\*|__|<(?:em|b|summary)>)|.*[:：?？]\**\s*$")


@lru_cache(maxsize=2**14)
def fold_line(line: str) -> str:
    """Normalises a line by removing the case, spacing and markup that authors and editors change."""
    return " ".join(_BULLET.sub("", line, count=1).translate(_MARKUP).casefold().split())


def drop_hidden(body: str) -> str:
    """Removes HTML comments. Inline code is matched too, and kept, so that a `<!--` in it starts none."""
    return _HIDDEN.sub(lambda found: found[0] if found["ticks"] else "\n", body)


def group_items(items: Iterable[TrackerItem]) -> dict[Group, list[TrackerItem]]:
    """Groups items by project and entity type, since one export can hold several projects."""
    groups = defaultdict(list)
    for item in items:
        groups[item.project, item.entity_type].append(item)
    return groups


def to_lines(boilerplate: Mapping[Group, Collection[str]]) -> list[BoilerplateLine]:
    return [BoilerplateLine(*key, line) for key in sorted(boilerplate) for line in sorted(boilerplate[key])]


def group_boilerplate(lines: Iterable[BoilerplateLine]) -> defaultdict[Group, frozenset[str]]:
    groups = defaultdict[Group, frozenset[str]](frozenset)
    for each in lines:
        groups[each.project, each.entity_type] |= {each.line}
    return groups


def learn_boilerplate(items: Sequence[TrackerItem]) -> frozenset[str]:
    """Returns the folded lines that several authors have word for word.

    People who report the same bug share lines too. So a line counts only if it looks like a heading or a
    question, or is long and often appears with such lines. An error message never counts.
    """
    counts: Counter[str] = Counter()
    authors: defaultdict[str, set[str]] = defaultdict(set)
    prompts, item_lines = set[str](), []
    for item in items:
        lines = _CODE.sub("", drop_hidden(item.body)).splitlines()[:_MAX_LINES]
        folded = {fold_line(line): line for line in lines if line.strip()}
        prompts.update(key for key, line in folded.items() if _PROMPT.match(line))
        counts.update(folded.keys())
        item_lines.append((item.author or item.id, tuple(folded)))
    min_count = max(_MIN_ITEMS, _MIN_SHARE * len(items))
    common = {line for line, count in counts.items() if line and count >= min_count}
    prompts &= common
    in_forms: Counter[str] = Counter()
    for author, own in item_lines:
        shared = common.intersection(own)
        for line in shared:
            authors[line].add(author)
        in_forms.update(shared if shared & prompts else ())
    return frozenset(
        line
        for line in common
        if (line in prompts or (in_forms[line] >= min_count and len(line) >= 25))
        and (len(authors[line]) >= _MIN_AUTHORS or line in prompts)
        and not find_signatures(line)
    )


def is_boilerplate(line: str, boilerplate: Collection[str]) -> bool:
    if not line:
        return False
    return bool(
        (boilerplate and fold_line(line) in boilerplate)
        or _CHECKBOX.match(line)
        or _NO_ANSWER.fullmatch(line)
    )


def strip_boilerplate(body: str, boilerplate: Collection[str]) -> str:
    """Replaces each boilerplate line with an empty one, so that no sentence forms across the gap."""
    lines = drop_hidden(body).splitlines()
    return "\n".join("" if is_boilerplate(line, boilerplate) else line for line in lines).strip()


def split_sections(body: str, boilerplate: Collection[str]) -> dict[str, bool]:
    """Maps each folded heading or question of a form to whether the author wrote anything under it."""
    sections: dict[str, bool] = {}
    heading = None
    for line in drop_hidden(body).splitlines()[:_MAX_LINES]:
        is_template_line = is_boilerplate(line, boilerplate)
        if is_heading(line) or (is_template_line and _PROMPT.match(line)):
            heading = fold_line(line)
            sections.setdefault(heading, False)
        elif heading and ((not is_template_line and re.search(r"\w", line)) or _TICKED.match(line)):
            sections[heading] = True
    return sections


def is_heading(line: str) -> bool:
    return bool(_HEADING.fullmatch(line.strip()))
