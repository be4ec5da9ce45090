"""The `tracker` section: what a table from Jira or Bugzilla does not say about itself."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from lore_pipelines.config.base import Section

_Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def _refuse_contradictions(statuses: dict[str, str]) -> dict[str, str]:
    seen: dict[str, str] = {}
    for name, state in statuses.items():
        if seen.setdefault(" ".join(name.casefold().split()), state) != state:
            raise ValueError(f'"{name}" is given as both open and closed')
    return statuses


class TrackerConfig(Section):
    statuses: Annotated[
        dict[str, Annotated[Literal["open", "closed"], _Lowered]], AfterValidator(_refuse_contradictions)
    ] = Field(default_factory=dict)
    """Whether an issue with each status is open or closed. This overrules all that the table says."""
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, _Lowered] = None
    """The order of day, month and year, for a table whose own dates do not show it."""
