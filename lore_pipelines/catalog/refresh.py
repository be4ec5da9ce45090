"""Shows a person's decision in the queue and in search at once, without a Dagster run."""

from collections import deque

from lore_pipelines.catalog.stages import SEARCH_INDEX
from lore_pipelines.home import Home
from lore_pipelines.matters.routing.refresh import refresh_queue
from lore_pipelines.stages.build import build_stage


def refresh_answers(home: Home) -> None:
    """For what may change a Project Hint, which search filters by."""
    refresh_queue(home)
    deque(build_stage(home, SEARCH_INDEX), maxlen=0)
