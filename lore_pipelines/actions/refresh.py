"""Rebuilds the stages that depend on a person's write. It skips Dagster, which takes seconds to start.

The stages are imported inside the functions, so that a command that only reads does not wait for them.
"""

from collections import deque
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from lore_pipelines.home import Home
from lore_pipelines.stages.build import build_stage, lock_stage
from lore_pipelines.stages.stage import WHOLE, Stage

P = ParamSpec("P")
T = TypeVar("T")


def add_refresh(
    write: Callable[Concatenate[Home, P], T], refresh: Callable[[Home], None]
) -> Callable[Concatenate[Home, P], T]:
    """Returns an action that takes the arguments of `write`, calls it, and then calls `refresh`."""

    @wraps(write)
    def act(home: Home, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result = write(home, *args, **kwargs)
        refresh(home)
        return result

    return act


def refresh_stages(home: Home, *stages: Stage) -> None:
    for stage in stages:
        deque(build_stage(home, stage), maxlen=0)


def refresh_queue(home: Home) -> None:
    """Brings threads, Project Hints and the Review Queue up to date."""
    from lore_pipelines.mail.stages import THREAD_MEMBERSHIP
    from lore_pipelines.matters.stages import HINTS, REVIEW_QUEUE
    from lore_pipelines.projects.stages import STAGES

    refresh_stages(home, THREAD_MEMBERSHIP, *STAGES, HINTS, REVIEW_QUEUE)


def refresh_queue_and_search(home: Home) -> None:
    """Refreshes the queue and the index, whose filter by Project depends on the Project Hints."""
    from lore_pipelines.catalog.stages import SEARCH_INDEX

    refresh_queue(home)
    refresh_stages(home, SEARCH_INDEX)


def refresh_project(home: Home, code: str | None) -> None:
    """Routes one Project's mail again, which is quicker than `refresh_queue` and falls back on it.

    This suits a decision that moves no mail between Projects. The next sync updates the Project Hints.
    """
    from lore_pipelines.matters.routing.run import route_mail
    from lore_pipelines.matters.stages import REVIEW_QUEUE

    with lock_stage(home, REVIEW_QUEUE.name):
        last = home.lake.read_receipts(REVIEW_QUEUE.name).get(WHOLE)
        if code and last and last.fingerprint and route_mail(home, project=code).complete:
            return
    refresh_queue(home)
