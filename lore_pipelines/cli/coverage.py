"""`lore coverage`."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

import click

from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.output import respond, say, say_table, say_wrapped, show_progress
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.coverage.categories import Category, choose_categories, match_categories
from lore_pipelines.coverage.file_check import FileCheck, check_file, require_coverage
from lore_pipelines.coverage.live_interview import prepare_interview_file, record_answer
from lore_pipelines.coverage.status import Coverage, list_next_questions
from lore_pipelines.errors import UsageError
from lore_pipelines.text.sentences import shorten

_ALL = "all"
_TRIES = 2
_ANSWERS_SHOWN = 30


class _CoverageCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """In `--require FILE`, the file is not the option's value."""
        is_bare = [
            arg == "--require" and Path(after).is_file()
            for arg, after in zip(args, [*args[1:], ""], strict=False)
        ]
        return super().parse_args(
            ctx, [f"{arg}={_ALL}" if bare else arg for arg, bare in zip(args, is_bare, strict=True)]
        )


@click.command("coverage", cls=_CoverageCommand)
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--interview", is_flag=True, help="Ask about the gaps here, and add each answer to FILE.")
@click.option(
    "--require",
    is_flag=False,
    flag_value=_ALL,
    multiple=True,
    metavar="[NAME,…]",
    help="Exit with 19 unless these categories, or all required ones, are covered.",
)
@click.option(
    "--categories", "checklist", metavar="LIST", help="discovery, rfq, or a file with your own list."
)
@click.option("--provider", type=click.Choice(get_args(Provider)), help="The backend for this run.")
def coverage_command(
    file: Path | None,
    interview: bool,
    require: tuple[str, ...],
    checklist: str | None,
    provider: Provider | None,
) -> None:
    """Say what an interview has covered, and what to ask next.

    FILE has questions and answers as JSON, JSON Lines, CSV or Markdown, or is a plain text such as an RFQ.
    With --interview it is JSON Lines, by default interview.jsonl in the home; run it again to resume.

    \b
    Examples:
      lore coverage kickoff.md
      lore coverage enquiry.txt --categories rfq --require quantity,material
      lore coverage kickoff.jsonl --interview
    """
    if not (file or interview):
        raise UsageError(
            "FILE is missing", "Name a file of questions and answers, or start one with --interview."
        )
    home = open_home()
    path = file.expanduser() if file else home.root / "interview.jsonl"
    categories = choose_categories(home, checklist)
    required = _choose_required(require, categories)

    def check() -> FileCheck:
        with show_progress():
            return check_file(home, path, categories, provider)

    result = _interview(path, categories, check) if interview else check()
    if get_invocation().json:
        require_coverage(result.coverage, required)
    extra = {"model_id": result.model_id, "classified": result.classified, "warnings": result.warnings}
    respond(vars(result.coverage) | extra, lambda _: _show(result, categories))
    require_coverage(result.coverage, required)


def _choose_required(given: Sequence[str], categories: Sequence[Category]) -> list[str]:
    names = [name for each in given for name in re.split("[,，]", each) if name.strip()]
    if given and names in ([_ALL], []):
        return [category.name for category in categories if category.required]
    return match_categories(names, categories)


def _interview(path: Path, categories: Sequence[Category], check: Callable[[], FileCheck]) -> FileCheck:
    """Talks on stderr, which leaves stdout to the result."""
    prepare_interview_file(path)
    result, tries = check(), Counter[str]()
    start = f"Resuming {path}" if result.coverage.answers else f"Answers go to {path}"
    say(f"{start}. An empty line skips a question, and Ctrl-D stops.", dim=True, err=True)
    while due := [
        each
        for each in list_next_questions(result.coverage.answers, categories)
        if tries[each.question] < _TRIES
    ]:
        question = due[0].question
        say(f"\n{question}", bold=True, err=True)
        click.echo("> ", nl=False, err=True)
        if not (line := sys.stdin.readline()):
            break
        tries[question] += 1 if line.strip() else _TRIES
        if line.strip():
            record_answer(path, question, line.strip())
            result = check()
            last = result.coverage.answers[-1]
            verdict = (
                f"Informs {', '.join(last.categories)}" if last.categories else "That informs no category"
            )
            by = ", going by keywords only" if last.degraded else ""
            say(f"  {verdict}{by}. {result.coverage.coverage_percentage:g}% covered.", dim=True, err=True)
    say(err=True)
    return result


def _show(result: FileCheck, categories: Sequence[Category]) -> None:
    coverage = result.coverage
    covered = len(categories) - len(coverage.uncovered_categories)
    facts = [f"{covered} of {len(categories)} categories covered ({coverage.coverage_percentage:g}%)"]
    if any(each.question for each in coverage.answers):
        facts.append(f"{coverage.answered_count} of {coverage.question_count} questions answered")
    say(f"{coverage.name}: {', '.join(facts)}\n", bold=True)
    say_table(
        ["", "category", "answers", "sure", "supporting words"],
        (_describe(coverage, each) for each in categories),
    )
    if silent := [each for each in coverage.answers if each.question and each.answer and not each.categories]:
        say("\nInforming no category", bold=True)
        for each in silent[:_ANSWERS_SHOWN]:
            say_wrapped(f"{each.position}. {shorten(each.question, 70)} — “{shorten(each.answer, 100)}”", 2)
        if silent[_ANSWERS_SHOWN:]:
            say(f"  {len(silent) - _ANSWERS_SHOWN:,} more; -J gives them all.", dim=True)
    if coverage.next_question:
        say(f"\nAsk next: {coverage.next_question.question}", bold=True)
    for warning in result.warnings:
        say(f"\n{warning}", color="yellow")


def _describe(coverage: Coverage, category: Category) -> list[str]:
    support = coverage.list_support(category.name)
    if not support:
        return [
            "✗",
            category.name,
            "",
            "",
            "not covered" if category.required else "not covered, and optional",
        ]
    best = support[0][1]
    positions = shorten(", ".join(map(str, sorted(answer.position for answer, _ in support))), 24)
    sure = "keyword" if best.confidence is None else f"{best.confidence:.0%}"
    return [
        "?" if best.confidence is None else "✓",
        category.name,
        positions,
        sure,
        f"“{shorten(best.quote, 110)}”",
    ]
