"""Shows a person's decision in the queue at once, without a Dagster run."""

from collections import deque

from lore_pipelines.home import Home
from lore_pipelines.mail.stages import THREAD_MEMBERSHIP
from lore_pipelines.matters.routing.run import route_mail
from lore_pipelines.matters.stages import REVIEW_QUEUE
from lore_pipelines.projects.stages import STAGES as PROJECT_STAGES
from lore_pipelines.stages.build import build_stage, lock_stage
from lore_pipelines.stages.stage import WHOLE


def refresh_queue(home: Home) -> None:
    """Brings threads, Project Hints and the queue up to date. What is fresh costs nothing."""
    for stage in (THREAD_MEMBERSHIP, *PROJECT_STAGES, REVIEW_QUEUE):
        deque(build_stage(home, stage), maxlen=0)


def refresh_project(home: Home, code: str | None) -> None:
    """Quicker, for a decision that moves no mail between Projects. The next sync catches the hints up."""
    with lock_stage(home, REVIEW_QUEUE.name):
        last = home.lake.read_receipts(REVIEW_QUEUE.name).get(WHOLE)
        if code and last and last.fingerprint and route_mail(home, code).complete:
            return
    refresh_queue(home)
