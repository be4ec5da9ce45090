"""An open item among its neighbours: all that its rank and its next step depend on."""

from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.tracker.records import EntityType, State, TrackerItem
from lore_pipelines.triage.enums import Tie
from lore_pipelines.triage.history import Activity
from lore_pipelines.triage.labels import LabelReading
from lore_pipelines.triage.records import Relationship, TriageItem

Tied = Sequence[tuple[Relationship, TriageItem]]


@dataclass(frozen=True)
class Situation:
    row: TriageItem
    item: TrackerItem
    labels: LabelReading
    activity: Activity
    idle_days: int | None
    age_days: int | None
    """Both are None if the source has no dates."""
    is_vouched_for: bool
    """Whether a maintainer or a past contributor is among those who approve."""
    suggestion: str | None
    outward: Tied
    """The relationships that start here, each with the item at the other end."""
    inward: Tied

    @property
    def is_request(self) -> bool:
        return self.row.entity_type is EntityType.MR

    @property
    def is_draft(self) -> bool:
        opening = self.item.title.lower().replace("[", " ").replace("]", " ").replace(":", " ").split()
        return self.is_request and (
            self.item.draft or not {"wip", "poc", "draft"}.isdisjoint(opening[:1] + opening[-1:])
        )

    def list_targets(self, relation: Tie, state: State | None = None) -> list[TriageItem]:
        """Such as the issues that this one blocks."""
        return _select(self.outward, relation, state)

    def list_sources(self, relation: Tie, state: State | None = None) -> list[TriageItem]:
        """Such as the issues that block this one."""
        return _select(self.inward, relation, state)

    def list_rivals(self, state: State) -> list[TriageItem]:
        return _select([*self.outward, *self.inward], Tie.COMPETES_WITH, state)


def _select(tied: Tied, relation: Tie, state: State | None) -> list[TriageItem]:
    return [other for each, other in tied if each.relation is relation and state in (None, other.state)]


def cite(*items: TriageItem) -> str:
    """Such as `#4, !7`."""
    return ", ".join(item.id.removeprefix(item.project) for item in items)
