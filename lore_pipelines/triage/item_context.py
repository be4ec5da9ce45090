"""An open item with its activity and its related items: the input to its priority and its next step."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.tracker.records import EntityType, State, TrackerItem
from lore_pipelines.triage.enums import RelationKind, Severity
from lore_pipelines.triage.history import Activity
from lore_pipelines.triage.labels import LabelMeanings
from lore_pipelines.triage.records import TriageItem

_LAPSE_DAYS = 365

Neighbours = Sequence[tuple[RelationKind, TriageItem]]


@dataclass(frozen=True)
class ItemContext:
    row: TriageItem
    item: TrackerItem
    labels: LabelMeanings
    activity: Activity
    outward: Neighbours
    """The relationships that start at this item, each as its kind and the item at the other end."""
    inward: Neighbours

    @property
    def is_merge_request(self) -> bool:
        return self.row.entity_type is EntityType.MR

    @property
    def is_draft(self) -> bool:
        words = re.sub(r"[\[\]:]", " ", self.item.title.lower()).split()
        is_marked = not {"wip", "poc", "draft"}.isdisjoint(words[:1] + words[-1:])
        return self.is_merge_request and (self.item.draft or is_marked)

    @property
    def is_routine(self) -> bool:
        """Whether it is upkeep to which no label or person has given a severity."""
        is_vulnerability = self.labels.security and self.row.severity is Severity.CRITICAL
        is_rated = self.labels.severity or is_vulnerability or "severity" in self.row.corrected
        return self.row.upkeep and not is_rated

    @property
    def has_lapsed(self) -> bool:
        """Whether it has been quiet for so long that the code has moved on since its reviews."""
        return (self.activity.idle_days or 0) > _LAPSE_DAYS

    def list_targets(self, relation: RelationKind, state: State | None = None) -> list[TriageItem]:
        """Returns the items that this one points to, such as the issues that it blocks."""
        return _select(self.outward, relation, state)

    def list_sources(self, relation: RelationKind, state: State | None = None) -> list[TriageItem]:
        """Returns the items that point to this one, such as the issues that block it."""
        return _select(self.inward, relation, state)

    def list_competitors(self, state: State) -> list[TriageItem]:
        return _select([*self.outward, *self.inward], RelationKind.COMPETES_WITH, state)


def _select(neighbours: Neighbours, relation: RelationKind, state: State | None) -> list[TriageItem]:
    return [other for kind, other in neighbours if kind is relation and state in (None, other.state)]


def cite(*items: TriageItem) -> str:
    """Returns the items' short names, such as `#4, !7`."""
    return ", ".join(item.id.removeprefix(item.project) for item in items)
