"""Labelled issues: the files of `lore eval issues` and of training, and the issues in the user's home."""

from collections import defaultdict
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.evaluation.labelled_rows import read_rows
from lore_pipelines.tracker.records import TRACKER_ITEMS, EntityType, State, TrackerItem
from lore_pipelines.triage.boilerplate import learn_boilerplate
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.intents import read_settled_types
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.submissions import list_submissions

_ALIASES = {"enhancement": "feature", "feature_request": "feature"}


def read_examples(path: Path) -> list[Example[Submission]]:
    """Reads labelled issues. An example's `detail` is its type before `support` is merged into `question`."""
    groups = defaultdict(list)
    for row in read_rows(path, ["title", "label"]):
        group = row.get_text("project") or row.get_text("repo") or row.get_text("language")
        item = TrackerItem(
            row.where, group, EntityType.ISSUE, 0, row.get_text("title"), row.get_text("body"), State.OPEN
        )
        groups[group].append((item, ItemType(row.get_label("label", list(ItemType), _ALIASES))))
    examples = []
    for group, labelled in groups.items():
        boilerplate = learn_boilerplate([item for item, _ in labelled])
        examples += [
            Example(
                Submission(item.entity_type, item.title, item.body, boilerplate=boilerplate),
                to_labels(label),
                group,
                label,
            )
            for item, label in labelled
        ]
    return examples


def read_user_examples(home: Home) -> list[Example[Submission]]:
    """Returns the issues in the user's trackers that have a type from a label or a correction."""
    examples = []
    for name in home.lake.list_partitions(TRACKER_ITEMS):
        settled = read_settled_types(home, name)
        examples += [
            Example(item.input, to_labels(settled[item.id][0]), item.project or name, settled[item.id][0])
            for item in list_submissions(home, name)
            if item.id in settled and item.input.entity_type is EntityType.ISSUE
        ]
    return examples


def to_labels(item_type: ItemType) -> frozenset[str]:
    """Returns the label that is scored. `support` counts as `question`, as few projects tell them apart."""
    return frozenset([(ItemType.QUESTION if item_type is ItemType.SUPPORT else item_type).value])
