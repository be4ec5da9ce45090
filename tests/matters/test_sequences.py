"""Random sequences of new mail, decisions and reruns, from fixed seeds. LORE_TEST_SEEDS sets how many."""

import os
import random
from contextlib import suppress

import pytest
import sqlalchemy as sa

from lore_pipelines.actions.mail import Correction, correct_mail
from lore_pipelines.actions.matters import edit_matter
from lore_pipelines.actions.review import Resolution, approve, reject, resolve_item
from lore_pipelines.errors import ConflictError
from lore_pipelines.matters.queries.matters import list_matters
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
        self.irrelevant, self.decided_mail = set(), set()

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
        session.edit,
        session.rerun,
    ]
    for step in session.chance.sample(steps * 4, len(steps) * 4):
        before = {name: session.select(query) for name, query in DECIDED.items()}
        step()
        session.check()
        assert [name for name, query in DECIDED.items() if not before[name] <= session.select(query)] == []
    assert session.select(DECIDED["items"])
