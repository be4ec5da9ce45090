"""`lore triage`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any

import click

from lore_pipelines.actions import triage as actions
from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.options import FOLDER, Command
from lore_pipelines.cli.output import respond
from lore_pipelines.cli.triage_output import Overview, show_clusters, show_deltas, show_item, show_overview
from lore_pipelines.errors import NotFoundError
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage import queries
from lore_pipelines.triage.delta import find_delta, mark_seen
from lore_pipelines.triage.descriptions import quote_harm
from lore_pipelines.triage.enums import Actionability, ItemType, Severity, Tone
from lore_pipelines.triage.reports import SUMMARY, name_folder, write_report

_LIMIT_IN_TEXT, _LIMIT_IN_JSON = 10, 100
_project_option = click.option("-p", "--project", help="Only the tracker with this in its path.")


def _enum_option(enum: type[StrEnum], *names: str, help: str) -> Callable[[Command], Command]:
    choice = click.Choice([each.value for each in enum], case_sensitive=False)
    return click.option(*names, type=choice, callback=lambda _, __, value: value and enum(value), help=help)


@click.group("triage", invoke_without_command=True)
@_project_option
@click.option("--out", type=FOLDER, help="The folder for the reports.  [default: triage/ in the home]")
@click.option("--delta", is_flag=True, help="Show what has changed since the last `lore triage`.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"How many items to list.  [default: {_LIMIT_IN_TEXT}; {_LIMIT_IN_JSON} in JSON]",
)
@_enum_option(ItemType, "--type", "item_type", help="List only items of this type.")
@_enum_option(EntityType, "--kind", "entity_type", help="List only issues, or only merge requests.")
@click.option("--upkeep/--no-upkeep", default=None, help="List only upkeep, or leave it out.")
def triage_command(
    project: str | None, out: Path | None, delta: bool, limit: int | None, **filters: Any
) -> None:
    """Rank the open issues and merge requests with reasons, and write reports. Trackers are never changed.

    In the subcommands, ITEM is a number such as 42, '!7' for a merge request, or an ID such as group/repo#42.
    """
    if click.get_current_context().invoked_subcommand:
        return
    home = open_home()
    if not queries.list_projects(home):
        advice = "Add a tracker with `lore source add`, then run `lore run`."
        raise NotFoundError("Nothing has been triaged yet", advice)
    projects, deltas, reports = queries.list_projects(home, project), [], []
    unrated_harm: dict[str, str] = {}
    for each in projects:
        folder = (out or home.root / "triage").expanduser().absolute()
        folder = folder if out and len(projects) == 1 else folder / name_folder(each.project)
        ranked = queries.list_ranked(home, each.project)
        unrated_harm |= {row.id: quote_harm(row) for row in ranked if row.may_be_grave}
        deltas.append(find_delta(home, each.project, ranked))
        if out or not home.is_read_only():
            write_report(home, each, ranked, deltas[-1], folder)
            reports.append(folder / SUMMARY)
        if not home.is_read_only():
            mark_seen(home, each.project, ranked)
    limit = limit or (_LIMIT_IN_JSON if wants_json() else _LIMIT_IN_TEXT)
    overview = Overview(
        projects=projects,
        items=queries.list_ranked(home, project, limit=limit, **filters),
        patterns=queries.list_patterns(home, project),
        opportunities=queries.list_opportunities(home, project),
        reports=reports,
        delta=deltas if delta else None,
        unrated_harm=unrated_harm,
    )
    respond(overview, lambda _: show_deltas(deltas, limit) if delta else show_overview(overview))


@triage_command.command("show")
@click.argument("item")
@_project_option
def show_command(item: str, project: str | None) -> None:
    """Show one item: each finding with its evidence, its rank, and its relationships."""
    respond(_read_item(item, project), show_item)


@triage_command.command("duplicates")
@_project_option
def duplicates_command(project: str | None) -> None:
    """List the groups of duplicate issues, each under the issue to keep."""
    clusters = queries.list_clusters(open_home(), _choose_project(project))
    respond({"clusters": clusters}, lambda _: show_clusters(clusters))


@triage_command.command("set")
@click.argument("item")
@_project_option
@_enum_option(ItemType, "--type", "item_type", help="The item's type. The next `lore run` learns from it.")
@_enum_option(Severity, "--severity", help="How much harm the problem does.")
@_enum_option(Tone, "--tone", help="The tone of the item's author.")
@_enum_option(Actionability, "--actionability", help="Whether the item says enough to start work.")
@click.option("--upkeep/--no-upkeep", default=None, help="Whether it is upkeep, such as an editorial fix.")
def set_command(item: str, project: str | None, **values: Any) -> None:
    """Correct an item's values. Yours override labels and models until `lore triage reset`."""
    found = _read_item(item, project).item
    actions.correct_item(open_home(), found.id, actions.Correction(**values))
    _report_change(found.id, f"Corrected {found.id}.")


@triage_command.command("duplicate")
@click.argument("item")
@click.argument("original")
@_project_option
def duplicate_command(item: str, original: str, project: str | None) -> None:
    """Mark ITEM as a duplicate of ORIGINAL."""
    _judge_duplicate(item, original, project, is_duplicate=True)


@triage_command.command("distinct")
@click.argument("item")
@click.argument("other")
@_project_option
def distinct_command(item: str, other: str, project: str | None) -> None:
    """Mark two issues as not being duplicates of each other."""
    _judge_duplicate(item, other, project, is_duplicate=False)


@triage_command.command("reset")
@click.argument("item")
@_project_option
def reset_command(item: str, project: str | None) -> None:
    """Undo all your corrections of an item."""
    found = _read_item(item, project).item
    actions.reset_item(open_home(), found.id)
    _report_change(found.id, f"Forgot the corrections of {found.id}.")


def _choose_project(project: str | None) -> str | None:
    """Returns the value of `-p`, which may stand before the subcommand or after it."""
    parent = click.get_current_context().parent
    return project or (parent.params["project"] if parent else None)


def _read_item(item: str, project: str | None) -> queries.ItemTriage:
    home = open_home()
    return queries.read_item(home, queries.find_item(home, item, _choose_project(project)))


def _judge_duplicate(item: str, other: str, project: str | None, *, is_duplicate: bool) -> None:
    first = _read_item(item, project).item
    second = _read_item(other, first.project).item
    actions.rule_on_duplicate(open_home(), first, second, is_duplicate=is_duplicate)
    _report_change(first.id, f"{first.id} is {'' if is_duplicate else 'not '}a duplicate of {second.id}.")


def _report_change(item_id: str, message: str) -> None:
    respond(queries.read_item(open_home(), item_id), message)
