import json
from datetime import date

import pytest
import sqlalchemy as sa

from lore_pipelines.llm.tables import model_answers
from lore_pipelines.matters.model.schema import PASSAGES_LIMIT, MailReading
from lore_pipelines.matters.model.task import MAIL_TASK
from lore_pipelines.matters.requests.gists import write_gist
from tests.llm.scripted import Scripted

NOT_BUSINESS = {
    "relevant": False,
    "confidence": 0.9,
    "topics": [],
    "actions": [],
    "milestones": [],
    "asks_recipient": False,
    "summary": "",
}


@pytest.fixture
def hosted(mailbox):
    mailbox.model = Scripted(MAIL_TASK, lambda _: MailReading(**NOT_BUSINESS))
    return mailbox


def test_an_answer_of_the_first_release_is_not_paid_for_again_and_loses_no_request(hosted, lore):
    hosted.add("old", "Please return the signed form by 13 March.")
    hosted.run()
    with hosted.home.ledger.write() as connection:
        connection.execute(sa.update(model_answers).values(answer=json.dumps(NOT_BUSINESS)))
    lore("rebuild")
    hosted.run()
    assert hosted.model.calls == 1
    assert hosted.sure("old") == ["me open 03-13"]


def test_a_hosted_model_gets_the_attachments_within_the_limit(hosted):
    files = [(f"{name}.txt", f"{name} says so. ".encode() * 5_000) for name in ("one", "two", "three")]
    hosted.add("long", "See attached.", files=files)
    hosted.run()
    passages = json.loads(MAIL_TASK.render(hosted.model.asked[0]))["passages"]
    assert [each["filename"] for each in passages] == ["one.txt", "two.txt"]
    assert PASSAGES_LIMIT - 10 < sum(len(each["text"]) for each in passages) <= PASSAGES_LIMIT


@pytest.mark.parametrize(
    ("quote", "gist"),
    [
        ("Hi Mia, please send the offer by Friday, 6 March.", "Please send the offer"),
        ("Send it no later than 5 pm on March 6 so we can decide.", "Send it so we can decide"),
        ("陈工，请于3月6日17:00前回传报价。", "请回传报价"),
        ("The bids are due on 6 March.", "The bids are due"),
        ("支架500件 交货日期 2026年3月6日", "支架500件 交货日期"),
        ("周五上午把清单发我。", "把清单发我"),
        ("Is 6 March good for a visit?", "Is 6 March good for a visit?"),
    ],
)
def test_a_gist_leaves_out_the_greeting_and_a_date_that_the_sentence_can_do_without(quote, gist):
    assert write_gist(quote, date(2026, 3, 6), date(2026, 3, 2)) == gist
