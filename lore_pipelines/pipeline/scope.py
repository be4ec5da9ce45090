"""Resolves the `-p`, `--issue` and `--mr` options of `lore enrich` against the items that exist."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lore_pipelines.errors import AmbiguousError, NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.llm.options import EnrichOptions
from lore_pipelines.llm.stage import ModelStage
from lore_pipelines.text.names import match_name


@dataclass(frozen=True)
class EnrichScope:
    project: str | None = None
    """The full name of the chosen project."""
    partitions: frozenset[tuple[str, str]] | None = None
    """The (stage, partition) pairs that hold the chosen issue or merge request. None means all of them."""

    def covers(self, stage: str, partition: str) -> bool:
        return self.partitions is None or (stage, partition) in self.partitions


def resolve_scope(home: Home, stages: Sequence[ModelStage[Any, Any]], options: EnrichOptions) -> EnrichScope:
    if not options.is_scoped:
        return EnrichScope()
    found = {
        (item.project, item.entity, (stage.name, partition))
        for stage in stages
        for partition in stage.fingerprint(home)
        for item in stage.list_items(home, partition)
        if item.project
    }
    project = options.project
    if project is not None:
        project = match_name(project, (name for name, _, _ in found), "project")
    if options.entity is None:
        return EnrichScope(project)
    matches = {
        (name, key) for name, entity, key in found if entity == options.entity and project in (None, name)
    }
    projects = sorted({name for name, _ in matches})
    kind, iid = options.entity
    title = f"issue #{iid}" if kind == "issue" else f"merge request !{iid}"
    if not projects:
        raise NotFoundError(
            f"There is nothing to enrich for {title}" + (f" of {project}" if project else ""),
            "Check its number, and whether it is an --issue or an --mr. `lore sync` reads new ones.",
        )
    if len(projects) > 1:
        raise AmbiguousError(f"Several projects have {title}: {', '.join(projects)}", "Choose one with -p.")
    return EnrichScope(projects[0], frozenset(key for _, key in matches))
