"""How `lore why` shows a commit's trail, and the rest of a line's history."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from lore_pipelines.cli.fields import echo_styled, wrap
from lore_pipelines.cli.output import echo, join_facts
from lore_pipelines.days import format_day
from lore_pipelines.decisions.graph import Item
from lore_pipelines.decisions.queries.trail import LineCommit, Trail
from lore_pipelines.decisions.queries.why import Why
from lore_pipelines.text.sentences import shorten

_ORIGIN_TEXT = 900
_MAX_TEXT = 330
_LATER_TEXT = 160
_MOST_CHANGES = 6
_SIGNATURE = re.compile(r"^[ \t]*(?:[\w-]+-(?:by|id)|Tree-SHA512|Cc):.*|^-{3,}$", re.I | re.M)

_Stop = tuple[str, Sequence[str], Sequence[object]]
"""A label, paragraphs of text, and facts."""


def show_trail(trail: Trail, heading: str, *, is_origin: bool = False) -> None:
    """A commit's message is left to its decision, if it has one. The origin always speaks for itself."""
    commit, thread = trail.commit, trail.thread
    length = _ORIGIN_TEXT if is_origin else 0 if trail.decisions else _MAX_TEXT
    words = [f"{commit.sha[:7]}  {commit.subject}", *_list_paragraphs(commit.body, length)]
    stops: list[_Stop] = [("commit", words, [commit.author, commit.date, commit.url])]
    if trail.pull_request:
        stops.append(_describe_item("pull request", trail.pull_request))
    stops += [_describe_item("issue", issue) for issue in trail.issues]
    for link in trail.links:
        label = "fixes" if link.is_closed_by_commit else "mentions"
        stops.append((label, [f"{link.label}  {link.url or ''}"], []))
    if thread:
        label = "decided" if thread.is_verdict else "discussed"
        summary = f"“{shorten(thread.summary, _MAX_TEXT)}”"
        stops.append((label, [summary], [thread.actor, thread.date, thread.url]))
    for mail in trail.mail:
        sender = re.sub(r"(?:(?<!\s)\s++)?<.*", "", mail.author or "") or mail.author
        command = f"lore mail show {mail.id[:12]}"
        stops.append(("cited in mail", [mail.title], [sender, format_day(mail.date), command]))
    echo(heading, bold=True)
    _show_stops(stops)


def show_history(why: Why) -> None:
    """Shows what follows the origin: the origins of other lines, later changes, and a count of the rest."""
    for trail in why.trails[1:]:
        echo()
        show_trail(trail, f"{len(trail.lines)} of these lines, from line {trail.lines[0]}")
    shown = {trail.commit.sha for trail in why.trails}
    later = [commit for commit in why.list_later_changes() if commit.sha not in shown][:_MOST_CHANGES]
    if later:
        echo("\nChanged since", bold=True)
        _show_stops([_describe_change(commit) for commit in later])
    if rest := [commit for commit in why.history if commit.sha not in shown and commit not in later]:
        counts = Counter(commit.change.value for commit in rest)
        kinds = ", ".join(f"{count} {change} it" for change, count in counts.most_common())
        oldest = why.history[-1]
        start = f" The oldest is {oldest.sha[:7]}, of {oldest.date}." if oldest in rest else ""
        commits = "1 other commit" if len(rest) == 1 else f"{len(rest)} other commits"
        echo()
        for line in wrap(f"{commits}: {kinds}.{start} `lore -J why` lists them all.", 0):
            echo(line, dim=True)


def _show_stops(stops: Sequence[_Stop]) -> None:
    for place, (label, paragraphs, facts) in enumerate(stops, 1):
        margin = f"  {' ' if place == len(stops) else '│'} {'':15}"
        first, *rest = [line for text in paragraphs for line in wrap(text, len(margin))] or [""]
        color = "green" if label == "decided" else ""
        echo_styled((f"  ● {label:15}", "green" if color else "blue"), (first, color))
        for line in rest:
            echo_styled((margin, "blue"), (line, color))
        if facts:
            echo_styled((margin, "blue"), (join_facts(*facts), "dim"))


def _describe_item(label: str, item: Item) -> _Stop:
    return label, [f"#{item.number}  {item.title}"], [item.author, item.date, item.url]


def _describe_change(commit: LineCommit) -> _Stop:
    words = [f"{commit.sha[:7]}  {commit.subject}", *_list_paragraphs(commit.body, _LATER_TEXT)]
    return commit.change.value, words, [commit.author, commit.date, commit.url]


def _list_paragraphs(body: str, length: int) -> Iterator[str]:
    """Yields about `length` characters of a message's paragraphs and list items, without its signatures."""
    for paragraph in re.split(r"\n\s*\n|\n(?=[ \t]*[-*] )", _SIGNATURE.sub("", body)):
        if paragraph.strip() and length >= 40:
            text = shorten(paragraph, length)
            length -= len(text)
            yield text
