"""`lore coverage`."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import click

from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.options import interviewer_option, plain_text_option, provider_option
from lore_pipelines.cli.output import echo, echo_table, echo_wrapped, respond, show_progress
from lore_pipelines.config.enrichment import Provider
from lore_pipelines.coverage.categories import Category, choose_categories, match_categories
from lore_pipelines.coverage.file_check import FileCheck, check_file, require_coverage
from lore_pipelines.coverage.interviewers import describe_interviewers, summarise_speakers
from lore_pipelines.coverage.live_interview import prepare_interview_file, record_answer
from lore_pipelines.coverage.records import InterviewerBasis
from lore_pipelines.coverage.status import Coverage, list_next_questions
from lore_pipelines.errors import UsageError
from lore_pipelines.home import Home
from lore_pipelines.sources import Source
from lore_pipelines.text.sentences import shorten

_ALL = "all"
_GUESSES = (InterviewerBasis.QUESTIONS, InterviewerBasis.FIRST)
_MAX_TRIES = 2
_ANSWERS_SHOWN = 30


class _CoverageCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Reads `--require FILE` as a bare `--require` and the FILE argument."""
        for place, (arg, following) in enumerate(pairwise(args)):
            if arg == "--require" and Path(following).is_file():
                args[place] = f"--require={_ALL}"
        return super().parse_args(ctx, args)


@click.command("coverage", cls=_CoverageCommand)
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--interview", is_flag=True, help="Ask about the gaps now, and add the answers to FILE.")
@click.option(
    "--require",
    is_flag=False,
    flag_value=_ALL,
    multiple=True,
    metavar="[NAME,…]",
    help="Exit with 19 unless these categories, or all required ones, are covered.",
)
@click.option("--categories", "checklist", metavar="LIST", help="The checklist: discovery, rfq, or a file.")
@interviewer_option
@plain_text_option
@provider_option
def coverage_command(
    file: Path | None,
    interview: bool,
    require: Sequence[str],
    checklist: str | None,
    interviewers: Sequence[str],
    plain_text: bool,
    provider: Provider | None,
) -> None:
    """Show which categories of a checklist an interview has covered, and what to ask next.

    FILE has questions and answers as JSON, JSON Lines, CSV or Markdown. Or it is a transcript from Teams,
    Zoom or Otter (VTT, SRT, Word or text), or a document such as an RFQ.
    With --interview, FILE is JSON Lines (by default interview.jsonl in the home), and a rerun resumes.

    \b
    Examples:
      lore coverage kickoff.md
      lore coverage call.vtt --interviewer "Bo Wren"
      lore coverage enquiry.txt --categories rfq --require quantity,material
      lore coverage kickoff.jsonl --interview
    """
    if not (file or interview):
        advice = "Name a file of questions and answers, or start one with --interview."
        raise UsageError("FILE is missing", advice)
    home = open_home()
    path = file.expanduser() if file else home.root / "interview.jsonl"
    categories = choose_categories(home, checklist)
    required = _choose_required(require, categories)

    def check() -> FileCheck:
        with show_progress():
            return check_file(home, path, categories, provider, interviewers, plain_text=plain_text)

    result = _run_interview(path, categories, check) if interview else check()
    if wants_json():
        require_coverage(result.coverage, required)
    extra = {"model_id": result.model_id, "classified": result.classified, "warnings": result.warnings}
    respond(vars(result.coverage) | extra, lambda _: _show(result, categories))
    require_coverage(result.coverage, required)


def add_interview(
    home: Home, given: Source, interviewers: Sequence[str], preset: str | None, *, plain_text: bool
) -> None:
    """Does `lore source add` for an interview, and says who its interviewer is."""
    from lore_pipelines.actions import interviews

    if given.kind != "interview":
        option = "--plain-text" if plain_text else "--interviewer"
        raise UsageError(f"{option} applies only to an interview", "Leave it out.")
    if given.scope or given.project or given.secret_env or preset:
        raise UsageError(
            "An interview takes no --scope, --project, --secret-env or --preset", "Leave the option out."
        )
    source, interview = interviews.add_interview(home, given, interviewers, plain_text=plain_text)
    speakers, taken, basis = summarise_speakers(interview.speakers)
    sentences = [
        f'Added the interview source "{source.name}".',
        describe_interviewers(speakers, taken, basis),
    ]
    if basis in _GUESSES:
        sentences.append(
            "If that is wrong, add it again with --interviewer NAME, or --plain-text for a document."
        )
    data = vars(source) | {"speakers": speakers, "interviewers": taken, "interviewer_basis": basis}
    said = " ".join(filter(None, [*sentences, "`lore run` reads it."]))
    respond(data | {"warnings": interview.warnings}, "\n".join([said, *interview.warnings]))


def _choose_required(given: Sequence[str], categories: Sequence[Category]) -> list[str]:
    names = [name for each in given for name in re.split("[,，]", each) if name.strip()]
    if given and names in ([_ALL], []):
        return [category.name for category in categories if category.required]
    return match_categories(names, categories)


def _run_interview(path: Path, categories: Sequence[Category], check: Callable[[], FileCheck]) -> FileCheck:
    """Asks questions until none is left. It prints to stderr, so that stdout holds only the result."""
    prepare_interview_file(path)
    result, tries = check(), Counter[str]()
    start = f"Resuming {path}" if result.coverage.answers else f"Answers go to {path}"
    echo(f"{start}. An empty line skips a question, and Ctrl-D stops.", dim=True, err=True)
    while True:
        candidates = (each.question for each in list_next_questions(result.coverage.answers, categories))
        if (question := next((each for each in candidates if tries[each] < _MAX_TRIES), None)) is None:
            break
        echo(f"\n{question}", bold=True, err=True)
        click.echo("> ", nl=False, err=True)
        if not (line := sys.stdin.readline()):
            break
        tries[question] += 1 if line.strip() else _MAX_TRIES
        if line.strip():
            record_answer(path, question, line.strip())
            result = check()
            last = result.coverage.answers[-1]
            informed = ", ".join(last.categories)
            verdict = f"Informs {informed}" if informed else "That informs no category"
            by = ", going by keywords only" if last.degraded else ""
            echo(f"  {verdict}{by}. {result.coverage.coverage_percentage:g}% covered.", dim=True, err=True)
    echo(err=True)
    return result


def _show(result: FileCheck, categories: Sequence[Category]) -> None:
    coverage = result.coverage
    covered = len(categories) - len(coverage.uncovered_categories)
    facts = [f"{covered} of {len(categories)} categories covered ({coverage.coverage_percentage:g}%)"]
    if any(each.question for each in coverage.answers):
        facts.append(f"{coverage.answered_count} of {coverage.asked_count} questions answered")
    echo(f"{coverage.name}: {', '.join(facts)}\n", bold=True)
    if coverage.speakers:
        is_named = coverage.interviewer_basis is InterviewerBasis.NAMED
        hint = (
            "" if is_named else " If that is wrong, give --interviewer NAME, or --plain-text for a document."
        )
        echo(f"{coverage.describe_interviewers()}{hint}\n")
    rows = (_describe_category(coverage, each) for each in categories)
    echo_table(["", "category", "answers", "sure", "supporting words"], rows)
    if unused := [each for each in coverage.answers if each.question and each.answer and not each.categories]:
        echo("\nInforming no category", bold=True)
        for each in unused[:_ANSWERS_SHOWN]:
            echo_wrapped(f"{each.position}. {shorten(each.question, 70)} — “{shorten(each.answer, 100)}”", 2)
        if unused[_ANSWERS_SHOWN:]:
            echo(f"  {len(unused) - _ANSWERS_SHOWN:,} more; -J gives them all.", dim=True)
    if coverage.next_question:
        echo(f"\nAsk next: {coverage.next_question.question}", bold=True)
    for warning in result.warnings:
        echo(f"\n{warning}", color="yellow")


def _describe_category(coverage: Coverage, category: Category) -> list[str]:
    support = coverage.list_support(category.name)
    if not support:
        state = "not covered" if category.required else "not covered, and optional"
        return ["✗", category.name, "", "", state]
    best = support[0][1]
    positions = shorten(", ".join(map(str, sorted(answer.position for answer, _ in support))), 24)
    mark, sure = ("?", "keyword") if best.confidence is None else ("✓", f"{best.confidence:.0%}")
    return [mark, category.name, positions, sure, f"“{shorten(best.quote, 110)}”"]
