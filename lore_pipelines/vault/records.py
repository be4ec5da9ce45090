"""The lake's tables about work logs."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class WorklogLink:
    code: Annotated[str, "The first word of the linked note's name."]
    alias: Annotated[str, "The rest of that name."]
    noted_on: Annotated[date | None, "The date of the note that holds the link."]
    source: str
    note: Annotated[str, "Its path within the vault."]
    position: Annotated[int, "Among the note's links."]


@dataclass(frozen=True)
class ProjectCandidate:
    code: Annotated[str, "Its most frequent spelling."]
    title: Annotated[str, "The most recent alias, else the code."]
    aliases: Annotated[tuple[str, ...], "Most recent first."]
    variants: Annotated[tuple[str, ...], "Spellings with other leading zeros."]
    occurrences: int
    last_noted_on: date | None


WORKLOG_LINKS = Table("worklog_links", WorklogLink)
PROJECT_CANDIDATES = Table("project_candidates", ProjectCandidate)
