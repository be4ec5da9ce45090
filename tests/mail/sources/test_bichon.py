from datetime import timedelta

import pytest

from lore_pipelines.errors import AuthenticationError, RateLimitedError, RemoteNotFoundError
from lore_pipelines.mail.sources import bichon as client
from lore_pipelines.mail.sources.mailbox import open_mailbox
from tests.mail.bichon_server import HANG_UP
from tests.mail.sources.servers import fetch, list_contents, write_message


@pytest.fixture
def mailbox(bichon, monkeypatch):
    monkeypatch.setattr(client, "_PAGE_SIZE", 2)
    monkeypatch.setattr(client._Api._send.retry, "sleep", lambda seconds: None)
    return open_mailbox("bichon", bichon.url)


def test_every_account_and_page_is_read_with_its_threads(bichon, mailbox):
    for number in range(7):
        bichon.add(write_message(number), account=1 + number // 5, thread=7 if number < 2 else None, date=0)
    items = sorted(fetch(mailbox)[0], key=lambda one: one.content)
    assert [one.content for one in items] == [write_message(number) for number in range(7)]
    assert items[0].conversation_id == items[1].conversation_id != items[2].conversation_id
    assert (items[6].folder, items[6].envelope_date) == ("account2@example.com/INBOX", None)


def test_old_mail_added_late_is_found_and_nothing_is_downloaded_twice(bichon, mailbox):
    for number in range(8):
        bichon.add(write_message(number))
    before, (_, cursor) = mailbox.probe(), fetch(mailbox)
    assert (mailbox.probe(), fetch(mailbox, cursor)[0]) == (before, [])
    bichon.add(write_message(9), date=1_000_000_000_000)
    assert mailbox.probe() != before
    items, cursor = fetch(mailbox, cursor)
    assert (list_contents(items), fetch(mailbox, cursor)[0]) == ([write_message(9)], [])
    assert len(bichon.downloads) == 9


def test_mail_that_shows_up_long_after_its_ingestion_is_found_the_next_day(bichon, mailbox, monkeypatch):
    for number in range(8):
        bichon.add(write_message(number))
    late = bichon.envelopes.pop(0)
    _, cursor = fetch(mailbox)
    bichon.envelopes.append(late)
    monkeypatch.setattr(client, "_LIST_ALL_EVERY", timedelta(0))
    assert list_contents(fetch(mailbox, cursor)[0]) == [write_message(0)]


@pytest.mark.parametrize(("status", "words"), [(500, "500"), (HANG_UP, "broke off")])
def test_a_message_that_fails_is_reported_and_tried_again(bichon, mailbox, status, words):
    bichon.failures[bichon.add(write_message(0))] = status
    for number in range(1, 8):
        bichon.add(write_message(number))
    items, cursor = fetch(mailbox)
    assert [words in one.reason for one in items if hasattr(one, "reason")] == [True]
    bichon.failures.clear()
    assert list_contents(fetch(mailbox, cursor)[0]) == [write_message(0)]


def test_a_rate_limit_keeps_finished_work(bichon, mailbox):
    ids = [bichon.add(write_message(number), date=1_700_000_000_000 + number) for number in range(3)]
    bichon.failures[ids[2]] = 429
    batches = mailbox.fetch(None)
    finished = next(batches)
    with pytest.raises(RateLimitedError):
        next(batches)
    bichon.failures.clear()
    assert list_contents(fetch(mailbox, finished.cursor)[0]) == [write_message(2)]


def test_an_account_that_may_not_be_downloaded_does_not_stop_the_others(bichon, mailbox):
    bichon.failures[bichon.add(write_message(1))] = 403
    bichon.add(write_message(2), account=2)
    batches = mailbox.fetch(None)
    assert list_contents(next(batches).items) == [write_message(2)]
    with pytest.raises(AuthenticationError, match=r"account1.*not download"):
        next(batches)


def test_a_wrong_token_and_a_wrong_path_are_told_apart(bichon, monkeypatch):
    with pytest.raises(RemoteNotFoundError):
        open_mailbox("bichon", bichon.url + "/elsewhere").probe()
    monkeypatch.setenv("LORE_BICHON_TOKEN", "expired")
    with pytest.raises(AuthenticationError):
        open_mailbox("bichon", bichon.url + "/api/v1/").probe()
