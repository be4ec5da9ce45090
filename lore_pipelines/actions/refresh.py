"""Rebuilds the stages that depend on a person's write. It skips Dagster, which takes seconds to start.

The stages are imported inside the functions, so that a command that only reads does not wait for them.
"""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from lore_pipelines.home import Home
from lore_pipelines.stages.stage import Stage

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


def add_indexing(write: Callable[Concatenate[Home, P], T]) -> Callable[Concatenate[Home, P], T]:
    """Returns an action that also indexes the Matters, Tasks and Documents that `write` changed.

    It never waits for the index. What it has to skip is left to the sensors or the next sync.
    """

    @wraps(write)
    def act(home: Home, /, *args: P.args, **kwargs: P.kwargs) -> T:
        from lore_pipelines.matters.index import find_last_event, list_patches
        from lore_pipelines.search.patches import try_patches

        before = find_last_event(home)
        result = write(home, *args, **kwargs)
        try_patches(home, list_patches(home, before))
        return result

    return act


def refresh_stages(home: Home, *stages: Stage) -> None:
    from lore_pipelines.planner.chain import refresh

    refresh(home, stages)


def refresh_graph(home: Home, repository: str) -> None:
    """Brings one repository's decision graph and the search index up to date."""
    from lore_pipelines.catalog.stages import SEARCH_INDEX
    from lore_pipelines.decisions.stages import DECISION_ANCHORS, DECISION_GRAPH, DECISION_THREADS
    from lore_pipelines.planner.chain import Scope, refresh

    own = DECISION_THREADS, DECISION_ANCHORS, DECISION_GRAPH
    refresh(home, [*own, SEARCH_INDEX], Scope(listed={each.name: frozenset([repository]) for each in own}))


def refresh_queue(home: Home) -> None:
    """Brings threads, Project Hints and the Review Queue up to date."""
    from lore_pipelines.mail.stages import MAIL_THREADS, THREAD_MEMBERSHIP
    from lore_pipelines.matters.stages import HINTS, REVIEW_QUEUE
    from lore_pipelines.projects.stages import STAGES

    # After an upgrade, the thread clues may be in a form that the later stages cannot read.
    refresh_stages(home, MAIL_THREADS, THREAD_MEMBERSHIP, *STAGES, HINTS, REVIEW_QUEUE)


def refresh_queue_and_search(home: Home) -> None:
    """Refreshes the queue and the index, whose filter by Project depends on the Project Hints."""
    from lore_pipelines.catalog.stages import SEARCH_INDEX

    refresh_queue(home)
    refresh_stages(home, SEARCH_INDEX)


def refresh_routing(home: Home) -> None:
    """Builds only the Review Queue, and falls back on `refresh_queue` if that has to wait for its inputs.

    This suits a decision that moves no mail between Projects. The next sync updates the Project Hints.
    """
    from lore_pipelines.matters.stages import REVIEW_QUEUE

    refresh_stages(home, REVIEW_QUEUE)
    if not all(receipt.fingerprint for receipt in home.lake.read_receipts(REVIEW_QUEUE.name).values()):
        refresh_queue(home)
