"""`lore explain`."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import click

from lore_pipelines.cli.briefing_output import show_briefing
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, respond
from lore_pipelines.discourse.queries.briefing import build_briefing
from lore_pipelines.tracker.backlog import list_item_gaps
from lore_pipelines.tracker.cards import format_time
from lore_pipelines.tracker.queries import find_entity
from lore_pipelines.triage.marks import add_marked_duplicates

_TYPES = {"issues": "issue", "issue": "issue", "mrs": "mr", "mr": "mr", "prs": "mr", "pr": "mr"}
_TYPES |= {"discussions": "issue", "discussion": "issue"}
# The JSON fields of each section.
_SECTIONS = {
    "entity": ("entity",),
    "ending": ("ending",),
    "key_decisions": ("outcome", "key_decisions", "more_decisions", "hint"),
    "activity": ("activity",),
    "open_threads": ("open_threads",),
    "related": ("related",),
    "timeline": ("timeline",),
}
_LIMIT_IN_TEXT, _LIMIT_IN_JSON = 4, 10
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}


def _parse_sections(_: click.Context, __: click.Parameter, value: str | None) -> list[str]:
    names = re.findall(r"[^,\s]+", (value or "").lower().replace("-", "_"))
    if unknown := [name for name in names if name not in _SECTIONS]:
        raise click.BadParameter(f'"{unknown[0]}" is not one of {", ".join(_SECTIONS)}')
    # How the item ended is a part of its state, so whoever asks for `entity` gets both.
    return [*names, *["ending"] * ("entity" in names)] or list(_SECTIONS)


def _parse_since(_: click.Context, __: click.Parameter, value: str | None) -> str:
    if not value:
        return ""
    try:
        if span := re.fullmatch(r"(\d+)([hdwmy])", value):
            moment = datetime.now(UTC) - timedelta(hours=int(span[1]) * _HOURS[span[2]])
        else:
            moment = datetime.fromisoformat(value)
        return format_time(moment.astimezone(UTC)) or ""
    except (ValueError, OverflowError, OSError):
        problem = f'"{value}" is not a date such as 2026-03-31, or a span such as 30d'
        raise click.BadParameter(problem) from None


@click.command("explain")
@click.argument("kind", type=click.Choice(list(_TYPES), case_sensitive=False), metavar="issues|mrs")
@click.argument("iid")
@click.option("-p", "--project", help="Part of the tracker's path. Needed if several have this number.")
@click.option(
    "--sections",
    callback=_parse_sections,
    help=f"The sections to show, separated by commas: {', '.join(_SECTIONS)}.",
)
@click.option(
    "--since",
    callback=_parse_since,
    metavar="WHEN",
    help="Only activity since a date, or in a span: 12h, 30d, 2w, 6m, 1y.",
)
@click.option(
    "--max-decisions",
    type=click.IntRange(0),
    help=f"How many decisions to show in full.  [default: {_LIMIT_IN_TEXT}; {_LIMIT_IN_JSON} in JSON]",
)
def explain_command(
    kind: str, iid: str, project: str | None, sections: list[str], since: str, max_decisions: int | None
) -> None:
    """Summarise an issue or a merge request: how it ended, what was decided, and what is still open.

    IID is the item's number, or its ID as `lore search` shows it, such as group/repo#42. A GitHub Discussion
    counts as an issue.
    """
    if not (parsed := re.fullmatch(r"(?:(.*)[#!]|([A-Za-z]\w*)-)?(\d{1,18})", iid)):
        raise click.BadParameter(f'"{iid}" is not a number such as 42', param_hint="IID")
    home = open_home()
    entity = find_entity(home, _TYPES[kind], int(parsed[3]), project or parsed[1] or parsed[2])
    briefing = build_briefing(home, entity, since=since)
    briefing = replace(briefing, related=add_marked_duplicates(home, entity.id, briefing.related))
    in_text, in_json = (_LIMIT_IN_TEXT, _LIMIT_IN_JSON) if max_decisions is None else (max_decisions,) * 2
    fields = vars(briefing) | {
        "key_decisions": briefing.key_decisions[:in_json],
        "more_decisions": len(briefing.key_decisions[in_json:]),
    }
    data = {name: fields[name] for section in ("entity", *sections) for name in _SECTIONS[section]}
    gaps = list_item_gaps(home, entity.id, entity.project, entity.iid)

    def show(_: object) -> None:
        show_briefing(briefing, sections, in_text)
        for gap in gaps:
            echo(f"\n{gap}", color="yellow")

    respond(data | {"gaps": gaps} if gaps else data, show)
