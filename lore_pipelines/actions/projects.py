"""Actions on Projects. Each matches the mail to Projects again."""

from lore_pipelines.actions.refresh import add_refresh, refresh_queue_and_search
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
import_seeds = add_refresh(importer.import_seeds, refresh_queue_and_search)
