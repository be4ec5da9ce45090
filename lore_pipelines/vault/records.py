"""The records and lake tables for work logs."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from lore_pipelines.storage.lake_table import Table


@dataclass(frozen=True)
class WorklogLink:
    code: Annotated[str, "The first word of the linked note's name."]
    alias: Annotated[str, "The rest of the linked note's name."]
    noted_on: Annotated[date | None, "The date of the note that holds the link."]
    source: Annotated[str, "The name of the vault's source."]
    note: Annotated[str, "The path of that note within the vault."]
    position: Annotated[int, "The link's position among the note's links."]


@dataclass(frozen=True)
class WorklogNote:
    source: Annotated[str, "The name of the vault's source."]
    vault: Annotated[str, "The name of the vault's folder, by which Obsidian knows it."]
    path: Annotated[str, "The note's path within the vault."]
    noted_on: Annotated[date | None, "The note's date."]
    text: Annotated[str, "The note's text, without its front matter."]


@dataclass(frozen=True)
class ProjectCandidate:
    code: Annotated[str, "The most frequent spelling of the code."]
    title: Annotated[str, "The most recent alias, else the code."]
    aliases: Annotated[tuple[str, ...], "All aliases, most recent first."]
    variants: Annotated[tuple[str, ...], "Spellings of the code with other leading zeros."]
    occurrences: Annotated[int, "The number of links to the code, in any spelling."]
    last_noted_on: Annotated[date | None, "The date of the latest note that links to the code."]


WORKLOG_LINKS = Table("worklog_links", WorklogLink)
WORKLOG_NOTES = Table("worklog_notes", WorklogNote)
PROJECT_CANDIDATES = Table("project_candidates", ProjectCandidate)
