"""A sales engineer for tests, who has a home with Projects, an inbox, and a scripted model."""

import json
import random
import struct
import zlib
from datetime import date, timedelta

from lore_pipelines.catalog.sources import add_source
from lore_pipelines.catalog.stages import STAGES
from lore_pipelines.home import Home
from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.matters.model.schema import Action, MailReading, Milestone, Topic
from lore_pipelines.matters.queries.interpretations import interpret_mail
from lore_pipelines.matters.queries.review import describe_item, list_review
from lore_pipelines.matters.stages import MAIL_CLASSIFICATION, REVIEW_QUEUE
from lore_pipelines.projects.edits import add_project
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import build_stage
from tests.llm.scripted import Scripted, enrich
from tests.mail.compose import compose, deliver

ME, BAR, CLAMP, WATCHED = "me@maker.example", "PRJ-26-101", "PRJ-26-202", "PRJ-26-303"


def day(number):
    """Days count from 1 March 2026."""
    return date(2026, 3, 1) + timedelta(number - 1)


def draw_png(width, height, seed=0):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + random.Random(seed + row).randbytes(width) for row in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(rows))
        + chunk(b"IEND", b"")
    )


class MailUser:
    def __init__(self, home, folder):
        self.home, self.inbox = home, deliver(folder)
        self.readings, self.ids = {}, {}
        self.model = Scripted(MAIL_CLASSIFICATION.task, lambda mail: self.readings[mail.text.split()[0]])
        self.configure(addresses=[ME])
        add_source(home, Source("mail", str(folder)))
        for code, title in [(BAR, "Busbar"), (CLAMP, "Clamp")]:
            add_project(home, Project(code, title, Responsibility.OWNED))
        add_project(home, Project(WATCHED, "Hinge", Responsibility.OBSERVED))

    def configure(self, **mail):
        settings = json.loads(self.home.config_path.read_text(encoding="utf-8"))
        settings["mail"] |= mail
        self.home.config_path.write_text(json.dumps(settings), encoding="utf-8")
        self.home = Home(self.home.root)

    def receive(
        self, name, subject, *kinds, on=2, due=None, event=None, asks=None, sure=0.9, re=None, **mail
    ):
        """Delivers a mail that the model reads as one topic per kind. `due` and `event` are day numbers."""
        asks = bool(due) if asks is None else asks
        lines = [f"This is {name} about {kind}." for kind in kinds]
        requests = [f"Please settle {kind} of {name}{f' by {day(due)}' if due else ''}." for kind in kinds]
        announced = f"The audit is on {day(event)}." if event else ""
        self.readings[name] = MailReading(
            relevant=bool(kinds),
            confidence=sure,
            topics=[
                Topic(matter_type=kind, title=subject, evidence=line, deadline=due and day(due))
                for kind, line in zip(kinds, lines, strict=True)
            ],
            actions=[
                Action(request=r, due=due and day(due), topic=n) for n, r in enumerate(requests) if asks
            ],
            milestones=[Milestone(evidence=announced, on=day(event), topic=0)] if event else [],
            asks_recipient=asks,
            is_circular="Precedence" in mail,
            summary=lines[0] if kinds else "",
        )
        text = " ".join([name, *lines, *(requests if asks else []), announced])
        content = compose(
            name, f"{day(on):%d %b %Y}", subject=subject, text=text, In_Reply_To=re or "", **mail
        )
        deliver(self.inbox, **{name: content})
        self.ids[name] = parse_message(content).id
        return self.ids[name]

    def send(self, name, subject, *kinds, to="ann@customer.example", **mail):
        return self.receive(name, subject, *kinds, From=ME, To=to, **mail)

    def run(self, **options):
        """Does what `lore run` does for mail, without Dagster, and returns the Review Queue."""
        for stage in STAGES[: STAGES.index(MAIL_CLASSIFICATION)]:
            list(build_stage(self.home, stage))
        enrich(self.home, MAIL_CLASSIFICATION, self.model, **options)
        list(build_stage(self.home, REVIEW_QUEUE, force=options.get("force", False)))
        return self.queue

    @property
    def queue(self):
        return sorted(list_review(self.home).items, key=lambda item: int(item.id[2:]))

    def changes(self, item):
        return describe_item(self.home, item.id).change_set.changes

    def number(self, item, operation):
        return next(change.number for change in self.changes(item) if change.operation == operation)

    def decision(self, name):
        return interpret_mail(self.home, self.ids[name]).decisions[0]
