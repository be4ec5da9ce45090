"""`lore triage`."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any

import click

from lore_pipelines.actions import triage as actions
from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.output import respond, say
from lore_pipelines.cli.triage_output import Overview, show_clusters, show_deltas, show_item, show_overview
from lore_pipelines.errors import NotFoundError
from lore_pipelines.home import Home
from lore_pipelines.tracker.records import EntityType
from lore_pipelines.triage import queries
from lore_pipelines.triage.delta import find_delta, mark_seen
from lore_pipelines.triage.enums import Actionability, ItemType, Severity, Tone
from lore_pipelines.triage.report.files import SUMMARY, name_folder, write_report

_MOST_IN_TEXT, _MOST_IN_JSON = 10, 100
_project = click.option("-p", "--project", help="Any part of the project's path.")


def _choice(
    values: type[StrEnum], *names: str, help: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        *names,
        type=click.Choice([each.value for each in values], case_sensitive=False),
        callback=lambda _, __, value: value and values(value),
        help=help,
    )


@click.group("triage", invoke_without_command=True)
@_project
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write the reports.  [default: triage/ in the home]",
)
@click.option("--delta", is_flag=True, help="Show what has changed since the last `lore triage`.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"The most items to list: {_MOST_IN_TEXT}, or {_MOST_IN_JSON} in JSON.",
)
@_choice(ItemType, "--type", "item_type", help="List only this type.")
@_choice(EntityType, "--kind", "entity_type", help="List only issues, or only merge requests.")
def triage_command(
    project: str | None, out: Path | None, delta: bool, limit: int | None, **filters: Any
) -> None:
    """Rank the open issues and merge requests, say why, and write reports. Nothing is written to a tracker.

    An ITEM below is a number such as 42, '!7' for a merge request, or an ID such as group/repo#42.
    """
    if click.get_current_context().invoked_subcommand:
        return
    home = open_home()
    if not queries.list_projects(home):
        raise NotFoundError(
            "Nothing has been triaged yet", "Add a tracker with `lore source add`, then run `lore run`."
        )
    projects, deltas, reports = queries.list_projects(home, project), [], []
    for each in projects:
        folder = (out or home.root / "triage").expanduser().absolute()
        folder = folder if out and len(projects) == 1 else folder / name_folder(each.project)
        ranked = queries.list_ranked(home, each.project)
        deltas.append(find_delta(home, each.project, ranked))
        write_report(home, each, ranked, deltas[-1], folder)
        mark_seen(home, each.project, ranked)
        reports.append(folder / SUMMARY)
    most = limit or (_MOST_IN_JSON if get_invocation().json else _MOST_IN_TEXT)
    overview = Overview(
        projects=projects,
        items=queries.list_ranked(home, project, limit=most, **filters),
        patterns=queries.list_patterns(home, project),
        opportunities=queries.list_opportunities(home, project),
        reports=reports,
        delta=deltas if delta else None,
    )
    respond(overview, lambda _: show_deltas(deltas, most) if delta else show_overview(overview))


@triage_command.command("show")
@click.argument("item")
@_project
def show_command(item: str, project: str | None) -> None:
    """One item: each finding with its evidence, its rank, and its relationships."""
    respond(_read(item, project), show_item)


@triage_command.command("duplicates")
@_project
def duplicates_command(project: str | None) -> None:
    """Each canonical issue with its duplicates."""
    clusters = queries.list_clusters(open_home(), _choose_project(project))
    respond({"clusters": clusters}, lambda _: show_clusters(clusters))


@triage_command.command("set")
@click.argument("item")
@_project
@_choice(ItemType, "--type", "item_type", help="It also teaches the project's types, at the next `lore run`.")
@_choice(Severity, "--severity", help="How much harm it does.")
@_choice(Tone, "--tone", help="The author's.")
@_choice(Actionability, "--actionability", help="Whether work can start.")
def set_command(item: str, project: str | None, **values: Any) -> None:
    """Correct an item. It outranks labels and models until `lore triage reset`."""
    found = _read(item, project).item
    actions.correct_item(open_home(), found.id, actions.Correction(**values))
    _confirm(open_home(), found.id, f"Corrected {found.id}.")


@triage_command.command("duplicate")
@click.argument("item")
@click.argument("original")
@_project
def duplicate_command(item: str, original: str, project: str | None) -> None:
    """Say that ITEM repeats ORIGINAL."""
    _rule(item, original, project, is_duplicate=True)


@triage_command.command("distinct")
@click.argument("item")
@click.argument("other")
@_project
def distinct_command(item: str, other: str, project: str | None) -> None:
    """Say that two issues are not duplicates."""
    _rule(item, other, project, is_duplicate=False)


@triage_command.command("reset")
@click.argument("item")
@_project
def reset_command(item: str, project: str | None) -> None:
    """Forget every correction of an item."""
    found = _read(item, project).item
    actions.reset_item(open_home(), found.id)
    _confirm(open_home(), found.id, f"Forgot the corrections of {found.id}.")


def _choose_project(project: str | None) -> str | None:
    """`-p` may stand before the subcommand too."""
    parent = click.get_current_context().parent
    return project or (parent.params["project"] if parent else None)


def _read(item: str, project: str | None) -> queries.ItemTriage:
    home = open_home()
    return queries.read_item(home, queries.find_item(home, item, _choose_project(project)))


def _rule(item: str, other: str, project: str | None, *, is_duplicate: bool) -> None:
    first = _read(item, project).item
    second = _read(other, first.project).item
    actions.rule_on_duplicate(open_home(), first, second, is_duplicate=is_duplicate)
    _confirm(
        open_home(), first.id, f"{first.id} is {'' if is_duplicate else 'not '}a duplicate of {second.id}."
    )


def _confirm(home: Home, item_id: str, message: str) -> None:
    respond(queries.read_item(home, item_id), lambda _: say(message))
