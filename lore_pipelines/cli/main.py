"""The entry point: finds the command, and turns any failure into a message and an exit code."""

import errno
import gc
import importlib
import io
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from lore_pipelines.cli.invocation import Invocation
from lore_pipelines.cli.output import echo, format_json
from lore_pipelines.errors import LoreError, StorageError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.storage.read_only import ReadOnlyError
from lore_pipelines.text.characters import find_unstorable

# The commands of each module, which defines them as `NAME_command`. A module is imported only when one of its
# commands runs, so that a quick command does not wait for the libraries of another.
_COMMANDS = {
    "demo": ["demo"],
    "desktop": ["open"],
    "today": ["today"],
    "report": ["report", "calendar"],
    "init": ["init", "models"],
    "sources": ["source"],
    "seeds": ["seeds"],
    "sync": ["sync"],
    "enrich": ["enrich", "run"],
    "evaluate": ["eval"],
    "maintenance": ["status", "doctor", "rebuild", "backup", "restore"],
    "forget": ["forget"],
    "ask": ["ask"],
    "read": ["read"],
    "search": ["search"],
    "explain": ["explain"],
    "triage": ["triage"],
    "sql": ["sql", "export"],
    "review": ["review", "intake"],
    "projects": ["project"],
    "companies": ["company", "contact"],
    "matters": ["matter", "task"],
    "documents": ["document"],
    "mail": ["mail"],
    "decisions": ["decisions"],
    "why": ["why"],
    "graph": ["impact", "conflicts", "drift"],
    "check": ["check"],
    "coverage": ["coverage"],
    "servers": ["ui", "health", "worker", "serve", "mcp"],
}
_MODULES = {command: module for module, commands in _COMMANDS.items() for command in commands}
# These would start long work before their first write. Any other command is refused when it comes to write.
_WRITERS = ("init", "demo", "sync", "enrich", "run", "rebuild", "restore", "forget", "open", "ui", "worker")
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def _store_in_invocation(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        setattr(context.ensure_object(Invocation), str(option.name), value)


def _add_shared_options(command: click.Command, *, hidden: bool) -> click.Command:
    """Adds `--home` and `--json` to a command and its subcommands, so that they may stand anywhere."""
    if not any(option.callback is _store_in_invocation for option in command.params):
        add = partial(click.option, hidden=hidden, callback=_store_in_invocation, expose_value=False)
        home_help = "The folder with config.json and all data.  [env: LORE_HOME]"
        add("--home", "home_folder", metavar="DIR", help=home_help)(command)
        add("-J", "--json", is_flag=True, help="Print the result, or the error, as JSON.")(command)
    for inner in getattr(command, "commands", {}).values():
        _add_shared_options(inner, hidden=True)
    return command


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(f"lore_pipelines.cli.{_MODULES[cmd_name]}")
        return _add_shared_options(getattr(module, f"{cmd_name}_command"), hidden=True)

    def invoke(self, ctx: click.Context) -> object:
        """Ends quietly when a reader such as `head` has had enough, with the status that shells give that."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            for stream in (sys.stdout, sys.stderr):
                try:
                    stream.flush()
                except BrokenPipeError:
                    # Python would try to write the rest once more at exit, and complain.
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            ctx.exit(_PIPE_CLOSED)


@click.group("lore", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lore-pipelines")
def lore() -> None:
    """Turns mail, work logs, issue threads and git history into a record you can ask.

    Start with `lore demo`.
    """
    context = click.get_current_context()
    context.ensure_object(Invocation).will_write &= context.invoked_subcommand in _WRITERS


_add_shared_options(lore, hidden=False)


def run(arguments: Sequence[str]) -> int:
    """Runs one command, and returns its exit status."""
    # --json is looked for before parsing, so that a usage error is in JSON too.
    invocation = Invocation(
        json="-J" in arguments or "--json" in arguments, will_write="--dry-run" not in arguments
    )
    try:
        status = lore.main(
            arguments, "lore", standalone_mode=False, obj=invocation, windows_expand_args=False
        )
    except (click.Abort, KeyboardInterrupt):
        message = "Interrupted. Finished work is kept."
        _show_error(invocation, "interrupted", message, "Run it again to go on.")
        return _INTERRUPTED
    except Exception as raised:
        if isinstance(raised, click.exceptions.NoArgsIsHelpError) and not invocation.json:
            raised.show()
            return UsageError.exit_code
        error = _to_lore_error(raised, invocation, arguments)
        _show_error(invocation, error.code, error.message, error.suggestion)
        return error.exit_code
    finally:
        invocation.close()
    return status if isinstance(status, int) else 0


def _to_lore_error(error: Exception, invocation: Invocation, arguments: Sequence[str]) -> LoreError:
    if (home := vars(invocation).get("home")) and _is_refused_write(error, home):
        return ReadOnlyError(home.root)
    if isinstance(error, LoreError):
        return error
    if isinstance(error, click.ClickException):
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "lore"
        return UsageError(error.format_message(), f"See `{command} --help`.")
    if _is_out_of_space(error):
        return StorageError("The disk is full", "Make room, then run it again. Finished work is kept.")
    # A path may have bytes that are not UTF-8, so such an argument is blamed only once something has failed.
    if isinstance(error, ValueError | TypeError | RuntimeError) and (problem := find_unstorable(arguments)):
        return UsageError(problem, "Check that the terminal or the script uses UTF-8.")
    if os.environ.get("LORE_DEBUG"):
        raise error
    if isinstance(error, OSError) and error.filename:
        return StorageError(f"{error.filename}: {error.strerror}", "Check the path and its permissions.")
    advice = "This is a bug in Lore. LORE_DEBUG=1 shows the traceback."
    return LoreError(f"{type(error).__name__}: {error}", advice)


def _is_refused_write(error: BaseException | None, home: Home) -> bool:
    """Returns whether the error, or any error that led to it, comes from a write to a read-only home."""
    while error and not (isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS)):
        error = error.__cause__
    if not (isinstance(error, OSError) and error.filename and home.is_read_only()):
        return False
    path = Path(os.fsdecode(error.filename)).absolute()
    is_unreadable = os.access(path, os.F_OK) and not os.access(path, os.R_OK)
    return path.is_relative_to(home.root) and not is_unreadable


def _is_out_of_space(error: BaseException | None) -> bool:
    """Returns whether the error, or any error that led to it, reports a full disk."""
    while error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return True
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")):
            return True
        error = error.__cause__ or error.__context__
    return False


def _show_error(invocation: Invocation, code: str, message: str, suggestion: str) -> None:
    if invocation.json:
        error = {"code": code, "message": message, "suggestion": suggestion}
        click.echo(format_json({"ok": False, "error": error}), err=True)
    else:
        echo(f"Error: {message}", color="red", err=True)
        if suggestion:
            echo(suggestion, err=True)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A pipe on Windows would otherwise use a code page that lacks most of what mail contains.
        if isinstance(stream, io.TextIOWrapper):
            with suppress(io.UnsupportedOperation):
                stream.reconfigure(encoding="utf-8", errors="replace")
    # A command mostly allocates modules and rows that stay alive, so frequent garbage collection wastes time.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    if any(thread.name == "lore-sql" for thread in threading.enumerate()) and status:
        # A query that was given up may still be in DuckDB's code, where a normal exit would wait or crash.
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()
    sys.exit(status)
