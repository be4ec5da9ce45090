"""Times the routing of invented readings: the first pass, a rerun, and one approval.

    python benchmarks/routing.py [--messages 100000] [--projects 300]

Threads have four messages. Half of them name a Project, and the rest are irrelevant or lack one.
"""

import argparse
import random
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from lore_pipelines.actions.review import approve
from lore_pipelines.home import Home
from lore_pipelines.mail.records import THREAD_MEMBERS, LinkMethod, LinkStrength, ThreadMember
from lore_pipelines.matters.model.schema import TopicType
from lore_pipelines.matters.queries.review import list_review
from lore_pipelines.matters.records import READINGS, DatedQuote, Reading, TopicReading
from lore_pipelines.matters.stages import HINTS, REVIEW_QUEUE
from lore_pipelines.months import to_month
from lore_pipelines.projects.records import PROJECT_MENTIONS, Form, Mention, Place, Project, Responsibility
from lore_pipelines.projects.stages import PROJECT_LIST
from lore_pipelines.projects.store import write_project
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage
from lore_pipelines.storage.lake_table import Table

START = datetime(2021, 1, 1, tzinfo=UTC)
WORDS = ["busbar", "clamp", "plating", "drawing", "sample", "price", "tooling", "weld", "lot", "alloy"]


def store(home: Home, name: str, table: Table[Any], rows: dict[str, list[Any]]) -> None:
    """Writes the rows to the lake as if the stage `name` had built them."""

    def build(_: Home, partition: str) -> Output:
        return Output({table: rows[partition]})

    stage = Stage(name, Grain.MONTH, (), (table,), lambda _: dict.fromkeys(rows, ""), build)
    list(build_stage(home, stage))


def invent_mail(home: Home, messages: int, codes: list[str]) -> None:
    chance = random.Random(1)
    readings, mentions, members = defaultdict(list), defaultdict(list), []
    for number in range(messages):
        id, place = f"{number:032x}", number % 4
        if place == 0:
            began, root = START + timedelta(days=5 * 365 * number / messages), id
            subject, draw, code = " ".join(chance.sample(WORDS, 3)), chance.random(), chance.choice(codes)
            kind = chance.choice(list(TopicType)).value
        sent_at = began + timedelta(days=place)
        request = DatedQuote(f"Please send the {subject} by next week.", sent_at.date() + timedelta(7))
        topics = (TopicReading(kind, subject, request.text, request.day, (request,)),) if draw < 0.6 else ()
        readings[to_month(sent_at)].append(
            Reading(id, subject, bool(topics), 0.9, request.text, topics, True, sent_at, sent_at.date(),
                    "ann@customer.example", ("me@maker.example",), False, False, (), (), (), "invented", 1)
        )  # fmt: skip
        link = (
            (members[-1].communication_id, LinkMethod.HEADERS, LinkStrength.STRONG) if place else (None,) * 3
        )
        members.append(ThreadMember(id, root, *link, None, sent_at))
        if draw < 0.5:
            mentions[to_month(sent_at)].append(Mention(id, code, Form.CODE, Place.SUBJECT, code))
    store(home, "mail_classification", READINGS, readings)
    store(home, "project_mentions", PROJECT_MENTIONS, mentions)
    store(home, "thread_membership", THREAD_MEMBERS, {WHOLE: members})


def report(label: str, work: Callable[[], object]) -> None:
    cpu, wall = time.process_time(), time.monotonic()
    work()
    print(f"{label:24}{time.process_time() - cpu:6.2f} CPU s {time.monotonic() - wall:6.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--projects", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(Path(folder))
        project = Project("", "Part", Responsibility.OWNED)
        codes = [f"PRJ-26-{1000 + number}" for number in range(options.projects)]
        with home.ledger.write() as connection:
            for code in codes:
                write_project(connection, None, replace(project, code=code))
        invent_mail(home, options.messages, codes)
        report("hints", lambda: [list(build_stage(home, stage)) for stage in (PROJECT_LIST, HINTS)])
        report("first routing", lambda: list(build_stage(home, REVIEW_QUEUE)))
        report("routing again", lambda: list(build_stage(home, REVIEW_QUEUE, force=True)))
        queue = list_review(home)
        report("one approval", lambda: approve(home, queue.items[0].id))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{queue.total:,} items from {options.messages:,} messages; peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
