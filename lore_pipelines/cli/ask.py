"""`lore ask`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from lore_pipelines.ask.findings import Findings, Fit
from lore_pipelines.catalog.ask import ask
from lore_pipelines.cli.ask_writing import check_writing, respond_with_answer, write_options
from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, echo_wrapped, respond
from lore_pipelines.cli.passage_output import describe_reach, name_record, show_passages
from lore_pipelines.cli.search import WordsCommand, kind_option, narrowing_options
from lore_pipelines.search.queries import Filters, list_entries


@click.command("ask", cls=WordsCommand)
@click.argument("question", nargs=-1, required=True)
@kind_option
@narrowing_options
@click.option("-n", "--limit", type=click.IntRange(1), default=5, help="Passages to show.  [default: 5]")
@click.option("--closest", is_flag=True, help="Also show the closest passages that do not fit.")
@write_options
def ask_command(
    question: Sequence[str],
    matter: str | None,
    limit: int,
    closest: bool,
    write: bool,
    provider: str | None,
    max_cost: float | None,
    **filters: Any,
) -> None:
    """Find the passages that answer a question, in English or Chinese.

    It looks in everything that Lore has read, by words and by meaning. Without --write, nothing leaves this
    machine.
    """
    check_writing(write, provider, max_cost)
    findings = ask(
        open_home(), " ".join(question), Filters(**filters), matter=matter, limit=limit, closest=closest
    )
    show = partial(_show_findings, is_filtered=bool(matter or any(filters.values())), closest=closest)
    if write:
        respond_with_answer(findings, show, provider, max_cost)
    else:
        respond(findings, show)


def _show_findings(findings: Findings, *, is_filtered: bool, closest: bool) -> None:
    if not (findings.passages or list_entries(open_home(), Filters(), 0)[1]):
        echo("Lore has read nothing yet. `lore source add` names a source, and `lore run` reads it.")
        return
    if findings.fit is Fit.NONE:
        where = "that passes the filters" if is_filtered else "on record"
        echo(f"Nothing {where} fits this question.", color="yellow")
        if findings.passages or not closest:
            echo("These are the closest passages.\n" if closest else "--closest shows what is closest.")
    elif findings.fit is Fit.WEAK:
        echo("These passages touch the question, but may not answer it.\n", color="yellow")
    show_passages(findings.passages)
    notes = [describe_reach(findings.coverage)]
    if findings.unknown_words:
        notes.insert(0, f"Not on record anywhere: {', '.join(findings.unknown_words)}")
    if findings.passages:
        notes.append(f"The whole of the first: lore read {name_record(findings.passages[0], for_shell=True)}")
    echo()
    for note in filter(None, notes):
        echo_wrapped(note, dim=True)
