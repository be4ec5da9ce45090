"""`lore forget`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.output import SHORT_ID, echo, echo_table, respond, show_progress
from lore_pipelines.errors import UsageError
from lore_pipelines.text.sentences import shorten

if TYPE_CHECKING:
    from lore_pipelines.erasure.report import ListedMail, Report, Resumption
    from lore_pipelines.erasure.selection import Request

_CHOOSE = "Give one of --source, --address and --mail."


@click.command("forget")
@click.option(
    "--source", metavar="NAME", multiple=True, help="Erase a mail source's mail, and remove the source."
)
@click.option("--address", multiple=True, help="Erase all mail from and to this address, now and in future.")
@click.option("--mail", metavar="ID", multiple=True, help="Erase one mail and its copies.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and erase nothing.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--list", "is_listing", is_flag=True, help="List the earlier erasures.")
@click.option("--lift", type=int, metavar="N", help="Let the mail of erasure N be imported again.")
def forget_command(
    dry_run: bool, yes: bool, is_listing: bool, lift: int | None, **named: Sequence[str]
) -> None:
    """Erase mail from the home for good. Your own mail files and servers are never changed.

    Without an option, it finishes an erasure that was interrupted.
    """
    from lore_pipelines.erasure.selection import Kind, Request

    requests = [Request(Kind(kind), value) for kind, values in named.items() for value in values]
    if len(requests) + is_listing + (lift is not None) > 1:
        raise UsageError("`lore forget` does one thing at a time", f"{_CHOOSE} Run it again for the next.")
    if requests:
        _forget(requests[0], dry_run, yes)
    elif dry_run:
        raise UsageError("--dry-run needs to know what to erase", _CHOOSE)
    elif is_listing:
        _list_erasures()
    elif lift is not None:
        _lift(lift)
    else:
        _finish()


def _forget(request: "Request", dry_run: bool, yes: bool) -> None:
    from lore_pipelines.actions.erasure import forget
    from lore_pipelines.erasure.eraser import plan_erasure
    from lore_pipelines.erasure.lake import is_archive_stale

    home = open_home()
    if not wants_json() and is_archive_stale(home):
        echo("First bringing the mail archive up to date, as a sync would. This erases nothing.", err=True)
    if dry_run or not yes:
        with show_progress():
            plan = plan_erasure(home, request)
        if dry_run:
            respond(plan, _show_report)
            return
        if not wants_json():
            _show_report(plan)
        if wants_json() or not sys.stdin.isatty():
            raise UsageError(
                "Nothing was erased, because there is no terminal on which to ask",
                "See what would go with --dry-run, and add --yes to erase it.",
            )
        if not (plan.already_erased or click.confirm("\nErase this for good?")):
            echo("Nothing was erased.")
            return
    with show_progress():
        report = forget(home, request, _announce_wait)
    respond(report, _show_report if yes else _show_end)


def _announce_wait(lock: str) -> None:
    if sys.stderr.isatty():
        echo(f"Waiting for a run that is at {lock}.", dim=True, err=True)


def _finish() -> None:
    from lore_pipelines.actions.erasure import finish_erasures
    from lore_pipelines.erasure.report import describe_resumption
    from lore_pipelines.mail.erased import has_unfinished_erasure

    if not has_unfinished_erasure(home := open_home()):
        raise UsageError("No erasure is waiting to be finished, and nothing to erase is named", _CHOOSE)
    with show_progress():
        finished = finish_erasures(home, _announce_wait)

    def show(resumption: "Resumption") -> None:
        echo("The interrupted erasure has finished.", bold=True)
        _show_quoting_mail(resumption.quoting_mail)
        _show_unreached(resumption.not_reached)

    respond(describe_resumption(home, finished), show)


def _list_erasures() -> None:
    from lore_pipelines.erasure.journal import list_erasures

    erasures = list_erasures(open_home())
    rows = [
        [it.id, it.erased_at, it.kind, it.messages, "finished" if it.is_finished else "unfinished"]
        for it in erasures
    ]
    header = ["number", "when", "by", "messages", "state"]
    respond(
        {"erasures": erasures}, (lambda _: echo_table(header, rows)) if rows else "Nothing has been erased."
    )


def _lift(number: int) -> None:
    from lore_pipelines.actions.erasure import lift_marks

    respond(
        lift_marks(open_home(), number),
        f"Lifted the marks of erasure {number}. `lore sync` imports its mail again, if a source has it.",
    )


def _show_report(report: "Report") -> None:
    if report.already_erased:
        echo(f"This was erased already, as erasure {report.erasure}.", bold=True)
    else:
        _show_losses(report)
    _show_quoting_mail(report.quoting_mail)
    if report.other_records:
        echo("\nThese stay too, and may repeat some of it:", color="yellow")
        echo_table(
            ["kind", "id", "text"], ([it.kind, it.id, shorten(it.text, 80)] for it in report.other_records)
        )
    _show_unreached(report.not_reached)
    if report.is_own_address:
        echo(
            "\nThis is your own address. No mail from or to you is imported after it is erased.", color="red"
        )
    if not report.dry_run:
        echo()
        _show_end(report)


def _show_quoting_mail(mail: Sequence["ListedMail"]) -> None:
    if mail:
        echo(f"\nOther mail that stays, but repeats some of it: {len(mail):,}", color="yellow")
        _show_mail(mail)
        echo("`lore forget --mail ID` erases one of these.")


def _show_unreached(lines: Sequence[str]) -> None:
    echo("\nOut of reach:", bold=True)
    for line in lines:
        echo(f"  {line}")


def _show_losses(report: "Report") -> None:
    echo("This would erase:" if report.dry_run else "Erased:", bold=True)
    parts = (
        f" ({report.from_address:,} from the address, {report.to_address:,} to it)"
        if report.kind == "address"
        else ""
    )
    echo(f"  Messages: {report.messages:,}{parts}")
    lines = {
        "Stored files": report.files,
        "Model answers": report.model_answers,
        "Quotations in Proposed Changes": report.proposed_changes,
        "Documents made from attachments": report.documents,
    }
    for name, count in lines.items():
        if count:
            echo(f"  {name}: {count:,}")
    echo("  Their rows in the lake, the index and the vectors, and mail's previews in Dagster's history")
    if report.kind == "source":
        echo("  The source itself, with any saved password")
    for path in report.ledger_copies:
        echo(f"  The automatic copy {path}")
    for path in report.replaced_homes:
        echo(f"  The same mail in the replaced home {path}")
    if report.newest:
        echo("\nThe newest of the messages:" if report.messages > len(report.newest) else "\nThe messages:")
        _show_mail(report.newest)
    if report.matters:
        echo(
            f"\nThese Matters stay, with a line saying that evidence was erased: {', '.join(report.matters)}"
        )
    if report.cleaned:
        echo("\nThese stay, without the words that were taken from the mail:")
        echo_table(["kind", "id", "now"], ([it.kind, it.id, shorten(it.text, 80)] for it in report.cleaned))
    if report.kept_in_other_sources:
        echo(f"\nMessages that stay, because another source has them too: {report.kept_in_other_sources:,}")
    if report.kept_shared_files:
        echo(f"\nFiles that stay, because other mail or an upload has them too: {report.kept_shared_files:,}")


def _show_mail(mail: Sequence["ListedMail"]) -> None:
    rows = [[it.id[:SHORT_ID], it.sent_at, it.sender, shorten(it.subject, 60), it.reason] for it in mail]
    echo_table(["id", "sent", "from", "subject", "why" if mail[0].reason else ""], rows)


def _show_end(report: "Report") -> None:
    unless = f"unless you run `lore forget --lift {report.erasure}`"
    if report.kind == "address" and not (report.messages or report.already_erased):
        echo("The archive has no mail from or to this address. Check its spelling.", color="yellow")
        echo(f"Such mail is not imported in future, {unless}.")
    else:
        echo(f"The mail is erased. It is not imported again, {unless}.")
