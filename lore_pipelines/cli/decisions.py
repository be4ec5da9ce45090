"""`lore decisions`."""

from __future__ import annotations

import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lore_pipelines.cli.decision_output import repo_option, show_decision, show_in_brief
from lore_pipelines.cli.fields import echo_field
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.options import DAY, FOLDER, combine
from lore_pipelines.cli.output import echo, respond, show_progress
from lore_pipelines.decisions.check.installation import HOOKS, install_hook, read_hook
from lore_pipelines.decisions.filters import SHALLOW_COMMITS, Scope
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.graph import Decision, DecisionType, SourceKind, Status
from lore_pipelines.decisions.queries.cards import CardKind, IndexedGraph, open_graph
from lore_pipelines.decisions.source_names import join_first
from lore_pipelines.errors import NotFoundError, UsageError

# The modules that write or read the lake are imported inside functions, so that `list` starts fast.
if TYPE_CHECKING:
    from lore_pipelines.actions.decisions import Edit
    from lore_pipelines.pipeline.extract import ExtractReport

_SOURCE_NAMES = {
    "doc": "decision records",
    "pr": "pull requests",
    "config": "settings",
    "pattern": "patterns in the code",
    "history": "reverts and other history",
    "person": "people",
}
_SPANS_SHOWN = 20
_FAILURES_SHOWN = 10
_STATUSES = list(map(str, Status))
_SOURCE_KINDS = list(map(str, SourceKind))
_decision_options = combine(click.argument("id", metavar="DEC-ID"), repo_option)


@click.group("decisions")
def decisions_command() -> None:
    """Build, list and correct a repository's decision graph."""


@decisions_command.command("extract")
@click.argument("repo", default=".")
@click.option(
    "--depth",
    type=click.Choice(["deep", "shallow"]),
    default="deep",
    help=f"`shallow` keeps only the last {SHALLOW_COMMITS} commits.",
)
@click.option("--since", type=DAY, help="Keep only decisions from this day on.")
@click.option("--path", metavar="FOLDER", help="Keep only decisions about this folder.")
@click.option("--out", type=FOLDER, help="The folder to write to.  [default: REPO/.planning/decisions]")
def extract(repo: str, depth: str, since: date | None, path: str | None, out: Path | None) -> None:
    """Find the decisions in a repository's committed files and history, and write them to four files."""
    from lore_pipelines.pipeline.extract import extract_decisions

    scope = Scope(depth == "shallow", since, path)
    with show_progress():
        report = extract_decisions(open_home(), repo, scope, out and out.expanduser())
    respond(report, _show_extract)


def _show_extract(report: ExtractReport) -> None:
    summary = report.summary
    echo(f"{summary.repository}: {report.decisions:,} decisions in {summary.commits:,} commits", bold=True)
    for kind, count in report.by_source.items():
        echo(f"  {count:6,} from {_SOURCE_NAMES.get(kind, f'{kind}s')}")
    echo(f"Links: {report.edges:,}. Gaps: {report.gaps:,}. Conflicts: {report.conflicts:,}.")
    echo(f"Wrote {report.files[0]} and three files beside it.")
    remaining = report.enrichment.remaining
    notes = {
        "The repository has no commits yet, and only what is committed is read.": not summary.head,
        "A shallow clone lacks older decisions. `git fetch --unshallow` gets them.": summary.shallow,
        "Enrichment is off, so messages were not read for reasons.": not report.enrichment.provider,
        f"{remaining:,} messages are still unread. `lore enrich decisions` goes on.": remaining,
    }
    failures = [f"{failure.item}: {failure.reason}" for failure in report.failures[:_FAILURES_SHOWN]]
    if more := len(report.failures) - len(failures):
        failures.append(f'{more:,} more: `lore sql "SELECT item, reason FROM failures"` lists them all.')
    for note in [note for note, applies in notes.items() if applies] + failures:
        echo(note, color="yellow")
    if replaced := report.replaced:
        ids = join_first(replaced.decisions, 5)
        echo(f"The earlier files had corrections that {summary.repository} lacks: {ids}.", color="yellow")
        echo(
            f'They were written for "{replaced.repository}", and are saved in {replaced.copy}.',
            color="yellow",
        )
    if report.decisions:
        echo("Ask with `lore why FILE:LINE`.", dim=True)


@decisions_command.command("list")
@click.option(
    "--status", type=click.Choice([*_STATUSES, "dismissed"]), help="Only decisions with this status."
)
@click.option("--source", type=click.Choice(_SOURCE_KINDS), help="Only decisions mainly from this source.")
@click.option("--limit", type=click.IntRange(min=1), help="Show at most this many decisions.")
@repo_option
def list_all(status: str | None, source: str | None, limit: int | None, repo: str | None) -> None:
    """List the decisions, the newest first."""
    kind = CardKind.DISMISSED if status == "dismissed" else CardKind.DECISION
    stored = open_graph(open_home(), repo).list_decisions(kind)
    matching = (d for d in stored if status in (None, "dismissed", d.status) and source in (None, d.kind))
    decisions = sorted(matching, key=lambda decision: decision.date or date.min, reverse=True)[:limit]

    def show_all(_: object) -> None:
        for decision in decisions:
            show_in_brief(decision)

    respond({"decisions": decisions}, show_all if decisions else "There is no such decision.")


@decisions_command.command("show")
@_decision_options
def show(id: str, repo: str | None) -> None:
    """Show one decision in full."""
    graph = open_graph(open_home(), repo)

    def show_all(decision: Decision) -> None:
        from lore_pipelines.cli.situation_output import show_situation
        from lore_pipelines.decisions.queries.ties import Ties

        _show_in_full(decision)
        show_situation(graph, decision, Ties(graph).read_situation(decision))

    respond(graph.get_decision(id, or_dismissed=True), show_all)


def _show_in_full(decision: Decision) -> None:
    show_decision(decision, whole=True)
    echo_field("Gains", "; ".join(each.gain for each in decision.trade_offs if each.gain))
    echo_field(
        "Evidence", "; ".join(re.sub(r" \([+-]\d+\)$", "", each) for each in decision.confidence_factors)
    )
    echo_field("Lines", join_first([str(span) for span in decision.anchors], _SPANS_SHOWN))
    echo_field("Files", ", ".join(decision.affects.files))
    echo_field("Gone", ", ".join(decision.affects.removed_files))
    echo_field("Exceptions", ", ".join(decision.adherence.examples if decision.adherence else ()))
    echo_field("Depends on", ", ".join(decision.affects.depends_on))
    echo_field("Link", decision.url or "")
    echo_field("Review", decision.review or "")


_edit_options = combine(
    click.option("--choice", help="What was decided."),
    click.option("--context", help="Why it was decided."),
    click.option("--type", type=click.Choice(list(map(str, DecisionType))), help="The kind of decision."),
    click.option("--status", type=click.Choice(_STATUSES), help="Whether the decision holds."),
    click.option("--file", "files", multiple=True, metavar="PATH", help="A file or folder that it governs."),
    click.option("--supersedes", multiple=True, metavar="DEC-ID", help="A decision that this one replaces."),
    click.option("--depends-on", multiple=True, metavar="DEC-ID", help="A decision that this one builds on."),
    repo_option,
)


def _make_edit(cards: IndexedGraph, given: dict[str, Any]) -> Edit:
    from lore_pipelines.actions.decisions import Edit

    fields = {name: value for name, value in given.items() if value not in (None, ())}
    for name in fields.keys() & {"supersedes", "depends_on"}:
        fields[name] = tuple(cards.get_decision(id).id for id in fields[name])
    if "files" in fields:
        fields["files"] = tuple(_find_committed(cards, path) for path in fields["files"])
    return Edit(**fields)


def _find_committed(cards: IndexedGraph, given: str) -> str:
    """Returns the path as the graph stores it: relative to the repository, and with a / after a folder."""
    path = cards.to_path(given)
    kind = path and cards.repository.ask("cat-file", "-t", f"{cards.summary.head}:{path}")
    if not kind:
        advice = "If it is new, commit it and run `lore decisions extract`."
        raise NotFoundError(f"The graph of {cards.name} has no file or folder {given}", advice)
    return f"{path}/" if kind == "tree" else path


def _report_change(cards: IndexedGraph, id: str, done: str) -> None:
    found = [*cards.find_decisions([id]), *cards.find_decisions([id], CardKind.DISMISSED)]
    respond(found[0] if found else {"id": id}, f"{done} {id}. `lore decisions extract` updates the files.")


def _correct(cards: IndexedGraph, id: str, review: str, edit: Edit | None = None) -> None:
    from lore_pipelines.actions.decisions import Review, correct_decision

    decision = cards.get_decision(id, or_dismissed=True)
    with show_progress():
        correct_decision(cards.home, cards.name, decision, Review(review), edit)
    _report_change(cards, decision.id, review.capitalize())


@decisions_command.command("confirm")
@_decision_options
def confirm(id: str, repo: str | None) -> None:
    """Confirm a decision. It then stays in the graph even if its source is deleted."""
    _correct(open_graph(open_home(), repo), id, "confirmed")


@decisions_command.command("dismiss")
@_decision_options
def dismiss(id: str, repo: str | None) -> None:
    """Remove from the graph an entry that is not a real decision."""
    _correct(open_graph(open_home(), repo), id, "dismissed")


@decisions_command.command("edit")
@click.argument("id", metavar="DEC-ID")
@click.option("--title", help="The decision's new title.")
@_edit_options
def edit(id: str, repo: str | None, **given: Any) -> None:
    """Change a decision. The fields that you do not give keep following its sources."""
    cards = open_graph(open_home(), repo)
    changes = _make_edit(cards, given)
    if not changes.select():
        raise UsageError("There is nothing to change", "See `lore decisions edit --help`.")
    _correct(cards, id, "edited", changes)


@decisions_command.command("add")
@click.argument("title")
@_edit_options
def add(title: str, repo: str | None, **given: Any) -> None:
    """Record a decision that no source states."""
    from lore_pipelines.actions.decisions import add_decision

    cards = open_graph(open_home(), repo)
    author = cards.repository.ask("config", "user.name") or None
    with show_progress():
        id = add_decision(cards.home, cards.name, title, _make_edit(cards, given), author)
    _report_change(cards, id, "Added")


@decisions_command.command("reset")
@_decision_options
def reset(id: str, repo: str | None) -> None:
    """Undo all your corrections of a decision. A decision that you added is deleted."""
    from lore_pipelines.actions.decisions import reset_decision

    cards = open_graph(open_home(), repo)
    decision = cards.get_decision(id, or_dismissed=True)
    with show_progress():
        reset_decision(cards.home, cards.name, decision)
    _report_change(cards, decision.id, "Reset")


@decisions_command.command("hook")
@click.argument("name", type=click.Choice(list(HOOKS)))
@click.option("--install", is_flag=True, help="Write it into the current repository instead of printing it.")
def hook(name: str, install: bool) -> None:
    """Print or install a ready way to run `lore check`.

    `git` is a commit hook, `agents` a section for AGENTS.md, `claude-code` a hook for Claude Code, and
    `github` a workflow that annotates pull requests.
    """
    if not install:
        respond({"text": read_hook(name)}, read_hook(name).rstrip())
        return
    done = install_hook(Repository.open(Path.cwd()), name)
    respond(done, f"Wrote {done.path}." if done.is_new else f"{done.path} has it already.")
