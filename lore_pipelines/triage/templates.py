"""Reads the issue templates in a tracker's repository, to learn their boilerplate and what they ask for."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lore_pipelines.decisions.records import SNAPSHOTS
from lore_pipelines.home import Home
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.triage.boilerplate import drop_hidden, fold_line, is_heading, split_sections
from lore_pipelines.triage.cues import Cues
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.model.schema import Form

_FOLDERS = (".github", ".gitlab", ".gitea", "docs", ".")
_NAME = re.compile(r"(?:issue|pull_request|merge_request)_templates?(?:\.md)?", re.IGNORECASE)
_MAX_BYTES = 100_000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\n---(.*)", re.DOTALL)
_OPTIONAL = re.compile(
    r"optional|addition|anything else|other|screenshot|alternative|if applicable|可选|选填|其他|补充|截图",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Template:
    name: str
    item_type: ItemType | None
    title_prefix: str
    headings: tuple[str, ...]
    """The headings, normalised by `fold_line`, as `required` and `lines` also are."""
    required: tuple[str, ...]
    lines: tuple[str, ...]


def read_template_files(home: Home, tracker: str) -> list[tuple[str, bytes]]:
    """Returns the name and content of each template in the git sources that belong to a tracker."""
    roots = [Path(each.location) for each in home.lake.read_all(SNAPSHOTS) if each.summary.tracker == tracker]
    found = []
    for path in (path for root in roots for path in _list_paths(root)):
        with suppress(OSError):
            if not path.is_symlink() and path.stat().st_size <= _MAX_BYTES:
                found.append((path.name, path.read_bytes()))
    return found


def _list_paths(root: Path) -> Iterator[Path]:
    for entry in (each for folder in _FOLDERS for each in sorted((root / folder).glob("*"))):
        if _NAME.fullmatch(entry.name):
            inside = sorted(entry.glob("*")) if entry.is_dir() else [entry]
            yield from (path for path in inside if path.suffix.lower() in (".md", ".yml", ".yaml"))


def parse_template(name: str, content: bytes, labels: LabelReader, cues: Cues) -> Template:
    """Parses a Markdown or YAML template. An invalid file gives a template that matches nothing."""
    text = decode_text(content)
    if name.lower().endswith(".md"):
        front = _FRONT_MATTER.match(text)
        settings = _load_yaml(front[1] if front else "")
        lines = drop_hidden(front[2] if front else text).splitlines()
        headings = list(filter(is_heading, lines))
        required = [each for each in headings if not _OPTIONAL.search(each)]
    else:
        settings = _load_yaml(text)
        fields = [_as_mapping(each) for each in _as_list(settings.get("body"))]
        headings = [_get_attribute(each, "label") for each in fields]
        mandatory = [each for each in fields if _as_mapping(each.get("validations")).get("required")]
        required = [_get_attribute(each, "label") for each in mandatory]
        lines = [*headings, *(line for each in fields for line in _get_attribute(each, "value").splitlines())]
    title = str(settings.get("name") or Path(name).stem)
    return Template(
        title,
        _find_type(title, settings, labels, cues),
        str(settings.get("title") or "").strip().casefold(),
        *(tuple(filter(None, map(fold_line, each))) for each in (headings, required, lines)),
    )


def match_form(title: str, body: str, templates: Sequence[Template]) -> Form | None:
    """Returns what the best-matching template says about an issue, or None if no single template matches.

    A template matches if most of its headings are in the body, or if the title starts with its prefix.
    """
    if not templates:
        return None
    sections = split_sections(body, {line for each in templates for line in each.lines})

    def measure(template: Template) -> float:
        has_prefix = bool(template.title_prefix) and title.casefold().startswith(template.title_prefix)
        found = sum(each in sections for each in template.headings)
        return has_prefix + found / max(len(template.headings), 1)

    best, *others = sorted(templates, key=measure, reverse=True)
    if measure(best) <= 0.5 or (others and measure(others[0]) == measure(best)):
        return None
    unfilled = tuple(each for each in best.required if sections.get(each) is False)
    return Form(best.name, best.item_type, unfilled)


def _find_type(name: str, settings: dict[str, Any], labels: LabelReader, cues: Cues) -> ItemType | None:
    given = [part for each in _as_list(settings.get("labels")) for part in str(each).split(",")]
    if labelled := labels.read((*given, str(settings.get("type", "")))).item_type:
        return labelled.value
    named = [each for each in ItemType if each in cues.find(name)]
    return named[0] if len(named) == 1 else None


def _load_yaml(text: str) -> dict[str, Any]:
    import yaml

    try:
        return _as_mapping(yaml.safe_load(text))
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}


def _as_mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []


def _get_attribute(field: dict[str, Any], name: str) -> str:
    value = _as_mapping(field.get("attributes")).get(name)
    return value if isinstance(value, str) else ""
