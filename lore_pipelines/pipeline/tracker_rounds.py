"""Lets a command read a large tracker in rounds, so that what has arrived is searchable meanwhile."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lore_pipelines.catalog.stages import PLAIN_STAGES, AnyStage, find_downstream
from lore_pipelines.errors import RateLimitedError
from lore_pipelines.planner.caller import Caller
from lore_pipelines.planner.chain import Scope
from lore_pipelines.sources import Family, list_sources
from lore_pipelines.tracker.backlog import Halt, read_backlogs
from lore_pipelines.tracker.stages import TRACKER_ITEMS

Build = Callable[[Sequence[AnyStage], Scope], None]


def build_in_rounds(caller: Caller, stages: Sequence[AnyStage], scope: Scope, build: Build) -> None:
    """Builds the stages. Models come last, so that they are asked once, and about whole threads."""
    home = caller.home
    if TRACKER_ITEMS not in stages:
        return build(stages, scope)
    following = {TRACKER_ITEMS.name, *find_downstream(TRACKER_ITEMS.name)}
    plain = [stage for stage in stages if stage in PLAIN_STAGES]
    finished = home.lake.stamp_receipts(TRACKER_ITEMS.name).keys() - read_backlogs(home).keys()
    may_pause = any(e.kind == "github" and e.name not in finished for e in list_sources(home, Family.TRACKER))
    first = plain if may_pause else stages
    build(first, scope)
    last = None
    # A round that failed, or that the scope left out, leaves the receipts as they were.
    while not caller.find_fatal() and (backlogs := read_backlogs(home)) != last:
        last = backlogs
        paused = (name for name, each in backlogs.items() if each.halt is Halt.ROUND)
        if names := frozenset(name for name in paused if scope.selects(TRACKER_ITEMS, name)):
            listed = {**scope.listed, TRACKER_ITEMS.name: names}
            known = len(caller.errors)
            build([stage for stage in plain if stage.name in following], replace(scope, listed=listed))
            # The command has made progress, even if this round met the limit at once.
            caller.errors[known:] = [e for e in caller.errors[known:] if not isinstance(e, RateLimitedError)]
    if len(first) < len(stages) and not caller.find_fatal():
        asked = [stage.name for stage in stages if stage not in plain]
        due = {*asked, *find_downstream(*asked)}
        build([stage for stage in stages if stage.name in due], scope)
    return None
