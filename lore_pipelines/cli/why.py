"""`lore why`, and how a decision is shown."""

import re
import shutil
import unicodedata
from collections.abc import Iterator, Sequence

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import disarm, respond, say
from lore_pipelines.decisions.graph import Decision, Item
from lore_pipelines.decisions.queries.cards import open_cards
from lore_pipelines.decisions.queries.trail import Trail
from lore_pipelines.decisions.queries.why import Why, ask_why
from lore_pipelines.decisions.source_names import describe_sources
from lore_pipelines.text.sentences import shorten

repo_option = click.option("--repo", metavar="PATH|NAME", help="The repository; by default the current one.")

_LABEL = 12
_IN_FULL = 2
_LONGEST = 330


@click.command("why")
@click.argument("target", nargs=-1, required=True)
@repo_option
@click.option(
    "--limit", type=click.IntRange(min=1), default=10, show_default=True, help="The most decisions."
)
def why_command(target: tuple[str, ...], repo: str | None, limit: int) -> None:
    """Say why code is as it is.

    TARGET is FILE, FILE:LINE, FILE:LINE-LINE, a function's name, a decision's ID, or a few words.
    """
    respond(ask_why(open_cards(open_home(), repo), " ".join(target), limit), show_why)


def show_why(why: Why) -> None:
    target = why.target
    lines = (
        "-".join(map(str, dict.fromkeys([target.first_line, target.last_line]))) if target.first_line else ""
    )
    say(f"{target.path}{lines and ':'}{lines}" if target.path else target.text, bold=True)
    if why.code:
        say(f"    {shorten(why.code, _measure_terminal() - 4)}", color="cyan")
    if not why.decisions:
        say("\nNo decision is on record for this.", color="yellow")
    current = [decision for decision in why.decisions[:_IN_FULL] if decision.is_in_force] or why.decisions[:1]
    for decision in current:
        say()
        show_decision(decision)
    for trail in why.trails:
        say()
        _show_trail(trail, is_whole=len(why.trails) == 1)
    if rest := why.decisions[len(current) :]:
        say("\nAlso on record", bold=True)
        for decision in rest:
            show_in_brief(decision)
    more = why.total - len(why.decisions)
    for note in [*([f"{more} more: add --limit {why.total}."] if more else []), *why.notes]:
        say(f"\n{note}", dim=True)


def show_decision(decision: Decision, *, whole: bool = False) -> None:
    longest = 10_000 if whole else _LONGEST
    say(decision.title, bold=True, color="green" if decision.is_in_force else "yellow")
    facts = [
        decision.id,
        _describe_standing(decision),
        f"{decision.confidence}%",
        decision.author,
        decision.date,
    ]
    say(f"  {_join(facts)}", dim=True)
    if decision.choice not in (decision.title, decision.context) and decision.choice not in decision.context:
        say_field("Decided", shorten(decision.choice, longest))
    say_field("Because", shorten(decision.context, longest))
    for place, each in enumerate(decision.alternatives[: None if whole else 3]):
        reason = f": {each.rejected_because}" if each.rejected_because else ""
        say_field("" if place else "Instead of", shorten(each.option + reason, longest // 2))
    for place, cost in enumerate(
        [each.cost for each in decision.trade_offs if each.cost][: None if whole else 1]
    ):
        say_field("" if place else "At a cost", shorten(cost, longest // 2))
    say_field("Source", describe_sources(decision))


def show_in_brief(decision: Decision) -> None:
    standing = "" if decision.standing == "active" else f" ({_describe_standing(decision)})"
    title = shorten(decision.title, max(_measure_terminal() - 30 - len(standing), 30))
    _echo((f"  {decision.id}  {decision.date or ''!s:10}  ", "dim"), (title, ""), (standing, "yellow"))


def _describe_standing(decision: Decision) -> str:
    successors = [decision.superseded_by] if decision.superseded_by else decision.partly_superseded_by
    return decision.standing + (
        f" by {', '.join(successors)}" if successors and "superseded" in decision.standing else ""
    )


def _show_trail(trail: Trail, *, is_whole: bool) -> None:
    commit, thread = trail.commit, trail.thread
    # Where no decision was found, the commit's own words are the next best thing.
    said = "" if trail.decisions or not commit.body else f": {shorten(commit.body, _LONGEST)}"
    steps: list[tuple[str, str, Sequence[object]]] = [
        ("commit", f"{commit.sha[:7]}  {commit.subject.rstrip('.')}{said}", [commit.author, commit.date]),
        *([("pull request", *_describe_item(trail.pull_request))] if trail.pull_request else []),
        *(("issue", *_describe_item(issue)) for issue in trail.issues),
    ]
    if thread:
        label = "decided" if thread.is_verdict else "discussed"
        steps.append(
            (label, f"“{shorten(thread.summary, _LONGEST)}”", [thread.actor, thread.date, thread.url])
        )
    for mail in trail.mail:
        sender = re.sub(r"\s*<.*", "", mail.author or "") or mail.author
        steps.append(
            ("cited in mail", mail.title, [sender, (mail.date or "")[:10], f"lore mail show {mail.id[:12]}"])
        )
    count = len(trail.lines)
    say("How it came about" if is_whole else f"{count} of these lines, from line {trail.lines[0]}", bold=True)
    for place, (label, text, facts) in enumerate(steps, 1):
        margin = f"  {' ' if place == len(steps) else '│'} {'':15}"
        first, *rest = _wrap(text, len(margin)) or [""]
        colour = "green" if label == "decided" else ""
        _echo((f"  ● {label:15}", "green" if colour else "blue"), (first, colour))
        for line in rest:
            _echo((margin, "blue"), (line, colour))
        _echo((margin, "blue"), (_join(facts), "dim"))


def _describe_item(item: Item) -> tuple[str, Sequence[object]]:
    return f"#{item.number}  {item.title}", [item.author, item.date, item.url]


def say_field(label: str, text: str) -> None:
    for place, line in enumerate(_wrap(text, _LABEL + 2)):
        _echo((f"  {'' if place else label:{_LABEL}}", "dim"), (line, ""))


def _join(facts: Sequence[object]) -> str:
    return " · ".join(str(fact) for fact in facts if fact)


def _echo(*pieces: tuple[str, str]) -> None:
    """Each piece has a colour, `dim`, or no style."""
    styled = (
        click.style(disarm(text), dim=True) if style == "dim" else click.style(disarm(text), fg=style or None)
        for text, style in pieces
    )
    click.echo("".join(styled))


def _measure_terminal() -> int:
    return min(shutil.get_terminal_size((110, 24)).columns, 110)


def _wrap(text: str, margin: int) -> list[str]:
    """A Chinese character takes two columns, and a line may end after any."""
    padded = "".join(f"{c}\0\v" if unicodedata.east_asian_width(c) in "WF" else c for c in disarm(text))
    return list(_fill(re.findall(r"[^\s\v]+[ \v]*", padded), max(_measure_terminal() - margin, 20)))


def _fill(words: Sequence[str], width: int) -> Iterator[str]:
    line = ""
    for word in (word.replace("\v", "") for word in words):
        if line and len(line + word.rstrip()) > width:
            yield line.replace("\0", "").rstrip()
            line = ""
        line += word
    if line:
        yield line.replace("\0", "").rstrip()
