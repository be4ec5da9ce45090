"""`lore why`, and how a decision is shown."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import east_asian_width

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, get_terminal_width, join_facts, respond, strip_controls
from lore_pipelines.cli.passage_output import show_passages
from lore_pipelines.decisions.graph import Decision, Item
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.trail import Trail
from lore_pipelines.decisions.queries.why import Why, ask_why
from lore_pipelines.decisions.source_names import describe_sources
from lore_pipelines.text.sentences import shorten

repo_option = click.option("--repo", metavar="PATH|NAME", help="The repository, if not the current one.")

_LABEL_WIDTH = 12
_SHOWN_IN_FULL = 2
_MAX_TEXT = 330


@click.command("why")
@click.argument("target", nargs=-1, required=True)
@repo_option
@click.option("--limit", type=click.IntRange(min=1), default=10, help="Decisions to show.  [default: 10]")
def why_command(target: tuple[str, ...], repo: str | None, limit: int) -> None:
    """Show the decisions, commits and discussions that explain why a piece of code exists.

    TARGET is FILE, FILE:LINE, FILE:LINE-LINE, a function's name, a decision's ID, or a question.
    """
    respond(ask_why(open_graph(open_home(), repo), " ".join(target), limit), _show_why)


def _show_why(why: Why) -> None:
    target = why.target
    lines = "-".join(map(str, dict.fromkeys([target.first_line, target.last_line])))
    suffix = f":{lines}" if target.first_line else ""
    echo(target.path + suffix if target.path else target.text, bold=True)
    if why.code:
        echo(f"    {shorten(why.code, get_terminal_width() - 4)}", color="cyan")
    if why.passages:
        echo()
        show_passages(why.passages)
    elif not why.decisions:
        echo("\nNo decision is on record for this.", color="yellow")
    current = [
        decision for decision in why.decisions[:_SHOWN_IN_FULL] if decision.is_in_force
    ] or why.decisions[:1]
    for decision in current:
        echo()
        show_decision(decision)
    for trail in why.trails:
        echo()
        _show_trail(trail, is_whole=len(why.trails) == 1)
    if rest := why.decisions[len(current) :]:
        echo("\nAlso on record", bold=True)
        for decision in rest:
            show_in_brief(decision)
    more = why.total - len(why.decisions)
    for note in [*([f"{more} more: add --limit {why.total}."] if more else []), *why.notes]:
        echo(f"\n{note}", dim=True)


def show_decision(decision: Decision, *, whole: bool = False) -> None:
    limit = 10_000 if whole else _MAX_TEXT
    echo(decision.title, bold=True, color="green" if decision.is_in_force else "yellow")
    standing, confidence = _describe_standing(decision), f"{decision.confidence}%"
    echo(f"  {join_facts(decision.id, standing, confidence, decision.author, decision.date)}", dim=True)
    if decision.choice not in (decision.title, decision.context) and decision.choice not in decision.context:
        echo_field("Decided", shorten(decision.choice, limit))
    echo_field("Because", shorten(decision.context, limit))
    for place, each in enumerate(decision.alternatives[: None if whole else 3]):
        reason = f": {each.rejected_because}" if each.rejected_because else ""
        echo_field("" if place else "Instead of", shorten(each.option + reason, limit // 2))
    costs = [each.cost for each in decision.trade_offs if each.cost]
    for place, cost in enumerate(costs if whole else costs[:1]):
        echo_field("" if place else "At a cost", shorten(cost, limit // 2))
    echo_field("Source", describe_sources(decision))


def show_in_brief(decision: Decision) -> None:
    standing = "" if decision.standing == "active" else f" ({_describe_standing(decision)})"
    title = shorten(decision.title, max(get_terminal_width() - 30 - len(standing), 30))
    _echo_styled((f"  {decision.id}  {decision.date or ''!s:10}  ", "dim"), (title, ""), (standing, "yellow"))


def _describe_standing(decision: Decision) -> str:
    successors = [decision.superseded_by] if decision.superseded_by else decision.partly_superseded_by
    is_replaced = successors and "superseded" in decision.standing
    return f"{decision.standing} by {', '.join(successors)}" if is_replaced else decision.standing


def _show_trail(trail: Trail, *, is_whole: bool) -> None:
    commit, thread = trail.commit, trail.thread
    # Where no decision was found, the commit's own words are the next best thing.
    body = "" if trail.decisions or not commit.body else f": {shorten(commit.body, _MAX_TEXT)}"
    steps: list[tuple[str, str, Sequence[object]]] = [
        ("commit", f"{commit.sha[:7]}  {commit.subject.rstrip('.')}{body}", [commit.author, commit.date]),
        *([("pull request", *_describe_item(trail.pull_request))] if trail.pull_request else []),
        *(("issue", *_describe_item(issue)) for issue in trail.issues),
    ]
    if thread:
        label = "decided" if thread.is_verdict else "discussed"
        summary = f"“{shorten(thread.summary, _MAX_TEXT)}”"
        steps.append((label, summary, [thread.actor, thread.date, thread.url]))
    for mail in trail.mail:
        sender = re.sub(r"\s*<.*", "", mail.author or "") or mail.author
        command = f"lore mail show {mail.id[:12]}"
        steps.append(("cited in mail", mail.title, [sender, (mail.date or "")[:10], command]))
    count = len(trail.lines)
    echo(
        "How it came about" if is_whole else f"{count} of these lines, from line {trail.lines[0]}", bold=True
    )
    for place, (label, text, facts) in enumerate(steps, 1):
        margin = f"  {' ' if place == len(steps) else '│'} {'':15}"
        first, *rest = list(_wrap(text, len(margin))) or [""]
        color = "green" if label == "decided" else ""
        _echo_styled((f"  ● {label:15}", "green" if color else "blue"), (first, color))
        for line in rest:
            _echo_styled((margin, "blue"), (line, color))
        _echo_styled((margin, "blue"), (join_facts(*facts), "dim"))


def _describe_item(item: Item) -> tuple[str, Sequence[object]]:
    return f"#{item.number}  {item.title}", [item.author, item.date, item.url]


def echo_field(label: str, text: str) -> None:
    for place, line in enumerate(_wrap(text, _LABEL_WIDTH + 2)):
        _echo_styled((f"  {'' if place else label:{_LABEL_WIDTH}}", "dim"), (line, ""))


def _echo_styled(*pieces: tuple[str, str]) -> None:
    """Prints one line from pairs of a text and its style, which is a colour, "dim" or empty."""
    for text, style in pieces:
        is_dim = style == "dim"
        click.secho(strip_controls(text), nl=False, dim=is_dim or None, fg=None if is_dim else style or None)
    click.echo()


def _wrap(text: str, margin: int) -> Iterator[str]:
    """Wraps text as `textwrap` cannot: a Chinese character takes two columns, and a line may end after it."""
    width = max(get_terminal_width() - margin, 20)
    # NUL stands for a wide character's second column, and a vertical tab for the possible break after it.
    padded = "".join(f"{c}\0\v" if east_asian_width(c) in "WF" else c for c in strip_controls(text))
    line = ""
    for word in re.findall(r"[^\s\v]+[ \v]*", padded):
        word = word.replace("\v", "")
        if line and len(line + word.rstrip()) > width:
            yield line.replace("\0", "").rstrip()
            line = ""
        line += word
    if line:
        yield line.replace("\0", "").rstrip()
