import socket
from datetime import UTC, datetime

import pytest
from imapclient import IMAPClient

from lore_pipelines.errors import AuthenticationError, NetworkError, RateLimitedError, RemoteNotFoundError
from lore_pipelines.mail.parsers import limits
from lore_pipelines.mail.sources import imap, interface
from lore_pipelines.mail.sources.interface import ServerLocation
from lore_pipelines.mail.sources.mailbox import open_mailbox
from tests.mail.netease_server import serve_netease
from tests.mail.sources.servers import fetch, list_contents, write_message


def test_every_folder_is_read_and_nothing_is_marked_as_seen(dovecot):
    arrived = datetime(2024, 3, 1, 8, tzinfo=UTC)
    dovecot.deliver(write_message(1), arrived=arrived)
    dovecot.deliver(write_message(2), folder="客户.华东")
    items, _ = fetch(open_mailbox("imap", dovecot.url))
    assert [(one.folder, one.content) for one in items] == [
        ("INBOX", write_message(1)),
        ("客户.华东", write_message(2)),
    ]
    assert items[0].envelope_date == arrived
    with dovecot.connect() as client:
        client.select_folder("INBOX", readonly=True)
        assert client.get_flags([1]) == {1: (b"\\Recent",)}


def test_only_new_mail_is_fetched_and_the_probe_tells_when(dovecot):
    mailbox = open_mailbox("imap", dovecot.url)
    dovecot.deliver(write_message(1))
    before, (_, cursor) = mailbox.probe(), fetch(mailbox)
    assert (mailbox.probe(), fetch(mailbox, cursor)[0]) == (before, [])
    dovecot.deliver(write_message(2))
    assert mailbox.probe() != before
    assert list_contents(fetch(mailbox, cursor)[0]) == [write_message(2)]


def test_an_interrupted_fetch_resumes_after_the_last_stored_batch(dovecot, monkeypatch):
    monkeypatch.setattr(interface, "BATCH_BYTES", 2 * len(write_message(0)))
    dovecot.deliver(*map(write_message, range(5)))
    mailbox = open_mailbox("imap", dovecot.url)
    first = next(mailbox.fetch(None))
    assert list_contents(fetch(mailbox, first.cursor)[0]) == [write_message(n) for n in (2, 3, 4)]


def test_a_folder_made_anew_is_read_from_its_start(dovecot):
    mailbox = open_mailbox("imap", dovecot.url)
    dovecot.deliver(write_message(1), folder="Orders")
    old, cursor = fetch(mailbox)
    with dovecot.connect() as client:
        client.delete_folder("Orders")
    dovecot.deliver(write_message(2), folder="Orders")
    new, _ = fetch(mailbox, cursor)
    assert list_contents(new) == [write_message(2)]
    assert new[0].location != old[0].location


def test_a_location_may_name_one_folder_with_those_below_it(dovecot):
    for number, folder in enumerate(["INBOX", "客户", "客户.华东", "客户旧"]):
        dovecot.deliver(write_message(number), folder=folder)
    assert [one.folder for one in fetch(open_mailbox("imap", dovecot.url + "/客户"))[0]] == [
        "客户",
        "客户.华东",
    ]
    with pytest.raises(RemoteNotFoundError) as refusal:
        open_mailbox("imap", dovecot.url + "/Clients").probe()
    assert "客户旧" in refusal.value.suggestion


def test_a_message_the_server_cannot_read_holds_up_no_other_and_is_tried_again(dovecot):
    dovecot.deliver(*map(write_message, range(3)))
    maildir = dovecot.server.root / "mail" / dovecot.user.partition("@")[0] / "Maildir"
    [file] = [one for one in maildir.glob("[cn][ue][rw]/*") if b"letter 1" in one.read_bytes()]
    file.chmod(0)
    mailbox = open_mailbox("imap", dovecot.url)
    (first, failed, last), cursor = fetch(mailbox)
    assert (first.content, failed.retry, last.content) == (write_message(0), True, write_message(2))
    file.chmod(0o600)
    assert list_contents(fetch(mailbox, cursor)[0]) == [write_message(1)]


def test_a_message_past_the_size_limit_is_reported_once(dovecot, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 100)
    dovecot.deliver(write_message(1) + b"x" * 100, write_message(2))
    mailbox = open_mailbox("imap", dovecot.url)
    (large, small), cursor = fetch(mailbox)
    assert ("larger" in large.reason, small.content) == (True, write_message(2))
    assert fetch(mailbox, cursor)[0] == []


def test_an_oauth_token_signs_in(dovecot, monkeypatch):
    dovecot.deliver(write_message(1))
    monkeypatch.delenv("LORE_IMAP_PASSWORD")
    monkeypatch.setenv("LORE_IMAP_TOKEN", dovecot.token)
    assert list_contents(fetch(open_mailbox("imap", dovecot.url))[0]) == [write_message(1)]


@pytest.mark.parametrize("variable", ["WORK_PASSWORD", "WORK_TOKEN"])
def test_a_wrong_secret_is_named_but_not_shown(dovecot, monkeypatch, variable):
    monkeypatch.setenv(variable, "hunter2")
    with pytest.raises(AuthenticationError) as refusal:
        open_mailbox("imap", dovecot.url, variable).probe()
    assert variable in refusal.value.suggestion
    assert refusal.value.message.endswith("in: [AUTHENTICATIONFAILED] Authentication failed.")
    assert "hunter2" not in refusal.value.message


@pytest.mark.parametrize("starttls", [False, True])
def test_tls_needs_a_trusted_certificate(dovecot, monkeypatch, starttls):
    monkeypatch.setattr(ServerLocation, "is_loopback", False)
    dovecot.deliver(write_message(1))
    mailbox = open_mailbox("imap", dovecot.url if starttls else dovecot.tls_url)
    with pytest.raises(NetworkError, match="not trusted"):
        mailbox.probe()
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.server.certificate))
    assert list_contents(fetch(mailbox)[0]) == [write_message(1)]


def test_no_secret_is_sent_to_a_remote_server_without_starttls(monkeypatch):
    monkeypatch.setenv("LORE_IMAP_PASSWORD", "secret")
    monkeypatch.setattr(ServerLocation, "is_loopback", False)
    with serve_netease(write_message(1)) as (url, heard), pytest.raises(NetworkError, match="no STARTTLS"):
        open_mailbox("imap", url).probe()
    assert set(heard) == {b"CAPABILITY", b"LOGOUT"}


def test_a_server_that_wants_the_client_to_name_itself_is_read(monkeypatch):
    monkeypatch.setenv("LORE_IMAP_PASSWORD", "secret")
    with serve_netease(write_message(1)) as (url, _):
        assert list_contents(fetch(open_mailbox("imap", url))[0]) == [write_message(1)]


def test_a_server_that_is_down_is_a_network_error(monkeypatch):
    monkeypatch.setenv("LORE_IMAP_PASSWORD", "secret")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(NetworkError):
            open_mailbox("imap", f"imap://ann@127.0.0.1:{closed.getsockname()[1]}").probe()


def test_a_folder_too_large_for_one_search_is_listed_in_parts(dovecot, monkeypatch):
    monkeypatch.setattr(imap, "_LISTED_AT_ONCE", 2)
    messages = [write_message(number) for number in range(7)]
    dovecot.deliver(*messages[:5])
    mailbox = open_mailbox("imap", dovecot.url)
    first, cursor = fetch(mailbox)
    dovecot.deliver(*messages[5:])
    assert list_contents(first + fetch(mailbox, cursor)[0]) == messages


def test_a_folder_of_160000_messages_with_the_longest_uids_is_listed_within_imaplibs_limit(monkeypatch):
    monkeypatch.setenv("LORE_IMAP_PASSWORD", "secret")
    uids, refusals = range(4_000_000_000, 4_000_160_000), {b"FETCH": b"BAD Request is throttled."}
    with serve_netease(b"", refusals, uids) as (url, heard), pytest.raises(RateLimitedError):
        fetch(open_mailbox("imap", url))
    assert (heard.count(b"SEARCH"), heard.count(b"FETCH")) == (4, 1)


def test_microsofts_throttling_stops_the_fetch_and_blames_no_message(monkeypatch):
    monkeypatch.setenv("LORE_IMAP_PASSWORD", "secret")
    refusals = {b"FETCH": b"BAD Request is throttled. Suggested Backoff Time: 60000 milliseconds"}
    with serve_netease(write_message(1), refusals) as (url, heard), pytest.raises(RateLimitedError):
        fetch(open_mailbox("imap", url))
    assert heard.count(b"FETCH") == 1


@pytest.mark.parametrize(
    ("command", "answer", "shown"),
    [
        (b"EXAMINE", b"NO EXAMINE Unsafe Login", "Unsafe Login"),
        (b"LIST", b"BAD User is authenticated but not connected.", "not connected"),
        (b"LOGIN", "NO 密码错误，请使用授权码登录第三方邮件客户端".encode("gbk"), "请使用授权码"),
        (b"LOGIN", rb'''BAD Cannot parse LOGIN ann "it's\\\"hunter2"''', 'LOGIN ann "***"'),
    ],
)
def test_a_check_gives_the_servers_refusal_without_the_secret(monkeypatch, command, answer, shown):
    monkeypatch.setenv("LORE_IMAP_PASSWORD", """it's\\"hunter2""")
    with serve_netease(b"", {command: answer}) as (url, _), pytest.raises(AuthenticationError) as refusal:
        open_mailbox("imap", url).check()
    assert shown in refusal.value.message


def test_older_mail_is_fetched_once_the_provider_shows_more_than_the_last_30_days(dovecot, monkeypatch):
    messages = [write_message(number) for number in range(4)]
    dovecot.deliver(*messages)
    mailbox, search = open_mailbox("imap", dovecot.url), IMAPClient.search
    with monkeypatch.context() as recent_only:
        recent_only.setattr(IMAPClient, "search", lambda *given: [uid for uid in search(*given) if uid > 2])
        items, cursor = fetch(mailbox)
    assert list_contents(items) == messages[2:]
    items, cursor = fetch(mailbox, cursor)
    assert (list_contents(items), fetch(mailbox, cursor)[0]) == (messages, [])
