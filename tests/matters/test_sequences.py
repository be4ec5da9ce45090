"""Random sequences of new mail, decisions and reruns, from fixed seeds. LORE_TEST_SEEDS sets how many."""

import os
import random
from contextlib import contextmanager, suppress

import pytest
import sqlalchemy as sa

from lore_pipelines.actions.mail import Correction, correct_mail
from lore_pipelines.actions.matters import edit_matter
from lore_pipelines.actions.review import (
    ItemCorrection,
    Resolution,
    approve,
    correct_item,
    reject,
    reopen_item,
    resolve_item,
)
from lore_pipelines.errors import ConflictError
from lore_pipelines.matters.queries.interpretations import interpret_mail
from lore_pipelines.matters.queries.matter_detail import describe_matter
from lore_pipelines.matters.queries.matters import list_matters
from lore_pipelines.matters.queries.review import ReviewFilter, list_review
from tests.matters.scenario import BAR, CLAMP, WATCHED, day

KINDS = ["rfq", "quality_issue", "quotation_feedback", "sample_delivery"]
CODES = [BAR, BAR, BAR, CLAMP, WATCHED, f"{BAR} {CLAMP}", "PRJ-26-999", ""]
BROKEN = {
    "a dangling foreign key": "PRAGMA foreign_key_check",
    "a pending set of a closed item": """SELECT 1 FROM change_sets s
        JOIN review_items i ON i.id = review_item_id WHERE s.status = 'pending' AND closed_at IS NOT NULL""",
    "a proposal without exactly one set": """SELECT 1 FROM review_items i WHERE type = 'proposed_change_set'
        AND closed_at IS NULL
        AND (SELECT count(*) FROM change_sets WHERE review_item_id = i.id AND status = 'pending') <> 1""",
    "two items for one Matter": """SELECT 1 FROM review_items WHERE closed_at IS NULL AND matter_code NOT NULL
        GROUP BY matter_code HAVING count(*) > 1""",
    "a link that its decision denies": """SELECT 1 FROM matter_links
        JOIN classification_decisions USING (communication_id) WHERE is_current AND outcome <> 'linked'""",
    "a rejected change that is proposed again": """SELECT 1 FROM proposed_changes old
        JOIN change_sets was ON was.id = old.last_set_id AND was.status <> 'rejected'
        JOIN proposed_changes new USING (communication_id, operation, evidence)
        JOIN change_sets s ON s.id = new.last_set_id AND s.status = 'pending'
        WHERE old.status = 'rejected' AND new.status = 'pending' AND new.change_set_id > old.last_set_id
        AND operation = 'create_task'""",
    "an open question about closed Intake": """SELECT 1 FROM review_items r
        JOIN intake_items i ON i.id = intake_item_id WHERE r.closed_at IS NULL AND i.closed_at IS NOT NULL""",
}
DECIDED = {
    "items": "SELECT id, status FROM review_items WHERE status IN ('approved', 'rejected', 'resolved')",
    "changes": "SELECT change_set_id, number, status FROM proposed_changes WHERE status <> 'pending'",
    "proposed": "SELECT change_set_id, number, operation, arguments FROM proposed_changes",
}
WORK = ["matters", "matter_links", "tasks", "matter_milestones", "documents", "interpretation_edits"]
QUEUE = ["review_items", "intake_items", "change_sets", "classification_decisions"]


class Session:
    def __init__(self, user, seed):
        self.user, self.chance = user, random.Random(seed)
        self.irrelevant, self.decided_mail, self.reopened = set(), set(), set()

    def select(self, query):
        with self.user.home.ledger.read() as connection:
            return set(connection.execute(sa.text(query)))

    def dump(self, tables):
        return [self.select(f"SELECT * FROM {table}") for table in tables]

    def list_open_mail(self, condition="true"):
        held = "SELECT communication_id FROM review_mail JOIN review_items ON id = review_item_id"
        return {id for (id,) in self.select(f"{held} WHERE closed_at IS NULL AND {condition}")}

    def propose(self):
        chance, work = self.chance, self.dump(WORK)
        for _ in range(3):
            on, names = chance.randint(1, 25), list(self.user.ids)
            (self.user.send if chance.random() < 0.2 else self.user.receive)(
                f"m{len(names)}",
                f"{chance.choice(CODES)} {chance.choice(['bar', 'plating', 'RFQ-4410', 'RFQ-4411'])}",
                *chance.sample(KINDS, chance.choice([0, 1, 1, 1, 2])),
                on=on,
                due=chance.choice([None, on + chance.randint(1, 9)]),
                sure=chance.choice([0.3, 0.9, 0.9]),
                re=chance.choice(names) if names and chance.random() < 0.4 else None,
            )
        self.user.run()
        assert self.dump(WORK) == work

    def decide(self):
        if not self.user.queue:
            return
        item, chance = self.chance.choice(self.user.queue), self.chance
        is_mine = f"id = {item.id[2:]}"
        only_here = self.list_open_mail(is_mine) - self.list_open_mail(f"NOT {is_mine}")
        numbers = [] if item.intake_item else [each.number for each in self.user.changes(item)]
        only = (
            chance.sample(numbers, chance.randint(1, len(numbers)))
            if numbers and chance.random() < 0.4
            else None
        )
        with suppress(ConflictError):
            if chance.choice([approve, approve, reject])(self.user.home, item.id, only).status in (
                "approved",
                "rejected",
            ):
                self.decided_mail |= only_here

    def resolve(self):
        if self.user.queue:
            item = self.chance.choice(self.user.queue)
            answers = [Resolution(project=CLAMP), Resolution(project=BAR, new_matter="By hand")]
            resolve_item(self.user.home, item.id, self.chance.choice(answers))

    def correct(self):
        id = self.chance.choice(list(self.user.ids.values()))
        matters = [Correction(matter=matter.code) for matter in list_matters(self.user.home).items]
        correction = self.chance.choice(
            [Correction(relevant=False), Correction(deadline=day(28)), *matters[:2]]
        )
        correct_mail(self.user.home, id, correction)
        self.decided_mail.discard(id)
        (self.irrelevant.add if correction.relevant is False else self.irrelevant.discard)(id)

    @contextmanager
    def allow_refusal(self):
        """A correction may be refused with a reason, and then it changes nothing."""
        before = self.dump(WORK)
        try:
            yield
        except ConflictError as error:
            if "Another topic" not in error.message or self.dump(WORK) != before:
                raise

    def list_matters(self):
        codes = self.select("SELECT code FROM matters")
        return {code: describe_matter(self.user.home, code) for (code,) in codes}

    def choose_values(self):
        """Returns a new date, "no deadline", a new type, or a date and a type."""
        date, kind = {"deadline": day(self.chance.randint(1, 40))}, {"matter_type": self.chance.choice(KINDS)}
        return self.chance.choice([date, date, {"no_deadline": True}, kind, date | kind])

    def correct_reading(self):
        id, values = self.chance.choice(list(self.user.ids.values())), self.choose_values()
        matters = self.list_matters()
        was = interpret_mail(self.user.home, id)
        corrected = correct_mail(self.user.home, id, Correction(**values))
        self.decided_mail.discard(id)
        if "no_deadline" not in values:
            self.irrelevant.discard(id)
        now = interpret_mail(self.user.home, id)
        places = [*now.review_items, *(self.list_matters()[code] for code in now.matters)]
        if "deadline" in values:
            assert values["deadline"] in {place.deadline for place in places} or not places
        if "no_deadline" in values:
            assert [topic.deadline for topic in now.topics if topic.deadline] == []
        if "matter_type" in values:
            assert now.decisions[0].matter_type == values["matter_type"]
        if len(now.matters) == 1 and not was.review_items:
            before, matter = matters[now.matters[0]], self.list_matters()[now.matters[0]]
            if len(self.select(f"SELECT * FROM matter_links WHERE matter_code = '{matter.code}'")) == 1:
                assert matter.matter_type == values.get("matter_type", before.matter_type)
                if "no_deadline" in values and before.deadline == was.decisions[0].deadline:
                    assert matter.deadline is None
        assert corrected.effects

    def correct_shown(self):
        if not self.user.queue:
            return
        item, values = self.chance.choice(self.user.queue), self.choose_values()
        answer = Resolution(matter_type=values.pop("matter_type", None))
        revised = correct_item(self.user.home, item.id, ItemCorrection(**values, answer=answer))
        said = " ".join(revised.effects)
        # If the item showed the date of an approved mail, that mail joins it so that its Task can move.
        self.decided_mail -= {
            id for (id,) in self.select("SELECT communication_id FROM settlements WHERE is_redated")
        }
        places = [*revised.review_items, *filter(None, [self.list_matters().get(item.matter_code)])]
        if "deadline" in values:
            assert values["deadline"] in {place.deadline for place in places} or "no work" in said
        if values and not answer.matter_type:
            for now in (each for each in self.user.queue if each.id == item.id):
                # A Matter keeps its own deadline if the person only takes away the date that would move it.
                own = self.list_matters()[now.matter_code].deadline if now.matter_code else None
                assert now.deadline == values.get("deadline", own)
                changes = () if now.intake_item else self.user.changes(now)
                proposed = [each for each in changes if each.operation == "set_matter_deadline"]
                assert {each.arguments.deadline for each in proposed} <= {now.deadline}
        if answer.matter_type:
            assert answer.matter_type in {place.matter_type for place in places} or "keeps" in said

    def reopen(self):
        if rejected := list_review(self.user.home, ReviewFilter("rejected")).items:
            item = self.chance.choice(rejected)
            with suppress(ConflictError):
                revised = reopen_item(self.user.home, item.id)
                self.reopened.add(int(item.id[2:]))
                self.decided_mail -= self.list_open_mail()
                assert revised.review_items or revised.effects

    def edit(self):
        for matter in list_matters(self.user.home).items[:1]:
            edit_matter(
                self.user.home, matter.code, **self.chance.choice([{"deadline": day(30)}, {"status": "done"}])
            )

    def rerun(self):
        before = self.dump(WORK + QUEUE)
        self.user.run(force=True)
        assert self.dump(WORK + QUEUE) == before

    def check(self):
        assert [name for name, query in BROKEN.items() if self.select(query)] == []
        outcomes = dict(
            self.select("SELECT communication_id, outcome FROM classification_decisions WHERE is_current")
        )
        assert outcomes.keys() == set(self.user.ids.values())
        assert {outcomes[id] for id in self.irrelevant} <= {"irrelevant"}
        assert not self.list_open_mail() & (self.decided_mail | self.irrelevant)
        confirmed = {id for (id,) in self.select("SELECT communication_id FROM matter_links")}
        assert {
            id for id, outcome in outcomes.items() if outcome == "linked"
        } <= confirmed | self.list_open_mail()


@pytest.mark.parametrize("seed", range(int(os.environ.get("LORE_TEST_SEEDS", "2"))))
def test_no_sequence_breaks_a_reference_or_loses_a_decision(user, seed):
    session = Session(user, seed)
    session.propose()
    steps = [
        session.propose,
        *[session.decide] * 3,
        session.resolve,
        session.correct,
        session.correct_reading,
        session.correct_shown,
        session.reopen,
        session.edit,
        session.rerun,
    ]
    for step in session.chance.sample(steps * 4, len(steps) * 4):
        before = {name: session.select(query) for name, query in DECIDED.items()}
        with session.allow_refusal():
            step()
        session.check()
        before["items"] = {row for row in before["items"] if row[0] not in session.reopened}
        assert [name for name, query in DECIDED.items() if not before[name] <= session.select(query)] == []
    assert session.select(DECIDED["items"])
