"""What one call of `lore` was given that every command shares."""

import time
from dataclasses import dataclass, field
from functools import cached_property

import click

from lore_pipelines.home import Home


@dataclass
class Invocation:
    """The values of `--home` and `--json` in one call of `lore`, and when that call started."""

    home_folder: str | None = None
    json: bool = False
    will_write: bool = False
    """Whether the command is refused at once in a read-only home."""
    started: float = field(default_factory=time.monotonic)

    @cached_property
    def home(self) -> Home:
        home = Home.open(self.home_folder)
        if self.will_write:
            home.check_writable()
        return home

    def close(self) -> None:
        """Closes the ledger, if the command has opened it."""
        if "home" in vars(self) and "ledger" in vars(self.home):
            self.home.ledger.close()


def get_invocation() -> Invocation:
    return click.get_current_context().ensure_object(Invocation)


def open_home() -> Home:
    return get_invocation().home


def wants_json() -> bool:
    return get_invocation().json
