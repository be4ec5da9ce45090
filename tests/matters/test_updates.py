"""Routing by changes gives what routing all mail gives, and leaves the rest alone."""

import os
import random
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from lore_pipelines.actions.refresh import refresh_stages
from lore_pipelines.actions.review import approve, reject
from lore_pipelines.errors import ConflictError, UsageError
from lore_pipelines.hashes import hash_values
from lore_pipelines.mail.records import THREAD_MEMBERS, LinkMethod, LinkStrength, ThreadMember
from lore_pipelines.matters import tables
from lore_pipelines.matters.queries.mail_lines import MailLine
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.matters.queries.review import describe_item, list_review
from lore_pipelines.matters.records import READINGS, Attachment, DatedQuote, Reading, TopicReading
from lore_pipelines.matters.review.corrections import Correction, apply_correction
from lore_pipelines.matters.routing import batches, run
from lore_pipelines.matters.routing.queue_writer import QueueWriter
from lore_pipelines.matters.stages import HINTS, REVIEW_QUEUE
from lore_pipelines.matters.work.writer import MatterWriter
from lore_pipelines.months import to_month
from lore_pipelines.projects.edits import add_project
from lore_pipelines.projects.records import PROJECT_MENTIONS, Form, Mention, Place, Project, Responsibility
from lore_pipelines.projects.stages import PROJECT_LIST
from lore_pipelines.stages.build import build_stage, plan_stage
from lore_pipelines.stages.stage import WHOLE, Grain, Output, Stage
from tests.matters.scenario import BAR, CLAMP, ME

START = datetime(2026, 1, 1, tzinfo=UTC)
KINDS = ["rfq", "quality_issue", "quotation_feedback", "sample_delivery", "technical_clarification"]
SUBJECTS = ["bar", "plating", "bar plating", "weld lot", "alloy", *(f"RFQ-441{n}" for n in range(6))]
QUEUE = ["review_items", "review_mail", "intake_items", "intake_mail", "change_sets", "proposed_changes"]


class Archive:
    """Invented readings, threads and mentions, which go straight to the lake."""

    def __init__(self, home):
        self.readings, self.parents, self.projects = {}, {}, {}
        self.home = home
        home.config = home.config.model_copy(
            update={"mail": home.config.mail.model_copy(update={"addresses": (ME,)})}
        )
        for code in (BAR, CLAMP):
            add_project(home, Project(code, "Part", Responsibility.OWNED))

    def add(self, subject, *kinds, day=0, parent=None, project=BAR, id=None, **fields):
        id, sent_at = id or f"{len(self.readings):032}", START + timedelta(day)
        request = DatedQuote(f"Please settle {subject} ({id[-3:]}).", sent_at.date() + timedelta(7))
        topics = tuple(TopicReading(kind, subject, request.text, request.day, (request,)) for kind in kinds)
        reading = Reading(
            id, subject, bool(kinds), 0.9, request.text, topics, True, sent_at, sent_at.date(),
            "ann@customer.example", (ME,), False, False, (), (), (), "invented", 1,
        )  # fmt: skip
        self.readings[id], self.parents[id], self.projects[id] = replace(reading, **fields), parent, project
        return id

    def route(self):
        readings, mentions, members = defaultdict(list), defaultdict(list), []
        for id, reading in self.readings.items():
            readings[to_month(reading.sent_at)].append(reading)
            if code := self.projects[id]:
                mentions[to_month(reading.sent_at)].append(Mention(id, code, Form.CODE, Place.TEXT, code))
            root, parent = id, self.parents[id]
            while self.parents[root]:
                root = self.parents[root]
            link = (LinkMethod.HEADERS, LinkStrength.STRONG) if parent else (None, None)
            members.append(ThreadMember(id, root, parent, *link, None, reading.sent_at))
        self._store("mail_classification", READINGS, readings)
        self._store("project_mentions", PROJECT_MENTIONS, mentions)
        self._store("thread_membership", THREAD_MEMBERS, {WHOLE: members})
        refresh_stages(self.home, PROJECT_LIST, HINTS, REVIEW_QUEUE)
        return list_review(self.home).items

    def _store(self, name, table, rows):
        versions = {partition: hash_values(each) for partition, each in rows.items()}
        stage = Stage(
            name, Grain.MONTH, (), (table,), lambda _: versions, lambda _, at: Output({table: rows[at]})
        )
        refresh_stages(self.home, stage)

    def dump(self):
        receipt = self.home.lake.read_receipts(REVIEW_QUEUE.name)[WHOLE]
        with self.home.ledger.read() as connection:
            names = [*QUEUE, "classification_decisions"]
            rows = [sorted(map(repr, connection.execute(sa.text(f"SELECT * FROM {name}")))) for name in names]
        return receipt.hashes, receipt.version, receipt.counts, rows

    def route_all(self):
        deque(build_stage(self.home, REVIEW_QUEUE, force=True))

    def count_rows(self):
        stored = (tables.change_sets, tables.proposed_changes, tables.classification_decisions)
        with self.home.ledger.read() as connection:
            return sum(connection.scalar(sa.select(sa.func.count()).select_from(each)) for each in stored)


@pytest.fixture
def archive(home):
    return Archive(home)


@pytest.fixture
def routed(monkeypatch):
    """The IDs of the mail that has been routed."""
    ids, route = set(), run.route

    def record(facts):
        ids.update(mail.id for mail in facts.mail)
        return route(facts)

    monkeypatch.setattr(run, "route", record)
    return ids


def invent(archive, chance, id=None):
    earlier = [each for each in archive.readings if not id or each < id]
    picture = (chance.choice("abc"),) if chance.random() < 0.1 else ()
    archive.add(
        chance.choice(SUBJECTS),
        *chance.sample(KINDS, chance.choice([0, 1, 1, 1, 1, 1, 2])),
        day=chance.randrange(300),
        parent=chance.choice(earlier) if earlier and chance.random() < 0.25 else None,
        project=chance.choice([BAR, BAR, BAR, BAR, CLAMP, None]),
        id=id,
        confidence=chance.choice([0.3, 0.9, 0.9, 0.9]),
        sender=chance.choice([*["ann@customer.example"] * 5, "bo@maker.example", ME]),
        images=picture,
        pictures=picture,
    )


def change_at_random(archive, chance):
    home, id = archive.home, chance.choice(list(archive.readings))
    matters = [matter.code for matter in list_matters(home, include_closed=True).items]
    proposals = [item.id for item in list_review(home).items if not item.intake_item]
    match chance.choice(["add", "add", "edit", "decide", "decide", "matter", "correct"]):
        case "add":
            invent(archive, chance)
        case "edit":
            invent(archive, chance, id)
        case "decide":
            with suppress(ConflictError, UsageError):
                chance.choice([approve, approve, reject])(home, chance.choice(proposals))
            assert not plan_stage(home, REVIEW_QUEUE).stale
        case "matter":
            fields = {"title": chance.choice(SUBJECTS), "matter_type": chance.choice(KINDS)}
            with home.ledger.write() as connection:
                if matters and chance.random() < 0.7:
                    edit = chance.choice([fields, {"status": "done"}, {"status": "open"}])
                    MatterWriter(connection).edit_matter(chance.choice(matters), **edit)
                else:
                    MatterWriter(connection).create_matter(BAR, **fields)
        case "correct":
            corrections = [
                Correction(relevant=False),
                Correction(project=CLAMP),
                Correction(BAR, other_projects=(CLAMP,)),
            ]
            correction = chance.choice(corrections + [Correction(matter=code) for code in matters])
            with home.ledger.write() as connection:
                apply_correction(connection, MailLine(id, None, "", "", ""), correction)


@pytest.mark.parametrize("seed", range(int(os.environ.get("LORE_TEST_SEEDS", "2"))))
def test_after_any_change_routing_all_mail_finds_nothing_to_do(archive, seed, monkeypatch):
    chance = random.Random(seed)
    for _ in range(60):
        invent(archive, chance)
    archive.route()
    for _ in range(20):
        change_at_random(archive, chance)
        archive.route()
        updated = archive.dump()
        with monkeypatch.context() as patch:
            patch.setattr(batches, "BATCH_SIZE", chance.choice([25, 1000]))
            archive.route_all()
        assert archive.dump() == updated


@pytest.fixture
def requests(archive):
    """The IDs of twenty RFQs of one Project, each with its own proposal."""
    ids = [archive.add(f"RFQ-44{number:02}", "rfq", day=number) for number in range(20)]
    assert len(archive.route()) == 20
    return ids


@pytest.mark.both_databases
def test_a_new_mail_routes_only_its_thread_and_the_matter_that_it_continues(archive, requests, routed):
    reply = archive.add("Re: RFQ-4403", "rfq", day=30, parent=requests[3])
    reminder = archive.add("About RFQ-4407", "rfq", day=30)
    assert len(archive.route()) == 20
    assert routed == {reply, requests[3], reminder, requests[7]}


def test_a_late_mail_takes_over_the_later_thread_that_continues_it(archive, requests, routed):
    first = archive.add("First word of RFQ-4405", "rfq", day=1)
    assert [item.title for item in archive.route() if item.mail_count == 2] == ["First word of RFQ-4405"]
    assert routed == {first, requests[5]}


@pytest.mark.parametrize("decide", [approve, reject])
def test_a_decision_routes_only_its_mail_and_leaves_the_stage_fresh(archive, requests, routed, decide):
    decide(archive.home, "R-4")
    plan = plan_stage(archive.home, REVIEW_QUEUE)
    assert (routed, plan.stale) == ({requests[3]}, ())
    assert plan.fresh[WHOLE].counts["review_items"] == 19


def test_an_update_that_dies_is_made_good_even_if_its_cause_is_gone(archive, requests, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    archive.add("RFQ-4407", "rfq", day=8, id=requests[8])
    with monkeypatch.context() as patch:
        patch.setattr(QueueWriter, "store_decisions", die)
        with pytest.raises(KeyboardInterrupt):
            archive.route()
    archive.add("RFQ-4408", "rfq", day=8, id=requests[8])
    archive.add("RFQ-4499", "rfq")
    assert [item.mail_count for item in archive.route()] == [1] * 21


@pytest.mark.both_databases
@pytest.mark.parametrize("step", [1, -1], ids=["in order", "newest first"])
def test_a_reply_adds_no_more_rows_as_its_thread_grows_and_every_set_stays_as_shown(archive, lore, step):
    first = archive.add("RFQ-4400", "rfq")
    shown, sizes = {}, []
    for day in range(1, 19)[::step]:
        archive.add("Re: RFQ", "rfq", day=day, parent=first, attachments=(Attachment("a.pdf", f"{day}"),))
        [item] = archive.route()
        if day == 9:
            reject(archive.home, item.id, only=[2])
        change_set = describe_item(archive.home, item.id).change_set
        shown[change_set.id] = [
            (each.number, each.operation, each.communication_id, each.status) for each in change_set.changes
        ]
        sizes.append(archive.count_rows())
    assert sizes[17] - sizes[12] <= sizes[11] - sizes[6] <= 5 * 12
    verdict = approve(archive.home, item.id, change_set=change_set.id)
    assert [each.arguments for each in verdict.changes] == [each.arguments for each in change_set.changes]
    shown[change_set.id] = [(*row[:3], row[3].replace("pending", "executed")) for row in shown[change_set.id]]
    stored = defaultdict(list)
    for row in lore.sql("FROM proposed_changes ORDER BY change_set_id, number"):
        stored[row["change_set_id"]].append(
            (row["number"], row["operation"], row["communication_id"], row["status"])
        )
    assert stored == shown
    assert lore.sql("SELECT DISTINCT change_set_id AS id FROM classification_decisions") == [
        {"id": change_set.id}
    ]
