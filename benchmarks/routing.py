"""Measures routing: in a large archive, in a crowded Review Queue, and in a long thread.

    python benchmarks/routing.py [archive] [queue] [thread] [--messages 100000] [--proposals 2000]

`archive` routes invented readings, in threads of four messages of which half name one of 300 Projects.
`queue` imports RFQs of one Project, reads them with the local model, and times each decision in one process.
`thread` counts the ledger's rows and bytes as an undecided thread grows by one reply at a time.
"""

import argparse
import random
import resource
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from lore_pipelines.actions import review
from lore_pipelines.actions.refresh import refresh_stages
from lore_pipelines.catalog.sources import add_source
from lore_pipelines.home import Home
from lore_pipelines.mail.records import THREAD_MEMBERS, LinkMethod, LinkStrength, ThreadMember
from lore_pipelines.matters import tables
from lore_pipelines.matters.model.schema import TopicType
from lore_pipelines.matters.queries.review import list_review
from lore_pipelines.matters.records import READINGS, DatedQuote, Reading, RequestReading, TopicReading
from lore_pipelines.matters.stages import HINTS, REVIEW_QUEUE
from lore_pipelines.months import to_month
from lore_pipelines.pipeline.enrich import run_all
from lore_pipelines.projects.edits import add_project
from lore_pipelines.projects.records import PROJECT_MENTIONS, Form, Mention, Place, Project, Responsibility
from lore_pipelines.projects.stages import PROJECT_LIST
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage
from lore_pipelines.storage.lake_table import Table

START = datetime(2021, 1, 1, tzinfo=UTC)
WORDS = ["busbar", "clamp", "plating", "drawing", "sample", "price", "tooling", "weld", "lot", "alloy"]
CODES = [f"PRJ-26-{1000 + number}" for number in range(300)]
REPEATS = 9


def add_projects(home: Home, codes: Sequence[str]) -> None:
    for code in codes:
        add_project(home, Project(code, "Part", Responsibility.OWNED))


class Invented:
    """Readings, mentions and threads, which go to the lake as if their stages had built them."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.readings: defaultdict[str, list[Reading]] = defaultdict(list)
        self.mentions: defaultdict[str, list[Mention]] = defaultdict(list)
        self.members: list[ThreadMember] = []

    def add(
        self, subject: str, kind: str | None, code: str | None, sent_at: datetime, parent: ThreadMember | None
    ) -> ThreadMember:
        id = f"{random.Random(len(self.members)).getrandbits(128):032x}"
        due = sent_at.date() + timedelta(7)
        request = DatedQuote(f"Please send the {subject} by {due}.", due)
        topics = (TopicReading(kind, subject, request.text, due, (request,)),) if kind else ()
        self.readings[to_month(sent_at)].append(
            Reading(id, subject, bool(topics), 0.9, request.text, topics, True, sent_at, sent_at.date(),
                    "ann@customer.example", ("me@maker.example",), False, False, (), (), (), "invented", 1,
                    requests=(RequestReading(request.text, due, confidence=0.9),) if kind else ())
        )  # fmt: skip
        if code:
            self.mentions[to_month(sent_at)].append(Mention(id, code, Form.CODE, Place.SUBJECT, code))
        member = ThreadMember(id, id, None, None, None, None, sent_at)
        if parent:
            member = replace(member, thread_id=parent.thread_id, parent_id=parent.communication_id)
            member = replace(member, method=LinkMethod.HEADERS, strength=LinkStrength.STRONG)
        self.members.append(member)
        return member

    def store(self) -> None:
        self._store("mail_classification", READINGS, self.readings)
        self._store("project_mentions", PROJECT_MENTIONS, self.mentions)
        self._store("thread_membership", THREAD_MEMBERS, {WHOLE: self.members})
        refresh_stages(self.home, PROJECT_LIST, HINTS)

    def _store(self, name: str, table: Table[Any], rows: dict[str, list[Any]]) -> None:
        def build(_: Home, partition: str) -> Output:
            return Output({table: rows[partition]})

        sizes = {partition: str(len(each)) for partition, each in rows.items()}
        refresh_stages(self.home, Stage(name, Grain.MONTH, (), (table,), lambda _: sizes, build))


def report(label: str, work: Callable[[], object], repeats: int = 1) -> None:
    cpu, wall = [], []
    for _ in range(repeats):
        began = time.process_time(), time.monotonic()
        work()
        cpu.append(time.process_time() - began[0])
        wall.append(time.monotonic() - began[1])
    print(f"{label:28}{statistics.median(cpu):7.3f} CPU s {statistics.median(wall):7.3f} s", flush=True)


def measure_archive(home: Home, options: argparse.Namespace) -> None:
    add_projects(home, CODES)
    chance, mail = random.Random(1), Invented(home)
    for number in range(0, options.messages, 4):
        began = START + timedelta(days=5 * 365 * number / options.messages)
        subject, draw, code = " ".join(chance.sample(WORDS, 3)), chance.random(), chance.choice(CODES)
        kind, last = chance.choice(list(TopicType)).value if draw < 0.6 else None, None
        for day in range(4):
            last = mail.add(subject, kind, code if draw < 0.5 else None, began + timedelta(day), last)
    mail.store()
    report("first routing", lambda: refresh_stages(home, REVIEW_QUEUE))
    report("routing all again", lambda: list(build_stage(home, REVIEW_QUEUE, force=True)))
    mail.add("weld price", "rfq", CODES[0], began, None)
    mail.store()
    report("one new mail", lambda: refresh_stages(home, REVIEW_QUEUE))
    queue = list_review(home)
    ids = (item.id for item in queue.items if not item.intake_item)
    report("one approval", lambda: review.approve(home, next(ids)), REPEATS)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{queue.total:,} items from {options.messages:,} messages; peak {peak:.0f} MB, with the inventing")


def compose_requests(count: int) -> Iterator[str]:
    """Yields an mbox's RFQs, ten minutes apart. The last few name a Project that Lore does not know."""
    for number in range(count + 2 * REPEATS):
        code = CODES[0] if number < count else CODES[1]
        yield (
            f"From ann@customer.example Fri Jan  1 00:00:00 2021\nMessage-ID: <{number}@customer.example>\n"
            f"Date: {format_datetime(START + timedelta(minutes=10 * number))}\n"
            f"From: ann@customer.example\nTo: me@maker.example\n"
            f"Subject: {code} RFQ-{10_000 + number} request for quotation\n\n"
            f"Please send us your quotation for {number + 1} copper bars by 15 March 2021.\n\n"
        )


def fill_queue(home: Home, proposals: int) -> None:
    mbox = home.root / "requests.mbox"
    mbox.write_text("".join(compose_requests(proposals)), encoding="utf-8")
    add_projects(home, CODES[:1])
    add_source(home, Source("mail", str(mbox)))
    run_all(home)


def measure_queue(home: Home, options: argparse.Namespace) -> None:
    fill_queue(home, options.proposals)
    items = list_review(home).items
    ids = [item.id for item in items if not item.intake_item]
    print(f"{len(ids):,} open proposals")
    random.Random(1).shuffle(ids)
    intake = [item.intake_item for item in items if item.intake_item]
    answer = review.Resolution(project=CODES[0])
    decisions: dict[str, Callable[[], object]] = {
        "approve": lambda: review.approve(home, ids.pop()),
        "approve some changes": lambda: review.approve(home, ids.pop(), [1, 2]),
        "reject": lambda: review.reject(home, ids.pop()),
        "defer": lambda: review.defer_item(home, ids.pop()),
        "approve ten at once": lambda: review.approve_all(home, [ids.pop() for _ in range(10)]),
        "archive in Intake": lambda: review.archive_intake_items(home, [intake.pop()]),
        "resolve with a Project": lambda: review.resolve_intake_item(home, intake.pop(), answer),
    }
    for label, decide in decisions.items():
        report(label, decide, REPEATS)


def measure_thread(home: Home, _: argparse.Namespace) -> None:
    add_projects(home, CODES[:1])
    mail, last = Invented(home), None
    for length in range(1, 201):
        last = mail.add("weld price", "rfq", CODES[0], START + timedelta(length), last)
        mail.store()
        refresh_stages(home, REVIEW_QUEUE)
        if length in (25, 50, 100, 200):
            with home.ledger.read() as connection:
                stored = (tables.change_sets, tables.proposed_changes, tables.classification_decisions)
                rows = sum(connection.scalar(sa.select(sa.func.count()).select_from(t)) or 0 for t in stored)
                pages = sa.text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
                size = connection.scalar(pages)
            print(f"{length:4} messages {rows:7,} rows {size / 1e6:6.2f} MB", flush=True)


def main() -> None:
    parts = {"archive": measure_archive, "queue": measure_queue, "thread": measure_thread}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--proposals", type=int, default=2_000)
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part named {min(unknown)}")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Home.open(Path(folder)), options)


if __name__ == "__main__":
    main()
