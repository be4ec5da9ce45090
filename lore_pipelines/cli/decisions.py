"""`lore decisions`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY
from lore_pipelines.cli.output import respond, say, show_progress
from lore_pipelines.cli.why import repo_option, say_field, show_decision, show_in_brief
from lore_pipelines.decisions.filters import SHALLOW_COMMITS, Scope
from lore_pipelines.decisions.graph import Decision, DecisionType, SourceKind, Status
from lore_pipelines.decisions.queries.cards import CardKind, Cards, open_cards
from lore_pipelines.errors import NotFoundError, UsageError

# What writes is imported where it is used, so that `list` and `show` are as quick as `why`.
if TYPE_CHECKING:
    from lore_pipelines.actions.decisions import Edit
    from lore_pipelines.pipeline.extract import ExtractReport

_SOURCES = {
    "doc": "decision records",
    "pr": "pull requests",
    "config": "settings",
    "pattern": "patterns in the code",
    "history": "reverts and other history",
    "person": "people",
}
_id_argument = click.argument("id", metavar="DEC-ID")


@click.group("decisions")
def decisions_command() -> None:
    """Build a repository's decision graph, and correct it."""


@decisions_command.command("extract")
@click.argument("repo", default=".")
@click.option(
    "--depth",
    type=click.Choice(["deep", "shallow"]),
    default="deep",
    help=f"shallow: only the last {SHALLOW_COMMITS} commits.",
)
@click.option("--since", type=DAY, help="Only decisions from this day on.")
@click.option("--path", metavar="FOLDER", help="Only decisions about this folder.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="[default: REPO/.planning/decisions]"
)
def extract(repo: str, depth: str, since: date | None, path: str | None, out: Path | None) -> None:
    """Find the decisions in what a repository has committed, and write the four files."""
    from lore_pipelines.pipeline.extract import extract_decisions

    with show_progress():
        report = extract_decisions(
            open_home(), repo, Scope(depth == "shallow", since, path), out and out.expanduser()
        )
    respond(report, _show_extract)


def _show_extract(report: ExtractReport) -> None:
    summary = report.summary
    say(f"{summary.repository}: {report.decisions:,} decisions in {summary.commits:,} commits", bold=True)
    for kind, count in report.by_source.items():
        say(f"  {count:6,} from {_SOURCES.get(kind, f'{kind}s')}")
    say(f"Links: {report.edges:,}. Gaps: {report.gaps:,}. Conflicts: {report.conflicts:,}.")
    say(f"Wrote {report.files[0]} and three files beside it.")
    remaining = report.enrichment.remaining
    notes = {
        "The repository has no commits yet, and only what is committed is read.": not summary.head,
        "A shallow clone lacks older decisions. `git fetch --unshallow` gets them.": summary.shallow,
        "Enrichment is off, so messages were not read for reasons.": not report.enrichment.provider,
        f"{remaining:,} messages are still unread. `lore enrich decisions` goes on.": remaining,
    }
    for note in (
        *(note for note, applies in notes.items() if applies),
        *(f"{f.item}: {f.reason}" for f in report.failures[:10]),
    ):
        say(note, color="yellow")
    if report.decisions:
        say("Ask with `lore why FILE:LINE`.", dim=True)


@decisions_command.command("list")
@click.option("--status", type=click.Choice([*map(str, Status), "dismissed"]))
@click.option(
    "--source", type=click.Choice(list(map(str, SourceKind))), help="The kind of its strongest source."
)
@click.option("--limit", type=click.IntRange(min=1), help="The most decisions.")
@repo_option
def list_all(status: str | None, source: str | None, limit: int | None, repo: str | None) -> None:
    """List the decisions, the newest first."""
    stored = open_cards(open_home(), repo).list_decisions(
        CardKind.DISMISSED if status == "dismissed" else CardKind.DECISION
    )
    wanted = (d for d in stored if status in (None, "dismissed", d.status) and source in (None, d.kind))
    decisions = sorted(wanted, key=lambda decision: decision.date or date.min, reverse=True)[:limit]

    def show_all(_: object) -> None:
        for decision in decisions:
            show_in_brief(decision)
        if not decisions:
            say("There is no such decision.")

    respond({"decisions": decisions}, show_all)


@decisions_command.command("show")
@_id_argument
@repo_option
def show(id: str, repo: str | None) -> None:
    """Show all of one decision."""
    respond(open_cards(open_home(), repo).get_decision(id, or_dismissed=True), _show_whole)


def _show_whole(decision: Decision) -> None:
    show_decision(decision, whole=True)
    say_field("Gains", "; ".join(each.gain for each in decision.trade_offs if each.gain))
    say_field("Confidence", "; ".join(decision.confidence_factors))
    say_field("Files", ", ".join(decision.affects.files))
    say_field("Gone", ", ".join(decision.affects.removed_files))
    say_field("Exceptions", ", ".join(decision.adherence.examples if decision.adherence else ()))
    say_field("Depends on", ", ".join(decision.affects.depends_on))
    say_field("Link", decision.url or "")
    say_field("Review", decision.review or "")


def _add_edit_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in [
        repo_option,
        click.option("--depends-on", multiple=True, metavar="DEC-ID"),
        click.option("--supersedes", multiple=True, metavar="DEC-ID"),
        click.option(
            "--file", "files", multiple=True, metavar="PATH", help="A file or folder that it governs."
        ),
        click.option("--status", type=click.Choice(list(map(str, Status)))),
        click.option("--type", type=click.Choice(list(map(str, DecisionType)))),
        click.option("--context", help="Why."),
        click.option("--choice", help="What was decided."),
    ]:
        command = option(command)
    return command


def _make_edit(cards: Cards, given: dict[str, Any]) -> Edit:
    from lore_pipelines.actions.decisions import Edit

    fields = {name: value for name, value in given.items() if value not in (None, ())}
    for name in fields.keys() & {"supersedes", "depends_on"}:
        fields[name] = tuple(cards.get_decision(id).id for id in fields[name])
    if "files" in fields:
        fields["files"] = tuple(_find_committed(cards, path) for path in fields["files"])
    return Edit(**fields)


def _find_committed(cards: Cards, given: str) -> str:
    path = cards.to_path(given)
    kind = path and cards.repository.ask("cat-file", "-t", f"{cards.summary.head}:{path}")
    if not kind:
        raise NotFoundError(
            f"The graph of {cards.name} has no file or folder {given}",
            "If it is new, commit it and run `lore decisions extract`.",
        )
    return f"{path}/" if kind == "tree" else path


def _confirm(cards: Cards, id: str, done: str) -> None:
    found = [*cards.find_decisions([id]), *cards.find_decisions([id], CardKind.DISMISSED)]
    respond(
        found[0] if found else {"id": id},
        lambda _: say(f"{done} {id}. `lore decisions extract` updates the files."),
    )


def _correct(cards: Cards, id: str, review: str, edit: Edit | None = None) -> None:
    from lore_pipelines.actions.decisions import Review, correct_decision

    decision = cards.get_decision(id, or_dismissed=True)
    with show_progress():
        correct_decision(cards.home, cards.name, decision, Review(review), edit)
    _confirm(cards, decision.id, review.capitalize())


@decisions_command.command("confirm")
@_id_argument
@repo_option
def confirm(id: str, repo: str | None) -> None:
    """Vouch for a decision. It then stays even if its source goes."""
    _correct(open_cards(open_home(), repo), id, "confirmed")


@decisions_command.command("dismiss")
@_id_argument
@repo_option
def dismiss(id: str, repo: str | None) -> None:
    """Take out what is not a decision."""
    _correct(open_cards(open_home(), repo), id, "dismissed")


@decisions_command.command("edit")
@_id_argument
@click.option("--title")
@_add_edit_options
def edit(id: str, repo: str | None, **given: Any) -> None:
    """Change a decision. What you leave out goes on following its sources."""
    cards = open_cards(open_home(), repo)
    changes = _make_edit(cards, given)
    if not changes.select():
        raise UsageError("There is nothing to change", "See `lore decisions edit --help`.")
    _correct(cards, id, "edited", changes)


@decisions_command.command("add")
@click.argument("title")
@_add_edit_options
def add(title: str, repo: str | None, **given: Any) -> None:
    """Record a decision that no source states."""
    from lore_pipelines.actions.decisions import add_decision

    cards = open_cards(open_home(), repo)
    author = cards.repository.ask("config", "user.name") or None
    with show_progress():
        id = add_decision(cards.home, cards.name, title, _make_edit(cards, given), author)
    _confirm(cards, id, "Added")


@decisions_command.command("reset")
@_id_argument
@repo_option
def reset(id: str, repo: str | None) -> None:
    """Undo every correction of a decision. One that was added is deleted."""
    from lore_pipelines.actions.decisions import reset_decision

    cards = open_cards(open_home(), repo)
    decision = cards.get_decision(id, or_dismissed=True)
    with show_progress():
        reset_decision(cards.home, cards.name, decision)
    _confirm(cards, decision.id, "Reset")
