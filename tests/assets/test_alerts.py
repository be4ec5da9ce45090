import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg
import pytest

from assets.alerts import AlertError, alert_on_failure
from assets.history import prune_history
from lore_pipelines.pipeline.launch import prepare_instance
from tests.assets.ticks import configure_automation, tick
from tests.mail.compose import compose, deliver


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.posts.append(body)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.posts, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/hooks/path-is-the-key"
        monkeypatch.setenv("LORE_WEBHOOK_URL", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def fail(instance, message="It broke."):
    @dg.op
    def call_server():
        raise ValueError(message)

    @dg.job
    def poll():
        call_server()

    return poll.execute_in_process(instance=instance, raise_on_error=False)


def test_the_failure_of_a_commands_run_is_posted_once_with_its_cause(home, lore, add, tmp_path, webhook):
    inbox = deliver(tmp_path / "inbox", a=compose("a"))
    add("mail", inbox)
    lore("sync")
    shutil.rmtree(inbox)
    error = lore.call("-J", "sync").error
    instance = prepare_instance(home)

    tick(alert_on_failure, home, instance, tick(alert_on_failure, home, instance).cursor)

    (post,) = webhook.posts
    assert post["asset"] == "mail_inventory"
    assert str(inbox) in post["message"]
    assert post["message"] in post["text"]
    assert post["suggestion"] == error["suggestion"]
    assert instance.get_run_by_id(post["run_id"]).is_failure


def test_a_post_holds_no_secret(home, webhook, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "ghp_a/b+c")
    instance = prepare_instance(home)
    fail(instance, f"ghp_a/b+c, ?t=ghp_a%2Fb%2Bc, imap://ann:hunter2@mail.example and {webhook.url}")

    tick(alert_on_failure, home, instance)

    (post,) = webhook.posts
    assert post["message"] == "ValueError: [hidden], ?t=[hidden], imap://[hidden]@mail.example and [hidden]"


def test_a_refused_post_is_made_later_even_after_pruning(home, webhook):
    configure_automation(home, historyRuns=1)
    instance, webhook.status = prepare_instance(home), 503
    runs = [fail(instance).run_id for _ in range(2)]
    with pytest.raises(AlertError, match="answered with status 503") as raised:
        tick(alert_on_failure, home, instance)
    assert "path-is-the-key" not in str(raised.value)
    prune_history(home, instance)

    webhook.status = 200
    tick(alert_on_failure, home, instance)
    assert [post["run_id"] for post in webhook.posts] == runs


def test_a_webhook_that_is_set_later_gets_only_later_failures(home, webhook, monkeypatch):
    monkeypatch.delenv("LORE_WEBHOOK_URL")
    instance = prepare_instance(home)
    fail(instance)
    first = tick(alert_on_failure, home, instance)
    assert "LORE_WEBHOOK_URL" in first.skip_message

    configure_automation(home, webhookUrl=webhook.url)
    later = fail(instance).run_id
    tick(alert_on_failure, home, instance, first.cursor)
    assert [post["run_id"] for post in webhook.posts] == [later]


def test_an_address_that_is_no_url_fails_the_tick_without_being_shown(home, monkeypatch):
    monkeypatch.setenv("LORE_WEBHOOK_URL", "path-is-the-key")
    instance = prepare_instance(home)
    fail(instance)
    with pytest.raises(AlertError, match="starts with http") as raised:
        tick(alert_on_failure, home, instance)
    assert "path-is-the-key" not in str(raised.value)
