"""`lore doctor`."""

from collections.abc import Sequence

import click

from lore_pipelines.cli.invocation import open_home, wants_json
from lore_pipelines.cli.output import echo, respond, show_progress
from lore_pipelines.errors import CheckFailedError
from lore_pipelines.operations.doctor import CheckResult, check_home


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
