"""The commands that look after a home: `lore status`, `doctor`, `rebuild`, `backup` and `restore`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from lore_pipelines.attempts.problems import Problem
from lore_pipelines.cli.init import describe_encoder
from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.output import echo, echo_table, respond, show_progress
from lore_pipelines.cli.sources import show_sources
from lore_pipelines.cli.sync import format_counts, show_sync
from lore_pipelines.errors import CheckFailedError, UsageError
from lore_pipelines.mail.erased import has_unfinished_erasure
from lore_pipelines.operations.backup import back_up
from lore_pipelines.operations.doctor import CheckResult, check_home
from lore_pipelines.operations.restore import Restored, restore, restore_files
from lore_pipelines.pipeline.rebuild import rebuild
from lore_pipelines.pipeline.source_status import SourceStatus, State
from lore_pipelines.pipeline.status import StageStatus, Status, Verdict, read_status
from lore_pipelines.storage.files import HOW_TO_REPAIR

_LISTED_FAILURES = 10


@click.command("status")
def status_command() -> None:
    """Show when each source last worked, what is failing or stale, and what models have cost."""
    respond(read_status(open_home()), _show_status)


def _show_status(status: Status) -> None:
    is_stale = status.verdict is Verdict.BEHIND and not any(each.backlog for each in status.sources)
    echo(f"{status.summary}{' `lore run` catches up.' if is_stale else ''}\n", bold=True)
    echo(f"Home: {status.home}\nModel backend: {status.provider or 'none'}")
    echo(f"{describe_encoder(status.encoder)}\n")
    if status.sources:
        columns = ["name", "kind", "state", "last worked", "failed items", "location"]
        echo_table(columns, map(_describe_source, status.sources))
    else:
        show_sources(())
    for source in status.sources:
        if source.problem:
            _show_problem(f'The source "{source.name}"', source.problem)
        for note in source.notes:
            echo(f"\n{note}", color="yellow")
    for backend in status.backends:
        if backend.problem:
            _show_problem(f"The model for {backend.target} ({backend.provider})", backend.problem)
    if stages := [stage for stage in status.stages if stage.partitions or (stage.stale and status.sources)]:
        echo()
        echo_table(["stage", "state", "last built", "holds"], map(_describe_stage, stages))
    if failed := ", ".join(stage.stage for stage in stages if stage.failed):
        echo(
            f"\nThe last build of {failed} failed. `lore sync` tries again, and gives the cause.",
            color="yellow",
        )
    if failures := sum(stage.failures for stage in stages):
        echo(f'\nFailed items: {failures:,}. `lore sql "FROM failures"` lists them.', color="yellow")
        for failure in status.failures[:_LISTED_FAILURES]:
            echo(f"  {failure.item}: {failure.reason}")
    spend = status.spend
    if spend.input_tokens:
        calls = spend.unpriced_calls
        costs = [f"${spend.cost_usd:.4f}"] if calls < spend.calls or not calls else []
        costs += [f"{calls:,} calls of unknown price"] if calls else []
        tokens = f"{spend.input_tokens:,} tokens in, {spend.output_tokens:,} out"
        echo(f"\nSpent: {', besides '.join(costs)}; {tokens}")


def _describe_source(source: SourceStatus) -> list[object]:
    state: str = "never read yet" if source.state is State.NEVER_READ else source.state
    state = "partly read" if source.backlog and source.state is State.WORKING else state
    worked = (
        source.worked_at.astimezone() if source.worked_at else "not recorded" if source.was_read else "never"
    )
    location = f"{source.location} ({part})" if (part := source.scope or source.project) else source.location
    return [source.name, source.kind, state, worked, source.failed_items or "", location]


def _show_problem(subject: str, problem: Problem) -> None:
    since = f" since {problem.since.astimezone():%Y-%m-%d %H:%M}" if problem.since else ""
    echo(f"\n{subject} is failing{since}. {problem.message}", color="red")
    for line in filter(None, [problem.detail, problem.suggestion or problem.advice]):
        echo(f"  {line}")


def _describe_stage(stage: StageStatus) -> list[object]:
    state = "not checked" if stage.stale is None else f"{stage.stale} stale" if stage.stale else "fresh"
    state = "failed" if stage.failed else state
    return [stage.stage, state, stage.built_at and stage.built_at.astimezone(), format_counts(stage.counts)]


@click.command("doctor")
def doctor_command() -> None:
    """Check the configuration, sources, credentials and stored data. Exits with 19 on a problem."""
    with show_progress():
        checks = check_home(open_home())
    problems = [check for check in checks if not check.ok]
    if not problems:
        respond({"checks": checks}, lambda _: _show_checks(checks))
        return
    if not wants_json():
        _show_checks([check for check in checks if check.ok])
    advice = "\n".join(dict.fromkeys(check.suggestion for check in problems))
    raise CheckFailedError("\n".join(f"{check.name}: {check.message}" for check in problems), advice)


def _show_checks(checks: Sequence[CheckResult]) -> None:
    for check in checks:
        echo(f"ok  {check.name}{f': {check.message}' if check.message else ''}", color="green")


@click.command("rebuild")
def rebuild_command() -> None:
    """Rebuild all derived data from the archive.

    People's decisions and the models' stored answers are kept, and no model is called.
    """
    with show_progress():
        report = rebuild(open_home())
    respond(report.sync, show_sync)


@click.command("backup")
@click.argument("target", metavar="[FILE|FOLDER]", type=click.Path(), default=".")
def backup_command(target: str) -> None:
    """Write the whole home to one ZIP file, by default in the current folder.

    Lore may keep running meanwhile. Exits with 19 if the backup lacks stored files that the home has lost.
    """
    path = Path(target).expanduser()
    if target.endswith(("/", os.sep)) and not path.is_dir():
        raise UsageError(
            f"There is no folder {path}, so no backup was written", "Make it, or mount its disk."
        )
    with show_progress():
        backup = back_up(home := open_home(), path)
    if has_unfinished_erasure(home) and not wants_json():
        echo("An erasure has not finished, so this backup may have its mail.", color="yellow", err=True)
    _fail_if_lost(backup.lost_files, f"{backup.path} is written, but lacks what the home has lost")
    size = f"{backup.size / 1e6:,.1f} MB" if backup.size >= 1e6 else f"{backup.size / 1e3:.0f} kB"

    def show(_: object) -> None:
        echo(f"Wrote the file {backup.path}: {size}, {backup.files:,} stored files.")
        for warning in backup.warnings:
            echo(f"Warning: {warning}", color="yellow", err=True)

    respond(backup, show)


@click.command("restore")
@click.argument("backup", type=click.Path(path_type=Path))
@click.option("--replace", is_flag=True, help="Replace a home that has data, keeping that data in backups/.")
@click.option("--only-files", is_flag=True, help="Restore only the stored files that the home has lost.")
def restore_command(backup: Path, replace: bool, only_files: bool) -> None:
    """Verify a backup, and put the home back to the state that it holds."""
    if replace and only_files:
        raise UsageError("--only-files replaces nothing", "Give one of --replace and --only-files.")
    home, path = open_home(), backup.expanduser()
    with show_progress():
        restored = restore_files(home, path) if only_files else restore(home, path, replace=replace)
    _fail_if_lost(restored.lost_files, f"{path} is restored, but lacks what the home needs")

    def show(restored: Restored) -> None:
        what = "" if only_files else "the ledger, the lake and "
        taken_at = restored.taken_at.astimezone()
        echo(f"Restored {what}{restored.files:,} stored files from {taken_at:%Y-%m-%d %H:%M}.")
        if restored.replaced:
            echo(f"What was here before is a home of its own: {restored.replaced}")
        echo("`lore run` catches up with the sources.", dim=True)

    respond(restored, show)


def _fail_if_lost(lost: Sequence[str], finding: str) -> None:
    if lost:
        raise CheckFailedError(f"{finding}: {len(lost):,} stored files, such as {lost[0]}", HOW_TO_REPAIR)
