"""`lore backup` and `lore restore`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lore_pipelines.cli.invocation import open_home
from lore_pipelines.cli.output import echo, respond, show_progress
from lore_pipelines.errors import CheckFailedError, UsageError
from lore_pipelines.operations.backup import back_up
from lore_pipelines.operations.restore import Restored, restore, restore_files
from lore_pipelines.storage.files import HOW_TO_REPAIR


@click.command("backup")
@click.argument("target", metavar="[FILE|FOLDER]", type=click.Path(path_type=Path), default=".")
def backup_command(target: Path) -> None:
    """Write the whole home to one ZIP file, by default in the current folder.

    Lore may keep running meanwhile. Exits with 19 if the backup lacks stored files that the home has lost.
    """
    with show_progress():
        backup = back_up(open_home(), target.expanduser())
    _fail_if_lost(backup.lost_files, f"{backup.path} is written, but lacks what the home has lost")
    respond(backup, f"Wrote {backup.path}: {backup.size / 1e6:,.1f} MB, {backup.files:,} stored files.")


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
        echo(f"Restored {what}{restored.files:,} stored files from {restored.taken_at:%Y-%m-%d %H:%M} UTC.")
        if restored.replaced:
            echo(f"What was here before is a home of its own: {restored.replaced}")
        echo("`lore run` catches up with the sources.", dim=True)

    respond(restored, show)


def _fail_if_lost(lost: Sequence[str], finding: str) -> None:
    if lost:
        raise CheckFailedError(f"{finding}: {len(lost):,} stored files, such as {lost[0]}", HOW_TO_REPAIR)
