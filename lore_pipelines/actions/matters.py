"""Actions on Matters and their Tasks, Milestones and Documents, and on Companies and Contacts."""

from typing import Unpack

from lore_pipelines.actions import refresh
from lore_pipelines.actions.refresh import add_indexing, add_refresh
from lore_pipelines.home import Home
from lore_pipelines.matters.queries.matters import Matter, read_matter
from lore_pipelines.matters.review import corrections
from lore_pipelines.matters.work import companies, documents, matter_types, tasks
from lore_pipelines.matters.work.moves import move_matter
from lore_pipelines.matters.work.writer import MatterChanges, MatterWriter, tidy_fields
from lore_pipelines.projects.queries.projects import read_project
from lore_pipelines.text.field_changes import Seen, select_changes
from lore_pipelines.text.limits import check_fields


@add_indexing
def add_matter(home: Home, project: str, **fields: Unpack[MatterChanges]) -> Matter:
    check_fields(fields)
    with home.ledger.write() as connection:
        matter = MatterWriter(connection).create_matter(project, **fields)
    refresh.refresh_routing(home)
    return matter


@add_indexing
def edit_matter(
    home: Home, code: str, *, project: str | None = None, seen: Seen = None, **changes: Unpack[MatterChanges]
) -> Matter:
    """Changes a Matter, and with `project` moves it there. It is refused if it undoes what was not `seen`."""
    with home.ledger.write() as connection:
        was, writer = read_matter(connection, code), MatterWriter(connection)
        given: dict[str, object] = dict(tidy_fields(changes))
        if project is not None and project != (seen or {}).get("project"):
            given["project"] = read_project(connection, project).code
        changed = select_changes(vars(was) | {"project": was.project_code}, given, seen)
        check_fields(changed)
        if destination := changed.pop("project", None):
            move_matter(writer, was, destination)
        matter = writer.edit_matter(code, **changed)
    (refresh.refresh_queue_and_search if destination else refresh.refresh_routing)(home)
    return matter


link_mail = add_refresh(corrections.link_mail, refresh.refresh_queue_and_search)
unlink_mail = add_refresh(corrections.unlink_mail, refresh.refresh_queue_and_search)
save_type = add_refresh(matter_types.save_type, refresh.refresh_queue)

# Pages and commands read these records straight from the ledger, so no stage has to be rebuilt.
add_task = add_indexing(tasks.add_task)
edit_task = add_indexing(tasks.edit_task)
add_milestone = add_indexing(tasks.add_milestone)
edit_milestone = add_indexing(tasks.edit_milestone)
remove_milestone = add_indexing(tasks.remove_milestone)
store_file = documents.store_file
import_file = documents.import_file
add_document = add_indexing(documents.add_document)
edit_document = add_indexing(documents.edit_document)
link_document = add_indexing(documents.link_document)
unlink_document = add_indexing(documents.unlink_document)
add_company = companies.add_company
edit_company = add_indexing(companies.edit_company)
save_contact = companies.save_contact
