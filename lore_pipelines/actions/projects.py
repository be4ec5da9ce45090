"""Actions on Projects. Each matches the mail to Projects again."""

from pathlib import Path

from lore_pipelines.actions.refresh import add_refresh, refresh_queue_and_search
from lore_pipelines.home import Home
from lore_pipelines.projects import edits
from lore_pipelines.projects.seeds import importer

SeedImport = importer.SeedImport

add_project = add_refresh(edits.add_project, refresh_queue_and_search)
edit_project = add_refresh(edits.edit_project, refresh_queue_and_search)
merge_projects = add_refresh(edits.merge_projects, refresh_queue_and_search)
remove_project = add_refresh(edits.remove_project, refresh_queue_and_search)
add_alias = add_refresh(edits.add_alias, refresh_queue_and_search)
remove_alias = add_refresh(edits.remove_alias, refresh_queue_and_search)
add_variant = add_refresh(edits.add_variant, refresh_queue_and_search)
remove_variant = add_refresh(edits.remove_variant, refresh_queue_and_search)


def import_seeds(home: Home, path: Path, *, with_dagster: bool = False) -> SeedImport:
    """Imports a seed file. `with_dagster` rebuilds the stages in Dagster runs, which the UI then shows."""
    from lore_pipelines.pipeline.sync import run_downstream

    result = importer.import_seeds(home, path)
    if with_dagster:
        run_downstream(home, "ledger")
    else:
        refresh_queue_and_search(home)
    return result
