"""`lore doctor`."""

from collections.abc import Sequence

import click

from lore_pipelines.cli.invocation import get_invocation, open_home
from lore_pipelines.cli.output import respond, say, show_progress
from lore_pipelines.errors import CheckFailedError
from lore_pipelines.operations.doctor import CheckResult, check_home


@click.command("doctor")
def doctor_command() -> None:
    """Check the configuration, sources, credentials and stored data.

    Exits with 19 if it finds a problem.
    """
    with show_progress():
        checks = check_home(open_home())
    problems = [check for check in checks if not check.ok]
    if not problems:
        respond({"checks": checks}, lambda _: _show(checks))
        return
    if not get_invocation().json:
        _show([check for check in checks if check.ok])
    raise CheckFailedError(
        "\n".join(f"{check.name}: {check.message}" for check in problems),
        "\n".join(dict.fromkeys(check.suggestion for check in problems)),
    )


def _show(checks: Sequence[CheckResult]) -> None:
    for check in checks:
        say(f"ok  {check.name}{f': {check.message}' if check.message else ''}", color="green")
